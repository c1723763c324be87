! Absent optional arguments, derived types, IEEE procedures, random numbers and clocks.
program procedures
  use ieee_arithmetic
  implicit none
  type bag
    integer, allocatable :: items(:)
  end type
  type pair
    integer :: a, b
  end type
  type(bag) :: bags(3)
  type(bag), allocatable :: kept(:)
  type(pair) :: pairs(3)
  integer :: i, n, bits(2), now(8), seed(8), again(8), grid(2, 2)
  integer(8) :: count, rate
  real :: single(2)
  real(8) :: x(2), special(6), zero
  real(8), volatile :: one
  logical :: raised(3)
  character(8) :: date

  grid = reshape([1, 2, 3, 4], [2, 2])
  call optionals(grid)
  call optionals(grid, grid /= 4, .true., 9)
  grid = transpose(grid)
  grid = matmul(grid, grid)
  grid(:, 1) = sum(grid, dim=1)
  grid = cshift(grid, 1)
  print *, grid
  call products(101, 263, 13)

  bags = [bag([1]), bag([2, 2]), bag([3, 3, 3])]
  kept = pack(bags, [.true., .false., .true.])
  bags(3)%items = 0
  print *, size(kept), kept(2)%items
  pairs = [(pair(i, -i), i = 1, 3)]
  print *, eoshift(pairs, 1, pair(0, 9)), merge(pairs, pair(5, 5), pairs%a == 2)
  print *, transfer(pairs, [0]), transfer([7, 8], pairs(1)), sum(pairs%b)
  bits = 0
  call mvbits([12, 255], 2, 3, bits, [0, 4])
  print *, bits

  zero = 0
  special = [ieee_value(zero, ieee_quiet_nan), ieee_value(zero, ieee_negative_inf), -zero, &
             tiny(zero)/4, 1.5d0, ieee_value(zero, ieee_positive_inf)]
  print *, ieee_is_nan(special), ieee_is_finite(special), ieee_is_negative(special)
  print *, ieee_is_normal(special), ieee_unordered(special, zero)
  print *, ieee_class(special(3)) == ieee_negative_zero, ieee_class(special(4)) == ieee_positive_denormal
  print *, ieee_copy_sign(2d0, special(3)), ieee_rint(special(5) + 1), ieee_next_after(special(5), 2d0)
  print *, ieee_logb(special(5)*8), ieee_rem(special(5), 1d0), ieee_scalb(special(5), 3)
  call ieee_set_flag(ieee_all, .false.)
  one = 1
  one = one/zero
  call ieee_get_flag(ieee_usual, raised)
  print *, raised
  call ieee_set_flag(ieee_all, .false.)

  call random_seed(size=n)
  seed = [(37*i, i = 1, 8)]
  call random_seed(put=seed)
  call random_seed(get=again)
  call random_number(x)
  call random_number(single)
  print *, n, all(seed == again), x, single
  call srand(86456)
  single = [rand(), rand(7)]
  print *, single, irand(), access('no such file', 'r'), isatty(99)
  call system_clock(count, rate)
  call date_and_time(date, values=now)
  call cpu_time(x(1))
  read (date(1:4), *) n
  print *, rate, count > 0, n == now(1), x(1) >= 0
  call execute_command_line('exit 3', exitstat=n)
  print *, n
contains
  subroutine products(m, k, n)
    integer, intent(in) :: m, k, n
    integer :: a(m, k), b(k, 2*n), exact(m, n)
    real(8) :: wide(k, 2*n)
    a = reshape([(mod(i*i, 7), i = 1, m*k)], [m, k])
    b = reshape([(mod(i, 11) - 5, i = 1, 2*k*n)], [k, 2*n])
    wide = b
    exact = matmul(a, b(:, ::2))
    print *, sum(abs(exact)), all(matmul(dble(a), wide(:, ::2)) == exact), &
      all(matmul(transpose(real(b(:, ::2))), transpose(real(a))) == transpose(exact))
  end subroutine

  subroutine optionals(a, mask, back, third)
    integer, intent(in) :: a(:, :)
    logical, intent(in), optional :: mask(:, :), back
    integer, intent(in), optional :: third
    print *, sum(a, mask=mask), maxloc(a/3, back=back), index('abab', 'a', back)
    print *, max(1, a(2, 1), third)
  end subroutine
end program
