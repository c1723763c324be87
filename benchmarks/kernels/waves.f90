! Many tiny kernels: shallow water on a short line, for many steps.
program waves
  implicit none
  real(8), allocatable :: height(:), speed(:), flux(:)
  integer :: n

  n = argument(1)
  allocate (height(n), speed(n), flux(n))
  call noise(height, n, 1)
  height = 1 + 0.01d0 * height
  speed = 0
  flux = 0
  call advance(n, argument(2), height, speed, flux)
  call report("height", height, n)

contains

  subroutine advance(n, steps, h, v, flux)
    integer, intent(in) :: n, steps
    real(8), intent(inout) :: h(n), v(n), flux(n)
    integer :: i, step

    !$acc data copy(h, v, flux)
    do step = 1, steps
      !$acc parallel loop
      !$omp parallel do
      do i = 1, n - 1
        v(i) = 0.999d0 * v(i) - 0.1d0 * (h(i + 1) - h(i))
      end do
      !$acc parallel loop
      !$omp parallel do
      do i = 1, n - 1
        flux(i) = 0.5d0 * v(i) * (h(i) + h(i + 1))
      end do
      !$acc parallel loop
      !$omp parallel do
      do i = 2, n - 1
        h(i) = h(i) - 0.1d0 * (flux(i) - flux(i - 1))
      end do
    end do
    !$acc end data
  end subroutine

  include "common.inc"
end program
