! samples/heat.f90, ported to OpenMP for CPU cores.
module diffusion
  implicit none
  integer, parameter :: dp = kind(1.0d0)
  real(dp), parameter :: rate = 0.125_dp

contains

  subroutine step(n, old, new)
    integer, intent(in) :: n
    real(dp), intent(in) :: old(0:n + 1, 0:n + 1, 0:n + 1)
    real(dp), intent(inout) :: new(0:n + 1, 0:n + 1, 0:n + 1)
    integer :: i, j, k

    !$omp parallel do
    do k = 1, n
      do j = 1, n
        do i = 1, n
          new(i, j, k) = (1 - 6 * rate) * old(i, j, k) + rate * (old(i - 1, j, k) + old(i + 1, j, k) &
                         + old(i, j - 1, k) + old(i, j + 1, k) + old(i, j, k - 1) + old(i, j, k + 1))
        end do
      end do
    end do
  end subroutine
end module

program heat
  use diffusion
  implicit none
  real(dp), parameter :: pi = acos(-1.0_dp)
  real(dp), allocatable :: u(:, :, :), v(:, :, :), wave(:)
  integer :: n, steps, t, i, j, k
  character(32) :: text

  n = 48
  steps = 200
  call get_command_argument(1, text)
  if (text /= '') read (text, *) n
  call get_command_argument(2, text)
  if (text /= '') read (text, *) steps

  allocate (u(0:n + 1, 0:n + 1, 0:n + 1), v(0:n + 1, 0:n + 1, 0:n + 1), wave(n))
  do i = 1, n
    wave(i) = sin(pi * i / (n + 1))
  end do
  u = 0
  v = 0
  do k = 1, n
    do j = 1, n
      u(1:n, j, k) = wave * wave(j) * wave(k)
    end do
  end do

  do t = 1, steps / 2
    call step(n, u, v)
    call step(n, v, u)
  end do

  print '(a, es16.9)', 'hottest point = ', maxval(u)
  print '(a, es16.9)', 'total heat = ', sum(u)
end program
