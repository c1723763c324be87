! Large and pointer-valued initial values, VOLATILE, and associate names for parts of records.
module store
  implicit none
  type :: pair
    real(8) :: x = 1, y = 2
  end type
  type :: particle
    integer :: id = 7
    type(pair) :: at
    character(3) :: tag = 'new'
  end type
  type :: blank
    real :: zeros(100000) = 0
    integer, pointer :: none => null()
  end type
  real :: ones(3000, 1000) = 1
  integer, target :: primes(4) = [2, 3, 5, 7]
  integer, pointer :: listed(:) => primes
  type(blank) :: blanks(20)
contains
  integer function next()
    integer, save :: counts(50000) = 4
    counts(9) = counts(9) + 1
    next = counts(9)
  end function
end module

program initial_values
  use store
  implicit none
  type(particle) :: swarm(1000000)
  integer, allocatable, volatile :: flags(:)
  type(pair), volatile :: seen
  integer :: first

  first = next()
  print *, nint(sum(ones)), listed(3), first, next(), associated(blanks(20)%none)
  print *, swarm(1000000)%id, swarm(500)%tag, nint(swarm(3)%at%y)
  associate (at => swarm(:6)%at)
    at(2)%x = 10
    at(4:6:2) = pair(3, 4)
  end associate
  print *, nint(swarm(:7)%at%x)
  flags = [1, 2]; flags(2) = 5; seen%x = sum(flags)
  print *, nint(seen%x)
end program
