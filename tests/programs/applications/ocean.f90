! An ocean model in the style of generated code: kernels around each nest, time levels, masks.
module dom
  implicit none
  public
  integer, parameter :: wp = 8
  integer :: jpi = 9, jpj = 7, jpk = 4, nb = 1, na = 2
  real(wp), allocatable, save, dimension(:, :, :) :: tmask
  real(wp), allocatable, target, save :: ts(:, :, :, :)
  integer, allocatable :: bottom(:, :)
  real(wp) :: kappa = 0.1_wp
  logical :: cyclic = .false.
  namelist /physics/ kappa, cyclic
contains
  subroutine boundary(field, sign_)
    real(wp), intent(inout) :: field(:, :, :)
    real(wp), intent(in) :: sign_
    !$acc kernels default(present)
    if (cyclic) then
      field(1, :, :) = field(jpi - 1, :, :) * sign_
      field(jpi, :, :) = field(2, :, :) * sign_
    else
      field(1:jpi:jpi - 1, :, :) = 0
    end if
    !$acc end kernels
  end subroutine

  subroutine diffuse(heat)
    real(wp), intent(out) :: heat(jpk)
    real(wp), dimension(jpi, jpj) :: flux
    real(wp), pointer :: before(:, :, :)
    integer :: ji, jj, jk
    before => ts(:, :, :, nb)
    !$acc data create(flux) copyout(heat)
    !$acc kernels
    heat(:) = 0
    do jk = 1, jpk
      flux(:jpi - 1, :) = (before(2:, :, jk) - before(:jpi - 1, :, jk)) * tmask(2:, :, jk)
      !$acc loop independent collapse(2)
      do jj = 1, jpj
        do ji = 2, jpi - 1
          ts(ji, jj, jk, na) = before(ji, jj, jk) + kappa * (flux(ji, jj) - flux(ji - 1, jj))
        end do
      end do
      heat(jk) = sum(ts(2:jpi - 1, :, jk, na), mask=tmask(2:jpi - 1, :, jk) > 0)
    end do
    do jj = 1, jpj
      do ji = 2, jpi - 1
        jk = 1
        do while (jk < bottom(ji, jj))
          if (ts(ji, jj, jk, na) < ts(ji, jj, jk + 1, na)) &
            ts(ji, jj, jk:jk + 1, na) = sum(ts(ji, jj, jk:jk + 1, na)) / 2
          jk = jk + 1
        end do
      end do
    end do
    !$acc end kernels
    !$acc end data
    call boundary(ts(:, :, :, na), 1._wp)
  end subroutine
end module

program ocean
  use dom
  implicit none
  character(60) :: input = '&physics kappa = 0.2, cyclic = T /'
  real(wp) :: heat(4)
  integer :: i, step
  read (input, nml=physics)
  bottom = reshape([(1 + mod(i * 5, jpk), i=1, jpi * jpj)], [jpi, jpj])
  allocate (tmask(jpi, jpj, jpk), ts(jpi, jpj, jpk, 2))
  do i = 1, jpk
    tmask(:, :, i) = merge(1, 0, bottom >= i)
  end do
  ts = reshape([(mod(i * i, 23), i=1, size(ts))], shape(ts))
  !$acc enter data copyin(ts, tmask, bottom)
  do step = 1, 4
    call diffuse(heat)
    nb = 3 - nb; na = 3 - na
  end do
  !$acc update host(ts(:, :, 1, nb))
  !$acc exit data delete(ts, tmask, bottom)
  print '(5f12.3)', heat, sum(ts(:, :, 1, nb))
end program
