! Line solves: implicit diffusion along each column, with a private work array.
program tridiagonal
  implicit none
  integer, parameter :: levels = 64
  real(8), allocatable :: u(:, :), mixing(:, :)
  integer :: n, repeat

  n = argument(1)
  allocate (u(n, levels), mixing(n, levels))
  call noise(u, size(u), 1)
  call noise(mixing, size(mixing), 2)
  !$acc data copy(u) copyin(mixing)
  do repeat = 1, argument(2)
    call solve(n, levels, u, mixing)
  end do
  !$acc end data
  call report("u", u, size(u))

contains

  subroutine solve(n, m, u, d)
    integer, intent(in) :: n, m
    real(8), intent(inout) :: u(n, m)
    real(8), intent(in) :: d(n, m)
    real(8) :: upper(m), pivot
    integer :: i, k

    !$acc parallel loop private(upper) present(u, d)
    !$omp parallel do private(upper, pivot)
    do i = 1, n
      upper(1) = -d(i, 1) / (1 + d(i, 1))
      u(i, 1) = u(i, 1) / (1 + d(i, 1))
      do k = 2, m
        pivot = 1 / (1 + merge(1, 2, k == m) * d(i, k) + d(i, k) * upper(k - 1))
        upper(k) = -d(i, k) * pivot
        u(i, k) = (u(i, k) + d(i, k) * u(i, k - 1)) * pivot
      end do
      do k = m - 1, 1, -1
        u(i, k) = u(i, k) - upper(k) * u(i, k + 1)
      end do
    end do
  end subroutine

  include "common.inc"
end program
