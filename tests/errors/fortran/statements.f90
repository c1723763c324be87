module tools
  implicit none
  type cell
    real :: density
  end type
  type bag
    real, allocatable :: items(:)
  end type
  type(bag) :: sack
  integer :: calls
contains
  subroutine scale(a, factor)
    real, intent(inout) :: a(:)
    real, intent(in) :: factor
    factor = 1 ! ERROR: INTENT(IN)
  end subroutine
  pure real function clean(x)
    real, intent(in) :: x
    calls = calls + 1 ! ERROR: cannot change 'calls'
    print *, x ! ERROR: not allowed in a PURE
    clean = x
  end function
end module

program statements
  use tools
  implicit none
  real :: a(3), b(4), total
  real, pointer :: p
  type(cell) :: c
  integer :: i
  totl = 0 ! ERROR: did you mean 'total'?
  a = b ! ERROR: extents 3 and 4
  total = a ! ERROR: to a scalar
  total = 'one' ! ERROR: cannot assign character
  total = a(1, 2) ! ERROR: has rank 1
  total = c%densty ! ERROR: did you mean 'density'?
  total = sqrt(2) ! ERROR: must be real or complex
  total = c + 1 ! ERROR: does not apply to type(cell)
  p => total ! ERROR: TARGET
  allocate (a(3)) ! ERROR: neither allocatable nor a pointer
  call scale(a, 2d0) ! ERROR: is real(4), but this is real(8)
  call scale(a, facter=2.0) ! ERROR: did you mean 'factor'?
  call scale(a) ! ERROR: needs the argument 'factor'
  call outside(a) ! ERROR: needs an explicit interface
  if (i) total = 0 ! ERROR: must be a scalar logical
  do i = 1, 3
    i = 2 ! ERROR: inside its own DO loop
10  continue
  end do
  do concurrent (i=1:3)
    call scale(a, 1.0) ! ERROR: is not PURE
  end do
  select case (i)
  case (1:5)
  case (4) ! ERROR: overlaps
  end select
  go to 10 ! ERROR: from outside its block
  go to 20 ! ERROR: no statement has the label 20
  exit ! ERROR: not inside a DO loop
  write (*, 30) a ! ERROR: no FORMAT statement
  print *, sack ! ERROR: holds pointers or allocatables
  open (1, fille='x') ! ERROR: did you mean 'file'?
  integer :: late ! ERROR: before the first executable
end

subroutine outside(a)
  real :: a(:)
end
