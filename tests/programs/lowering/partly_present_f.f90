! Regions with no clause use the section of an array that the program mapped elsewhere.
module steps
  implicit none
  type box
    integer, allocatable :: v(:)
  end type
contains
  subroutine double(a, first, last)
    integer :: a(100), first, last, i
    !$acc parallel loop default(present)
    do i = first, last
      a(i) = 2*a(i)
    end do
  end subroutine
end module

program partly
  use steps
  implicit none
  integer :: a(100), b(100), i
  type(box) :: x
  a = [(i, i = 1, 100)]
  b = 1
  x%v = a
  !$acc data copy(a(2:99))
  call double(a, 2, 99)
  !$acc end data
  !$acc enter data copyin(a(10:20), x%v(1:5))
  call double(a, 10, 20)
  !$acc parallel loop
  do i = 1, 5
    x%v(i) = a(10 + i) + b(i)
    b(i) = 0
  end do
  !$acc exit data copyout(a(10:20), x%v(1:5))
  print '(3i8)', sum(a), sum(x%v), sum(b)
end program
