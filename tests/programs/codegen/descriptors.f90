! A descriptor that was taken apart is read again after whatever may change it.
module store
  implicit none
  integer, allocatable :: kept(:)
contains
  subroutine regrow(a, n)
    integer, allocatable, intent(inout) :: a(:)
    integer, intent(in) :: n
    deallocate (a)
    allocate (a(n:2*n), source=n)
  end subroutine
  subroutine shift_kept()
    deallocate (kept)
    allocate (kept(-1:1), source=8)
  end subroutine
  integer function counted()
    integer, save :: calls = 0
    calls = calls + 1
    counted = calls
  end function
end module

program descriptors
  use store
  implicit none
  type box
    integer, allocatable :: v(:, :)
  end type
  integer, allocatable :: a(:), b(:), c(:)
  integer, target :: t(6) = [1, 2, 3, 4, 5, 6]
  integer, pointer :: p(:)
  type(box) :: x, y
  integer :: i, n

  n = 3
  allocate (a(n))
  n = n + 2
  allocate (b(n), c(counted()))
  a = 1
  b = 2
  print *, size(a), size(b), size(c), counted()
  do i = 1, 3
    a(lbound(a, 1)) = i
    print *, lbound(a), a
    if (i == 2) call regrow(a, 2)
  end do
  a = b
  print *, lbound(a), a
  call move_alloc(a, c)
  print *, allocated(a), c

  allocate (kept(4), source=5)
  print *, kept(1), size(kept)
  call shift_kept()
  print *, kept(-1), size(kept)

  p => t(2:6:2)
  do i = 1, 2
    print *, p(2), size(p)
    p => t(6:1:-1)
  end do

  allocate (x%v(2, 0:1), y%v(3, 3))
  x%v = 4
  y%v = 6
  y%v(3, 1) = x%v(2, 0)
  x = y
  print *, x%v(3, 1), x%v(1, 3), shape(x%v)

  n = 0
10 n = n + 1
  b = [b(:2), n]
  if (n < 2) goto 10
  print *, b

  !$omp parallel
  !$omp single
  call regrow(b, 3)
  !$omp end single
  !$omp do
  do i = 3, 6
    b(i) = i
  end do
  !$omp end parallel
  print *, b
end program
