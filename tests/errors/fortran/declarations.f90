module declarations
  use iso_c_binding, only: c_dubble ! ERROR: did you mean 'c_double'?
  implicit none
  integer :: n
  real :: n ! ERROR: already has a type
  real(real64) :: wide ! ERROR: the module iso_fortran_env has it
  real(3) :: odd ! ERROR: has no kind 3
  real :: sized(n) ! ERROR: must be constant
  real :: open(:) ! ERROR: must be allocatable or a pointer
  integer, parameter :: k = n + 1 ! ERROR: constant expression
  integer, parameter :: quotient = 1/0 ! ERROR: divides by zero
  integer :: large = 3000000000 ! ERROR: too big
  integer :: three(3) = [1, 2] ! ERROR: shape
  type, abstract :: base
  contains
    procedure(action), deferred :: act
  end type
  type(bace) :: b ! ERROR: did you mean 'base'?
  type, extends(base) :: lazy ! ERROR: deferred binding 'act'
  end type
  type, extends(base) :: odd_one
  contains
    procedure :: act => two
  end type
  abstract interface
    subroutine action(self)
      import
      class(base) :: self
    end subroutine
  end interface
  interface same ! ERROR: is ambiguous
    module procedure first, second
  end interface
contains
  subroutine two(self, extra) ! ERROR: cannot override 'act'
    class(odd_one) :: self
    real :: extra
  end subroutine
  subroutine first(x)
    real :: x
  end subroutine
  subroutine second(y)
    real :: y
  end subroutine
end module
