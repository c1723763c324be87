! Column physics: light passes down each column, and warms it.
program radiation
  implicit none
  integer, parameter :: levels = 60
  real(8), allocatable :: temperature(:, :), humidity(:, :)
  integer :: n, repeat

  n = argument(1)
  allocate (temperature(n, levels), humidity(n, levels))
  call noise(temperature, size(temperature), 1)
  call noise(humidity, size(humidity), 2)
  !$acc data copy(temperature) copyin(humidity)
  do repeat = 1, argument(2)
    call heat(temperature, humidity)
  end do
  !$acc end data
  call report("temperature", temperature, size(temperature))

contains

  subroutine heat(t, q)
    real(8), intent(inout) :: t(:, :)
    real(8), intent(in) :: q(:, :)
    real(8) :: flux, passed
    integer :: i, k

    !$acc parallel loop gang vector present(t, q)
    !$omp parallel do private(flux, passed)
    do i = 1, size(t, 1)
      flux = 1
      !$acc loop seq
      do k = 1, size(t, 2)
        passed = exp(-0.05d0 * q(i, k) * (1 + 0.1d0 * t(i, k)))
        t(i, k) = 0.99d0 * t(i, k) + flux * (1 - passed)
        flux = flux * passed
      end do
    end do
  end subroutine

  include "common.inc"
end program
