! Stencil: an acoustic wave of fourth order, with its loops written as they would be in C.
program seismic
  implicit none
  real(8), allocatable :: now(:, :), before(:, :), speed(:, :)
  integer :: n, repeat

  n = argument(1)
  allocate (now(n, n), before(n, n), speed(n, n))
  call noise(now, size(now), 1)
  call noise(speed, size(speed), 2)
  before = now
  !$acc data copy(now, before) copyin(speed)
  do repeat = 1, argument(2)
    call advance(n, now, before, speed)
    call advance(n, before, now, speed)
  end do
  !$acc end data
  now = now**2
  call report("energy", now, size(now))

contains

  subroutine advance(n, u, next, c)
    integer, intent(in) :: n
    real(8), intent(in) :: u(n, n), c(n, n)
    real(8), intent(inout) :: next(n, n)
    integer :: i, j

    !$acc parallel loop collapse(2) present(u, next, c)
    !$omp parallel do
    do i = 3, n - 2
      do j = 3, n - 2
        next(i, j) = 2 * u(i, j) - next(i, j) + (0.005d0 + 0.005d0 * c(i, j)) * (-60 * u(i, j) &
                     + 16 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)) &
                     - (u(i - 2, j) + u(i + 2, j) + u(i, j - 2) + u(i, j + 2)))
      end do
    end do
  end subroutine

  include "common.inc"
end program
