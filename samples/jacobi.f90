! Laplace's equation on a square plate with one hot edge, by Jacobi iteration.
! Arguments: points along a side, most iterations.
program jacobi
  implicit none
  integer, parameter :: dp = kind(1.0d0)
  real(dp), parameter :: tolerance = 1.0e-6_dp
  real(dp), allocatable :: u(:, :), next(:, :)
  real(dp) :: change
  integer :: n, most, iteration, i, j

  n = argument(1, 256)
  most = argument(2, 1000)
  allocate (u(0:n + 1, 0:n + 1), next(n, n))
  u = 0
  u(:, 0) = 100

  iteration = 0
  change = huge(change)
  !$acc data copy(u) create(next)
  do while (change > tolerance .and. iteration < most)
    change = 0
    !$acc parallel loop collapse(2) reduction(max:change)
    do j = 1, n
      do i = 1, n
        next(i, j) = 0.25_dp * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1))
        change = max(change, abs(next(i, j) - u(i, j)))
      end do
    end do
    !$acc parallel loop collapse(2)
    do j = 1, n
      do i = 1, n
        u(i, j) = next(i, j)
      end do
    end do
    iteration = iteration + 1
  end do
  !$acc end data

  print '(a, i0)', 'iterations = ', iteration
  print '(a, es16.9)', 'last change = ', change
  print '(a, es16.9)', 'mean temperature = ', sum(u(1:n, 1:n)) / n**2

contains

  integer function argument(position, default)
    integer, intent(in) :: position, default
    character(32) :: text

    argument = default
    call get_command_argument(position, text)
    if (text /= '') read (text, *) argument
  end function
end program
