! Column physics: Newton's method in each cell, for as many steps as that cell needs.
program saturation
  implicit none
  real(8), allocatable :: heat(:), water(:), cloud(:)
  integer :: n, repeat

  n = argument(1)
  allocate (heat(n), water(n), cloud(n))
  call noise(heat, n, 1)
  call noise(water, n, 2)
  call noise(cloud, n, 3)
  !$acc data copyin(heat, water) copy(cloud)
  do repeat = 1, argument(2)
    call condense(n, heat, water, cloud)
  end do
  !$acc end data
  call report("cloud", cloud, n)

contains

  subroutine condense(n, heat, water, cloud)
    integer, intent(in) :: n
    real(8), intent(in) :: heat(n), water(n)
    real(8), intent(inout) :: cloud(n)
    real(8) :: dry, t, vapour, correction
    integer :: i, attempt

    !$acc parallel loop present(heat, water, cloud)
    !$omp parallel do private(dry, t, vapour, correction)
    do i = 1, n
      dry = 260 + 40 * heat(i)
      t = dry
      do attempt = 1, 20
        vapour = 0.0038d0 * exp(17.27d0 * (t - 273.15d0) / (t - 35.86d0))
        correction = (t - dry - 2490 * (0.02d0 * water(i) - vapour)) &
                     / (1 + 2490 * vapour * 4098 / (t - 35.86d0)**2)
        t = t - correction
        if (abs(correction) < 1d-9) exit
      end do
      cloud(i) = 0.5d0 * cloud(i) + max(t - dry, 0d0)
    end do
  end subroutine

  include "common.inc"
end program
