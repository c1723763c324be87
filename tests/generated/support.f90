! What the generated programs call. No result exceeds 100 in magnitude, apart from digests.
module support
  implicit none
  type duo
    integer :: k
    integer, allocatable :: v(:)
  contains
    procedure :: turn
  end type
  interface operator(+)
    module procedure joined
  end interface
  interface bump
    module procedure bump_i2, bump_i4, bump_i8, bump_r4, bump_r8
  end interface
contains
  subroutine show(values)
    real(8), intent(in) :: values(:)
    integer(8) :: digest
    integer :: i
    digest = 0
    do i = 1, size(values)
      digest = modulo(digest * 31 + nint(values(i) * 2), 1000000007_8)
    end do
    print *, digest
  end subroutine

  function noise(n, seed)
    integer, intent(in) :: n, seed
    integer :: noise(n), i
    noise = [(int(mod(int(i + seed, 8)**2 * 37 + seed, 151_8)) - 60, i = 1, n)]
  end function

  elemental integer function blend(x, y)
    !$acc routine seq
    !$omp declare target
    integer, value :: x
    integer, intent(in), optional :: y
    x = x * 3
    if (present(y)) x = x - y
    blend = mod(x, 53)
  end function

  elemental real(8) function halved(x)
    real(8), intent(in) :: x
    halved = aint(x) / 2
  end function

  pure integer function weighed(a)
    integer, intent(in) :: a(0:, :)
    weighed = sum(a(0, :)) - 2 * a(1, size(a, 2))
  end function

  pure recursive integer function descend(depth, x) result(y)
    integer, intent(in) :: depth, x
    y = x
    if (depth > 0) y = descend(depth - 1, x + depth) - depth * 2
  end function

  pure function reversed(a)
    integer, intent(in) :: a(:)
    integer :: reversed(size(a))
    reversed = a(size(a):1:-1)
  end function

  pure function running(a) result(sums)
    integer, intent(in) :: a(:)
    integer, allocatable :: sums(:)
    integer :: i
    sums = [(sum(a(:i)), i = 1, size(a))]
  end function

  type(duo) function joined(a, b)
    type(duo), intent(in) :: a, b
    joined = duo(mod(a%k + b%k, 50), [b%v, a%v(1)])
  end function

  subroutine turn(self, by)
    class(duo), intent(inout) :: self
    integer, intent(in) :: by
    self%v = cshift(self%v, by)
  end subroutine

  subroutine explicit(a, n, by)
    integer, intent(in) :: n, by
    integer, intent(inout) :: a(n)
    a = mod(a(n:1:-1) + by, 71)
  end subroutine

  subroutine shaped(a, n, by)
    integer, intent(in) :: n, by
    integer, intent(inout) :: a(-1:)
    a(n - 2) = by
    call explicit(a, n, 3)
  end subroutine

  subroutine contiguous_(a, n, by)
    integer, intent(in) :: n, by
    integer, intent(inout), contiguous :: a(:)
    call shaped(a(n:1:-1), n, by)
  end subroutine

  elemental subroutine bump_i4(a, by)
    integer, intent(inout) :: a
    integer, intent(in), optional :: by
    a = blend(a, by)
  end subroutine

  elemental subroutine bump_i2(a, by)
    integer(2), intent(inout) :: a
    integer, intent(in), optional :: by
    a = blend(int(a), by)
  end subroutine

  elemental subroutine bump_i8(a, by)
    integer(8), intent(inout) :: a
    integer, intent(in), optional :: by
    a = blend(int(a), by)
  end subroutine

  elemental subroutine bump_r4(a, by)
    real(4), intent(inout) :: a
    integer, intent(in), optional :: by
    a = blend(int(a), by)
  end subroutine

  elemental subroutine bump_r8(a, by)
    real(8), intent(inout) :: a
    integer, intent(in), optional :: by
    a = blend(int(a), by)
  end subroutine
end module
