! Conjugate gradients on a line: short streaming kernels and dot products in turn.
program gradients
  implicit none
  real(8), allocatable :: x(:), r(:), p(:), q(:)
  integer :: n, repeat

  n = argument(1)
  allocate (x(n), r(n), p(n), q(n))
  call noise(x, n, 1)
  do repeat = 1, argument(2)
    r = x
    r([1, n]) = 0
    call solve(n, x, r, p, q)
  end do
  call report("x", x, n)

contains

  subroutine solve(n, x, r, p, q)
    integer, intent(in) :: n
    real(8), intent(inout) :: x(n), r(n), p(n), q(n)
    real(8) :: old, new, curvature
    integer :: i, step

    x = 0
    p = r
    old = dot_product(r, r)
    !$acc data copy(x) copyin(r, p) create(q)
    do step = 1, 30
      !$acc parallel loop
      !$omp parallel do
      do i = 2, n - 1
        q(i) = 3 * p(i) - p(i - 1) - p(i + 1)
      end do
      curvature = 0
      !$acc parallel loop reduction(+:curvature)
      !$omp parallel do simd reduction(+:curvature)
      do i = 2, n - 1
        curvature = curvature + p(i) * q(i)
      end do
      !$acc parallel loop
      !$omp parallel do
      do i = 2, n - 1
        x(i) = x(i) + old / curvature * p(i)
        r(i) = r(i) - old / curvature * q(i)
      end do
      new = 0
      !$acc parallel loop reduction(+:new)
      !$omp parallel do simd reduction(+:new)
      do i = 2, n - 1
        new = new + r(i)**2
      end do
      !$acc parallel loop
      !$omp parallel do
      do i = 2, n - 1
        p(i) = r(i) + new / old * p(i)
      end do
      old = new
    end do
    !$acc end data
  end subroutine

  include "common.inc"
end program
