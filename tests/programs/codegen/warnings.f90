! Valid Fortran whose plainest C would draw a warning or change its meaning.
module helpers
  implicit none
  type empty
  end type
  type pair
    type(empty) :: nothing
    real :: parts(2, 2) = 0
  end type
  interface
    function length_of(text) bind(c, name="strlen")
      use iso_c_binding
      character(kind=c_char) :: text(*)
      integer(c_size_t) :: length_of
    end function
  end interface
contains
  real function dot(n, x, y)
    integer :: n
    real :: x(n), y(n)
    dot = sum(x*y)
  end function
  integer function sign_of(n, unused)
    integer, intent(in) :: n, unused
    integer :: s
    if (n > 0) then
      s = 1
    else if (n < 0) then
      s = -1
    end if
    sign_of = s
  end function
end module

program warnings
  use helpers
  implicit none
  real :: x(3) = [1, 2, 3], only_set(2)
  integer :: main, int64_t, at, i
  integer(1) :: small
  integer(8) :: wide
  type(pair) :: p(2)
  logical :: flag
  real :: bits
  integer :: word
  equivalence (bits, word)

  only_set(1) = 1
  main = huge(main)
  main = main
  int64_t = -main - 1
  wide = int(main, 8) + 5
  small = int(100, 1)
  at = 2
  flag = at*at > 3 .eqv. .not. at > 5
  p(2) = pair(empty())
  do i = 1, 2
    bits = i
    p(i)%parts(i, 1) = word/2**23
  end do
  print *, dot(3, x, x), sign_of(-at, at), main, int64_t, wide, max(small, int(at, 1)), flag
  print *, p(1)%parts, p(2)%parts(2, 1), length_of("abc"//char(0))
  print *, x**3, x(at)**(-at), x(at)**21, at**13, at**(-1), (-1)**(-at - 1), wide**2
end program
