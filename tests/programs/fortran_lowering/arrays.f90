! Sections, overlap, reallocation, constructors, pointers, copy-in/out, WHERE, FORALL, DO CONCURRENT.
module array_tools
  implicit none
  type :: point
    integer :: id = 0
    real(8) :: x(2) = 0
    complex(8) :: z = (1, 2)
    character(3) :: tag = 'abc'
  end type
  integer :: table(4) = [1, 2, 3, 4]
contains
  subroutine twice(n, a)
    integer, intent(in) :: n
    integer, intent(inout) :: a(n)
    a = 2*a
  end subroutine
  subroutine pass_on(a, extra)
    integer, intent(inout) :: a(0:)
    integer, intent(inout), optional :: extra(:)
    call twice(size(a), a)
    print *, lbound(a), ubound(a), is_contiguous(a), present(extra)
    call maybe(extra)
  end subroutine
  subroutine maybe(b)
    integer, intent(inout), optional :: b(2)
    if (present(b)) b = -b
  end subroutine
  subroutine conjugate(z)
    complex(8), intent(inout) :: z(:)
    z = conjg(z)
  end subroutine
  function ramp(n, from) result(r)
    integer, intent(in) :: n, from
    integer :: r(from:from + n - 1), i
    r = [(i, i=from, from + n - 1)]
  end function
  function cross(a, b)
    real, intent(in) :: a(3), b(3)
    real :: cross(3)
    cross = a([2, 3, 1])*b([3, 1, 2]) - a([3, 1, 2])*b([2, 3, 1])
  end function
  function odd(a) result(r)
    integer, intent(in) :: a(:)
    integer, allocatable :: r(:)
    r = pack(a, mod(a, 2) == 1)
  end function
  function middle(a) result(p)
    integer, target :: a(:)
    integer, pointer :: p(:)
    p => a(2:size(a) - 1)
  end function
  elemental integer function shifted(i, by)
    integer, intent(in) :: i
    integer, intent(in), optional :: by
    shifted = table(i)
    if (present(by)) shifted = shifted + by
  end function
  elemental subroutine swap(a, b)
    integer, intent(inout) :: a, b
    integer :: t
    t = a; a = b; b = t
  end subroutine
  subroutine relay(a, by)
    integer, intent(in) :: a(:)
    integer, intent(in), optional :: by(:)
    print *, shifted(a, by)
  end subroutine
end module

program arrays
  use array_tools
  implicit none
  integer, target :: a(8), m(3, 4)
  integer, allocatable :: v(:), w(:, :)
  integer, pointer :: p(:), q(:, :)
  real(8), pointer :: xs(:)
  type(point), target :: pts(3)
  integer :: i, j, n, t, s, big(20000), status
  real :: u(3)
  character(40) :: why

  a = [(i*i, i=1, 8)]
  a(2:) = a(:7); print *, a
  a(:7) = a(2:) + a(:7); print *, a
  a = a(8:1:-1); print *, a
  a = a/a(8) + a(1); print *, a
  a([1, 3, 5]) = a([3, 5, 1]); print *, a
  m = reshape([(i, i=1, 12)], shape(m))
  m(1:3, 1) = m(1, 2:4); print *, m
  m(:, 1:3) = transpose(m(:, 1:3)); print *, m
  table = shifted([4, 3, 2, 1]); print *, table

  v = [1, 2, 3]; v = [v, v(2:)*10, 7]; print *, v
  v = v(2:4); print *, v, lbound(v)
  deallocate (v); allocate (v(-1:1)); v = [5, 6, 7]; print *, lbound(v)
  v = ramp(4, 7); print *, v, lbound(v)
  v = odd(v); print *, v
  n = 3; v = [((i*j, i=1, j), -1, j=1, n)]; print *, v
  v = [integer ::]; print *, size(v), allocated(v), ubound(v)
  allocate (w(0:1, -1:0), source=reshape([1, 2, 3, 4], [2, 2])); print *, lbound(w), w
  allocate (w(2, 2), stat=status, errmsg=why); print *, status /= 0
  deallocate (w); deallocate (w, stat=status); print *, status
  allocate (w(huge(1), huge(1)), stat=status); print *, status /= 0, allocated(w)
  u = [1, 2, 3]; u = cross(u, [0., 1., 0.]); print '(3f6.1)', u

  a = [(i, i=1, 8)]
  p => a(8:1:-2); p = a(:4); print *, a
  p(0:) => a(3:5); print *, lbound(p), p(1), associated(p, a(3:5)), associated(p, a(3:7:2))
  q(0:1, 1:4) => a; print *, q(1, :), shape(q)
  p => middle(a); p(1) = 100; print *, a
  call pass_on(a(::3)); call pass_on(a(2:3), m(2, 1:3:2)); print *, a, m(2, :)
  call twice(4, m(2, :)); call twice(2, m(2, 2)); print *, m
  call swap(a(1:4), a(5:8)); print *, a
  call relay([1, 2]); call relay([1, 2], [10, 20])

  pts%id = [1, 2, 3]; pts%x(2) = 0.5d0*pts%id; pts(2)%x = 9
  call twice(3, pts%id); call conjugate(pts(::2)%z); pts%tag(2:2) = '-'
  xs => pts%x(2); xs(3) = -1; pts%z%re = 7
  print '(i3,4f6.1,1x,a)', pts

  a = [3, -1, 0, 8, -7, 2, 0, 5]
  where (a > 0)
    a = 100/a
  elsewhere(a < -2)
    a = 0
  elsewhere
    a = a - 1
  end where
  print *, a
  where (a > 15)
    a = a(8:1:-1)
    where (a < 0) a = sum(a)
  elsewhere
    a = maxval(a)
  end where
  print *, a
  a = [(i, i=1, 8)]
  forall (i=2:7) a(i) = a(i - 1) + a(i + 1)
  print *, a
  forall (i=1:8, a(i) > 7)
    a(i) = 0
    a(9 - i) = a(9 - i) + i
  end forall
  print *, a
  forall (i=1:3)
    forall (j=1:i) m(i, j) = m(j, i)
    where (m(i, :) > 10) m(i, :) = 10
  end forall
  print *, m

  do concurrent(i=1:3, j=1:4)
    t = i*j
    m(i, j) = t*t
  end do
  s = 0
  do concurrent(i=8:1:-3, i /= 5)
    s = s + i
  end do
  do concurrent(i=1:size(big))
    if (mod(i, 2) == 0) then
      big(i) = 0
      cycle
    end if
    block
      integer :: work(n)
      work = i
      big(i) = mod(sum(work), 7)
    end block
  end do
  print *, m, s, sum(big)
  associate (row => m(2, :), total => sum(m), ids => pts%id, zs => pts%z)
    row = row(4:1:-1) + total
    ids = row(:3)
    zs = ids
  end associate
  print *, m(2, :), pts%id, int(pts%z)
end program
