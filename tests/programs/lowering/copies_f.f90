! Private copies, reductions and scalars' last values, whatever kind of variable they are of.
module sums
  implicit none
  real(8) :: scratch
  integer :: k
contains
  subroutine totals(x, total, bins, top)
    real(8), intent(in) :: x(:)
    real(8), intent(inout) :: total, top
    integer, intent(inout) :: bins(0:)
    integer :: i
    !$acc parallel loop reduction(+:total, bins) reduction(max:top)
    do i = size(x), 1, -1
      total = total + x(i)
      top = max(top, x(i))
      bins(mod(i, 3)) = bins(mod(i, 3)) + 1
    end do
  end subroutine
  subroutine square(x, y)
    !$acc routine seq
    real(8), intent(in) :: x
    real(8), intent(out) :: y
    y = x*x
  end subroutine
  subroutine columns(n, m, out)
    integer, intent(in) :: n, m
    real(8), intent(out) :: out(n)
    real(8) :: work(m)
    integer :: i, j
    !$acc parallel private(work)
    !$acc loop gang
    do i = 1, n
      do j = 1, m
        work(j) = i*j
      end do
      out(i) = sum(work)
    end do
    !$acc end parallel
  end subroutine
end module

program copies
  use sums
  implicit none
  integer, parameter :: n = 300
  real(8) :: x(n), y(n), total, top, last, t, grid(20, 15)
  real(8), allocatable :: work(:), lookup(:)
  integer :: bins(3), i, j, found, step
  integer, allocatable :: counts(:)

  x = [(mod(7*i, 31), i = 1, n)]
  total = 0.5d0; top = -1; bins = 10
  call totals(x(::2), total, bins, top)
  print '(2f8.1,3i4)', total, top, bins

  call columns(n, 9, y)
  print '(f12.1)', sum(y)

  allocate (work(-2:2), lookup(3), counts(-1:1))
  lookup = 1; counts = 0
  !$acc enter data copyin(lookup)
  lookup = [2, 3, 4]
  !$acc parallel loop private(work) firstprivate(lookup) reduction(+:counts)
  do i = 1, n
    work = x(i)
    work(0) = lookup(1 + mod(i, 3))
    y(i) = sum(work)
    counts(mod(i, 3) - 1) = counts(mod(i, 3) - 1) + i
  end do
  !$acc exit data delete(lookup)
  print '(f10.1,3i7)', sum(y), counts

  found = 0
  !$acc kernels
  !$acc loop independent
  do i = 1, n
    last = 2*x(i)
    scratch = last + 1
    y(i) = scratch
    if (x(i) == 30) found = 1
  end do
  !$acc end kernels
  print '(3f9.1,i2)', sum(y), last, scratch, found

  !$acc parallel loop gang
  do j = 1, 15
    !$acc loop vector
    do k = 1, 20
      call square(real(k + j, 8), t)
      grid(k, j) = t
    end do
  end do
  total = 0
  !$acc parallel loop gang
  do j = 1, 15
    !$acc loop vector reduction(+:total)
    do i = 1, 20
      total = total + grid(i, j)
    end do
  end do
  print '(f10.1)', total

  !$acc kernels
  total = 0
  do step = 1, 3
    !$acc loop independent
    do i = 2, n - 1
      y(i) = x(i - 1) + x(i + 1)
    end do
    x(2:n - 1) = y(2:n - 1)
    x(1) = x(2)
  end do
  x(2:n) = x(1:n - 1)
  !$acc loop independent reduction(+:total)
  do i = 1, n
    total = total + x(i)
  end do
  top = total/2
  !$acc end kernels
  print '(2f12.1,i3)', total, top, step
end program
