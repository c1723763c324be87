! Constant expressions, which the front end evaluates itself.
program constants
  use iso_fortran_env, only: int8, int64, real32, dp => real64, real_kinds
  use iso_c_binding
  implicit none
  integer :: i, j
  type point
    real :: x = 1.5
    integer :: k(2) = 7
    character(3) :: tag = 'a'
  end type
  type, extends(point) :: mass
    logical :: heavy = .false.
  end type
  enum, bind(c)
    enumerator :: red, green = 5, blue
  end enum
  integer, parameter :: n = 2**3 - 7/2 + (-7)/2, m(2, 3) = reshape([(i*i, i=1, 6)], [2, 3])
  integer, parameter :: low(-1:*) = [3, 1, 4, 1, 5], tri(*) = [((i + j, j=1, i), i=1, 3)]
  real, parameter :: third = 1.0/3, big = huge(1.0), list(3) = 2.5
  real(dp), parameter :: pi = 4*atan(1.0_dp), widened = third, tenth = 0.1
  integer, parameter :: xp = selected_real_kind(18)
  real(xp), parameter :: long_pi = acos(-1.0_xp), root = sqrt(2.0_xp)
  complex, parameter :: z = (1, 2)*(0.5, -1.0)**2
  character(*), parameter :: text = 'it''s ' // repeat('ab', 2), words(2) = ['one', 'two']
  character(6), parameter :: padded = text(3:4)
  type(mass), parameter :: w = mass(k=[1, 2], heavy=.true.), pair(2) = [w, mass(2.0, 3, 'long')]
  type(c_ptr), parameter :: marker = transfer(-1_c_intptr_t, c_null_ptr)

  print *, n, m(2, :), low(-1), ubound(low), tri, red, blue, size(m), shape(m)
  print *, third, big, list, pi, widened, tenth, z, z%im, abs((3.0, 4.0))
  print *, real(long_pi - real(pi, xp), dp), real(root*root - 2, dp)
  print *, '[', text, '][', padded, ']', len(text), words(2)(2:), int(text%len), pi%kind
  print *, w%x, w%k, pair%x, pair(2)%tag, pair(2)%point%k, pair%heavy
  print *, transfer(marker, 1_c_intptr_t), transfer(1.0, 1), transfer([97_int8, 98_int8], 'xx')
  print *, mod(-7, 3), modulo(-7, 3), mod(7.5, -2.0), sign(2, -1), sign(1.0, -0.0), dim(3, 5)
  print *, nint(2.5), nint(-2.5), int(-2.7), floor(-2.1), ceiling(2.1), anint(0.5), 2**(-1), (-1)**(-3)
  print *, ishft(-1, -28), ishftc(3, -1, 4), ibits(255, 2, 3), ibset(0, 31), not(0), leadz(1_int8)
  print *, iand(12, z'0a'), int(z'ffffffff', int64), real(z'3f800000'), maskl(3), shifta(-8, 1)
  print *, -2147483647 - 1, huge(1_int8), tiny(1.0), epsilon(1d0), digits(1), precision(1d0)
  print *, nearest(1.0, -1.0), spacing(3.0), exponent(10.0), fraction(10.0), scale(1.5, 3)
  print *, selected_int_kind(10), selected_real_kind(7, 30), selected_real_kind(p=99), real_kinds(2)
  print *, index('banana', 'an', .true.), scan('hello', 'lo'), verify('aab', 'a'), len_trim('a  ')
  print *, adjustl('  a') // '|', adjustr('a  '), max('ab', 'b'), 'a' == 'a ', llt('a', 'B'), achar(65)
  print *, sum(m), sum(m, 1), product(m, 2), maxval(m, m < 20), minloc(m), maxloc(low, 1)
  print *, count(m > 4, 2), any(m == 9), findloc(low, 1, back=.true.), maxval(m, mask=m < 0)
  print *, matmul(m, [1, 0, 2]), transpose(m), dot_product([1, 2], [3.0, 4.0])
  print *, cshift(low, 2), eoshift(m, [1, -1], 9, 2), spread([1, 2], 1, 2), pack(m, m > 9)
  print *, reshape([1, 2, 3], [2, 3], [0], [2, 1]), unpack([8, 9], [.true., .false., .true.], 0)
  print *, low([3, -1]), low(3:-1:-2), merge(1, 2, [.true., .false.]), [real :: 1, 2.5_dp]
  print *, aint(-0.5), mod(-2.0, 2.0), real(3*real((1.0_xp, 0)/(3, 0)) - 1, dp), real((0.0_xp, 1)*(0, 2), dp)
  print *, storage_size(w), c_sizeof(1.0_c_double), 2.0*-3, -2**2, 2**3**2, 1.e1, 1.eq.1
end
