! Assumed-rank dummy arguments.
module inquiries
  use iso_c_binding
  implicit none
contains
  subroutine show(x, other)
    real, intent(in) :: x(..)
    integer, optional :: other(..)
    print '(i2,i4,l2,*(i3))', rank(x), size(x), present(other), shape(x), lbound(x), ubound(x)
    if (rank(x) > 1) print '(2i3)', size(x, 2), ubound(x, dim=1, kind=8)
    if (present(other)) print '(i2)', rank(other)
  end subroutine
  subroutine double(x, other)
    real, target, contiguous :: x(..)
    integer, optional :: other(..)
    real, pointer :: flat(:)
    call c_f_pointer(c_loc(x), flat, [size(x)])
    flat = 2 * flat
    call show(x, other)
  end subroutine
  integer function count_of(x)
    type(*) :: x(..)
    count_of = size(x)
  end function
end module

program any_rank
  use inquiries
  implicit none
  real :: a(0:2, 4), s
  integer :: k(2, 1, 1)
  integer, allocatable :: none(:)
  a = 1
  s = 5
  call show(1.0)
  call show(a + 1, k)
  call show(a(:, 1), none)
  call double(a(0:2:2, 2:3))
  call double(s, 4)
  print '(13f5.1,i3)', a, s, count_of(k)
end program
