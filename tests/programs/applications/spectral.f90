! Complex fields, array syntax in kernels, optional and procedure arguments, host_data.
module transforms
  implicit none
  integer, parameter :: wp = selected_real_kind(12)
  real(wp), parameter :: pi = 4 * atan(1.0_wp)
  complex(wp), parameter :: unit = (0, 1)
  interface transform
    module procedure along_columns
  end interface
contains
  subroutine along_columns(a, inverse, filter)
    complex(wp), intent(inout) :: a(0:, :)
    logical, intent(in), optional :: inverse
    real(wp), intent(in), optional :: filter(0:)
    complex(wp) :: b(0:size(a, 1) - 1, size(a, 2)), s
    integer :: n, j, k, m
    real(wp) :: direction
    n = size(a, 1)
    direction = -1
    if (present(inverse)) direction = merge(1, -1, inverse)
    !$acc data present(a) create(b) copyin(filter)
    !$acc parallel
    !$acc loop gang
    do j = 1, size(a, 2)
      !$acc loop worker private(s)
      do k = 0, n - 1
        s = 0
        !$acc loop vector reduction(+:s)
        do m = 0, n - 1
          s = s + a(m, j) * exp(direction * 2 * pi * unit * k * m / n)
        end do
        if (present(filter)) s = s * filter(k)
        b(k, j) = s / sqrt(real(n, wp))
      end do
    end do
    !$acc end parallel
    !$acc kernels
    a = b
    !$acc end kernels
    !$acc end data
  end subroutine
end module

program spectral
  use transforms
  implicit none
  integer, parameter :: n = 8
  complex(wp), allocatable :: psi(:, :)
  real(wp) :: density(n, 3), spectrum(n), peak, energy
  integer :: i, j, location(2), large
  psi = reshape([(cmplx(cos(0.3_wp * i), sin(0.1_wp * i**2), wp), i=1, 3 * n)], [n, 3])
  !$acc data copy(psi) copyout(density, spectrum)
  call transform(psi, filter=[(1 / (1 + 0.1_wp * i), i=1, n)])
  !$acc kernels
  density = psi%re**2 + aimag(psi)**2
  where (density > 2) psi = psi / sqrt(density)
  spectrum = sum(density, dim=2)
  peak = maxval(density)
  location = maxloc(density)
  large = count(density > 1)
  psi(:, 1) = cshift(psi(:, 1), 1) + conjg(psi(n:1:-1, 2))
  !$acc end kernels
  call transform(psi, inverse=.true.)
  energy = 0
  !$acc parallel loop reduction(+:energy)
  do concurrent(i=1:n, j=1:3)
    energy = energy + abs(psi(i, j))**2
  end do
  !$acc end data
  print '(3f12.6, 3i3)', energy, peak, spectrum(2), location, large
end program
