! samples/conjugate_gradient.f90, ported to OpenMP for CPU cores.
module sparse
  implicit none
  integer, parameter :: dp = kind(1.0d0)

contains

  ! The five-point Laplacian on an m by m grid.
  subroutine assemble(m, first, column, entry)
    integer, intent(in) :: m
    integer, intent(out) :: first(:), column(:)
    real(dp), intent(out) :: entry(:)
    integer, parameter :: di(5) = [0, -1, 0, 1, 0], dj(5) = [-1, 0, 0, 0, 1]
    integer :: i, j, point, filled

    filled = 0
    do j = 1, m
      do i = 1, m
        first(i + (j - 1) * m) = filled + 1
        do point = 1, 5
          if (min(i + di(point), j + dj(point)) < 1) cycle
          if (max(i + di(point), j + dj(point)) > m) cycle
          filled = filled + 1
          column(filled) = i + di(point) + (j + dj(point) - 1) * m
          entry(filled) = merge(4, -1, point == 3)
        end do
      end do
    end do
    first(m * m + 1) = filled + 1
  end subroutine

  subroutine multiply(first, column, entry, x, y)
    integer, intent(in) :: first(:), column(:)
    real(dp), intent(in) :: entry(:), x(:)
    real(dp), intent(out) :: y(:)
    real(dp) :: total
    integer :: row, k

    !$omp parallel do private(total)
    do row = 1, size(y)
      total = 0
      do k = first(row), first(row + 1) - 1
        total = total + entry(k) * x(column(k))
      end do
      y(row) = total
    end do
  end subroutine

  function dot(x, y) result(total)
    real(dp), intent(in) :: x(:), y(:)
    real(dp) :: total
    integer :: i

    total = 0
    !$omp parallel do simd reduction(+:total)
    do i = 1, size(x)
      total = total + x(i) * y(i)
    end do
  end function
end module

program conjugate_gradient
  use sparse
  implicit none
  integer, allocatable :: first(:), column(:)
  real(dp), allocatable :: entry(:), x(:), r(:), p(:), q(:)
  real(dp) :: rho, previous, alpha, beta
  integer :: m, n, most, iteration, i
  character(32) :: text

  m = 128
  most = 1000
  call get_command_argument(1, text)
  if (text /= '') read (text, *) m
  call get_command_argument(2, text)
  if (text /= '') read (text, *) most

  n = m * m
  allocate (first(n + 1), column(5 * n - 4 * m), entry(5 * n - 4 * m), x(n), r(n), p(n), q(n))
  call assemble(m, first, column, entry)
  x = 0
  r = 1
  p = r

  rho = dot(r, r)
  do iteration = 1, most
    call multiply(first, column, entry, p, q)
    alpha = rho / dot(p, q)
    !$omp parallel do simd
    do i = 1, n
      x(i) = x(i) + alpha * p(i)
      r(i) = r(i) - alpha * q(i)
    end do
    previous = rho
    rho = dot(r, r)
    if (rho < 1.0e-20_dp * n) exit
    beta = rho / previous
    !$omp parallel do simd
    do i = 1, n
      p(i) = r(i) + beta * p(i)
    end do
  end do

  print '(a, es16.9)', 'largest value = ', maxval(x)
  print '(a, es16.9)', 'sum of the solution = ', sum(x)
end program
