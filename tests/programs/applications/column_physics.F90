! Column physics in blocks: routines at several levels, lookup tables and a tridiagonal solve.
#define NPROMA 8
module kinds
  use, intrinsic :: iso_fortran_env, only: real64, int32
  implicit none
  integer, parameter :: jprb = real64, jpim = int32
end module

module constants
  use kinds
  implicit none
  save
  real(jprb) :: rd = 287.06_jprb, rg = 9.80665_jprb, rtt = 273.16_jprb
  real(jprb), allocatable :: table(:)
  type tuning
    real(jprb) :: rate, floor
    logical :: mixes = .true.
  end type
  type(tuning), pointer :: tune => null()
  !$acc declare copyin(rd, rg, rtt) create(table)
end module

module physics
  use kinds
  use constants
  implicit none
  private
  public :: driver
contains
  pure real(jprb) function saturation(t)
    !$acc routine seq
    real(jprb), intent(in) :: t
    integer :: k
    k = min(max(int(t), lbound(table, 1)), ubound(table, 1) - 1)
    saturation = table(k) + (t - k) * (table(k + 1) - table(k))
  end function

  subroutine solve(n, lower, diagonal, upper, x)
    !$acc routine seq
    integer, value :: n
    real(jprb), intent(in) :: lower(n), upper(n)
    real(jprb), intent(inout) :: diagonal(n), x(n)
    integer :: k
    do k = 2, n
      diagonal(k) = diagonal(k) - lower(k) / diagonal(k - 1) * upper(k - 1)
      x(k) = x(k) - lower(k) / diagonal(k - 1) * x(k - 1)
    end do
    x(n) = x(n) / diagonal(n)
    do k = n - 1, 1, -1
      x(k) = (x(k) - upper(k) * x(k + 1)) / diagonal(k)
    end do
  end subroutine

  subroutine columns(kidia, kfdia, klon, klev, pt, pq, prain, options)
    !$acc routine vector
    integer(jpim), intent(in) :: kidia, kfdia, klon, klev
    real(jprb), intent(inout) :: pt(klon, klev), pq(klon, klev)
    real(jprb), intent(out) :: prain(klon)
    type(tuning), intent(in) :: options
    real(jprb) :: zexcess, za(klev), zb(klev), zx(klev), foedelta, ptare
    integer(jpim) :: jl, jk
    foedelta(ptare) = max(0.0_jprb, sign(1.0_jprb, ptare - rtt))
    associate (rate => options%rate)
      !$acc loop vector private(za, zb, zx)
      do jl = kidia, kfdia
        prain(jl) = 0
        !$acc loop seq
        levels: do jk = 1, klev
          zexcess = pq(jl, jk) - saturation(pt(jl, jk))
          if (zexcess < options%floor) cycle levels
          pq(jl, jk) = pq(jl, jk) - rate * zexcess
          prain(jl) = prain(jl) + rate * zexcess * (1 + foedelta(pt(jl, jk))) * rd / rg
        end do levels
        if (options%mixes) then
          za = -0.1_jprb
          zb(:) = 1.2_jprb
          zb([1, klev]) = 1.1_jprb
          zx = pt(jl, :)
          call solve(klev, za, zb, za, zx)
          pt(jl, 1:klev) = zx
        end if
      end do
    end associate
  end subroutine

  subroutine driver(total, t, q, rain)
    integer, intent(in) :: total
    real(jprb), intent(inout), contiguous :: t(:, :, :), q(:, :, :), rain(:, :)
    integer :: first, block, last
    !$acc parallel loop gang vector_length(NPROMA) present(t, q, rain) copyin(tune)
    do first = 1, total, NPROMA
      block = (first - 1) / NPROMA + 1
      last = min(NPROMA, total - first + 1)
      call columns(1, last, NPROMA, size(t, 2), t(:, :, block), q(:, :, block), rain(:, block), tune)
    end do
  end subroutine
end module

program column_physics
  use constants
  use physics
  implicit none
  real(jprb), allocatable :: t(:, :, :), q(:, :, :), rain(:, :)
  integer :: i, step
  allocate (table(200:330), tune, t(NPROMA, 12, 5), rain(NPROMA, 5))
  table = [(3.8d-3 * exp(17.3d0 * (i - rtt) / (i - 35.9d0)), i=200, 330)]
  tune = tuning(0.3d0, 1d-5)
  t = reshape([(240 + mod(i * 7, 60), i=1, size(t))], shape(t))
  allocate (q, source=t * 2d-5)
  rain = 0
  !$acc update device(table)
  !$acc data copy(t, q, rain)
  do step = 1, 3
    call driver(37, t, q, rain)
    !$acc update host(rain(:, 1:2)) if(step < 3)
    if (step < 3) write (*, '(i2, es14.6)') step, sum(rain(:, :2))
  end do
  !$acc end data
  write (*, '(3es14.6)') sum(t), sum(q), maxval(rain)
end program
