! Which entity a name or an operator means.
module vectors
  implicit none
  private
  public :: vector, show, operator(+), operator(.dot.), operator(*), assignment(=), abs, sum
  type vector
    real :: x, y
  end type
  interface vector
    module procedure diagonal
  end interface
  interface show
    module procedure show, show_many, show_each
  end interface
  interface operator(+)
    module procedure plus
  end interface
  interface operator(.dot.)
    module procedure dot
  end interface
  interface operator(*)
    module procedure apply
  end interface
  interface assignment(=)
    module procedure from_integer
  end interface
  interface abs
    module procedure length
  end interface
contains
  type(vector) function diagonal(n)
    integer, intent(in) :: n
    diagonal = vector(real(n), y=real(n))
  end function
  subroutine show(v, label)
    type(vector), intent(in) :: v
    character(*), optional :: label
    if (present(label)) print *, label
    print *, v
  end subroutine
  subroutine show_many(n)
    integer, intent(in) :: n(:)
    print *, 'many', n
  end subroutine
  impure elemental subroutine show_each(n)
    integer, intent(in) :: n
    print *, 'each', n
  end subroutine
  elemental type(vector) function plus(a, b)
    type(vector), intent(in) :: a, b
    plus = vector(a%x + b%x, a%y + b%y)
  end function
  real function dot(a, b)
    type(vector), intent(in) :: a, b
    dot = a%x*b%x + a%y*b%y
  end function
  function apply(m, v) result(w)
    integer, intent(in) :: m(:, :), v(:)
    integer :: w(rows(m))
    w = matmul(m, v)
  end function
  pure integer function rows(m)
    integer, intent(in) :: m(:, :)
    rows = size(m, 1)
  end function
  subroutine from_integer(v, n)
    type(vector), intent(out) :: v
    integer, intent(in) :: n
    v = vector(n)
  end subroutine
  real function length(v)
    type(vector), intent(in) :: v
    length = sqrt(v .dot. v)
  end function
  integer function sum(a, b, c)
    integer, intent(in) :: a, b, c
    sum = a + b + c
  end function
end module

module shapes
  implicit none
  interface
    module function scaled(n) result(r)
      integer, intent(in) :: n
      integer :: r(n)
    end function
  end interface
  interface show
    module procedure show_flag
  end interface
  integer, private :: factor = 3
contains
  subroutine show_flag(flag)
    logical, intent(in) :: flag
    print *, flag
  end subroutine
end module

submodule (shapes) bodies
contains
  module procedure scaled
    r = factor
  end procedure
end submodule

program resolution
  use vectors, vec => vector
  use shapes
  implicit none (type, external)
  type(vec) :: u, v
  type(integer) :: if, do(2), i
  procedure(real), pointer :: f
  u = 3
  v = vec(3.0, 4.0)
  call show(label='sum', v=u + v)
  call show([1, 2])
  call show(reshape([5, 6], [1, 2]))
  call show((u + v .dot. v) > 0)
  print *, abs(v), abs(-2), sum(1, 2, 3), reshape([1, 2, 3, 4], [2, 2])*[1, 1], scaled(2)
  if = 1; do = 2; i = 9
  if (if == 1) do(if) = if
  do concurrent (i = 1:2)
    do(i) = do(i)*i
  end do
  f => cos
  print *, do, [(i, i=1, 2)], i, f(0.0)
end
