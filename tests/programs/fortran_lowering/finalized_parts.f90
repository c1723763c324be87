! Intrinsic assignment finalizes its variable even if a component has a defined assignment.
module handles
  type :: handle
    integer :: id = 0
  contains
    procedure :: set
    generic :: assignment(=) => set
  end type
  type :: whole
    type(handle) :: part
    integer, allocatable :: data(:)
  contains
    final :: finish
  end type
contains
  subroutine set(to, from)
    class(handle), intent(inout) :: to
    type(handle), intent(in) :: from
    to%id = from%id + 1
  end subroutine
  subroutine finish(self)
    type(whole), intent(inout) :: self
    print '(a,i2)', 'final', self%part%id
  end subroutine
end module

program finalized_parts
  use handles
  type(whole) :: a, b
  a%part%id = 3
  a%data = [1, 2]
  b%part%id = 7
  b%data = [9]
  b = a
  print '(3i2)', b%part%id, b%data
end program
