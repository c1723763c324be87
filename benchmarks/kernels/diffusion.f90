! Stencil: seven-point diffusion in a kernels region, which the compiler must analyse.
program diffusion
  implicit none
  real(8), allocatable :: u(:, :, :), change(:, :, :)
  integer :: n, repeat

  n = argument(1)
  allocate (u(n, n, n), change(n, n, n))
  call noise(u, size(u), 1)
  !$acc data copy(u) create(change)
  do repeat = 1, argument(2)
    call step(n, u, change)
  end do
  !$acc end data
  call report("u", u, size(u))

contains

  subroutine step(n, u, du)
    integer, intent(in) :: n
    real(8), intent(inout) :: u(n, n, n), du(n, n, n)
    integer :: i, j, k

    !$acc kernels present(u, du)
    !$omp parallel do
    do k = 2, n - 1
      do j = 2, n - 1
        do i = 2, n - 1
          du(i, j, k) = u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) &
                        + u(i, j, k - 1) + u(i, j, k + 1) - 6 * u(i, j, k)
        end do
      end do
    end do
    !$omp parallel do
    do k = 2, n - 1
      do j = 2, n - 1
        do i = 2, n - 1
          u(i, j, k) = u(i, j, k) + 0.1d0 * du(i, j, k)
        end do
      end do
    end do
    !$acc end kernels
  end subroutine

  include "common.inc"
end program
