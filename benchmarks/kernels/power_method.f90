! Dense algebra: products of a matrix and a vector, a row to each GPU thread.
program power_method
  implicit none
  real(8), allocatable :: a(:, :), x(:), y(:)
  integer :: n, repeat

  n = argument(1)
  allocate (a(n, n), x(n), y(n))
  call noise(a, size(a), 1)
  call noise(x, n, 2)
  !$acc data copyin(a) copy(x) create(y)
  do repeat = 1, argument(2)
    call multiply(n, a, x, y)
    call multiply(n, a, y, x)
  end do
  !$acc end data
  call report("x", x, n)

contains

  subroutine multiply(n, a, x, y)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n), x(n)
    real(8), intent(out) :: y(n)
    real(8) :: total
    integer :: i, j

    !$acc parallel loop present(a, x, y)
    !$omp parallel do private(total)
    do i = 1, n
      total = 0
      do j = 1, n
        total = total + a(i, j) * x(j)
      end do
      y(i) = 2 * total / n
    end do
  end subroutine

  include "common.inc"
end program
