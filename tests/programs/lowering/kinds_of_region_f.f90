! Regions over polymorphic, pointer, character and complex data, with array statements in kernels.
module m
  implicit none
  type vec
    real(8) :: x, y
  end type
  type grid
    integer :: n
    real(8), allocatable :: a(:), b(:)
  contains
    procedure :: step
  end type
  real(8), allocatable :: coef(:)
  real(8) :: dt = 0.5d0
  !$acc declare create(coef)
contains
  subroutine step(self)
    class(grid), intent(inout) :: self
    integer :: i
    associate (a => self%a)
    !$acc parallel loop
    do i = 1, self%n
      self%b(i) = a(i) * dt + f(i)
    end do
    end associate
  end subroutine
  pure real(8) function f(i)
    !$acc routine seq
    integer, intent(in) :: i
    f = coef(1 + mod(i, 2))
  end function
  subroutine col(n, a, s)
    !$acc routine vector
    integer, value :: n
    real(8) :: a(:), s
    real(8) :: t(n)
    integer :: i
    !$acc loop vector
    do i = 1, n
      t(i) = 2*a(i)
    end do
    s = sum(t)
  end subroutine
end module
program p
  use m
  implicit none
  type(grid) :: g
  type(vec) :: v, vs(10)
  real(8), allocatable :: a(:,:), s(:)
  real(8), pointer :: q(:)
  real(8), allocatable :: r
  character(4) :: names(3), tag
  complex(8) :: z
  logical :: mask(10)
  integer :: i, j, cnt, slot, list(10)
  allocate(coef(2)); coef = [1, 2]
  !$acc update device(coef)
  g%n = 10; allocate(g%a(10), g%b(10)); g%a = [(i, i=1,10)]
  call g%step()
  print '(10f6.1)', g%b
  allocate(a(5,4), s(4)); a = reshape([(i, i=1,20)], [5,4])
  !$acc parallel loop gang
  do j = 1, 4
    call col(5, a(:,j), s(j))
  end do
  print '(4f7.1)', s
  !$acc parallel loop private(v)
  do i = 1, 10
    v = vec(i, -i)
    vs(i) = v
  end do
  print '(f7.1)', sum(vs%x*vs%y)
  allocate(q(0:9), r); r = 3
  !$acc kernels
  q = r
  where (vs%x > 5) q = 0
  r = sum(q) + maxval(a)
  a = a + 1
  s = sum(a, 1)
  !$acc end kernels
  print '(5f7.1)', r, s
  names = ['ab  ', 'cd  ', 'ab  ']; tag = 'ab'; cnt = 0
  !$acc parallel loop reduction(+:cnt)
  do i = 1, 3
    if (names(i) == tag) cnt = cnt + 1
  end do
  print *, cnt
  cnt = 0
  !$acc parallel loop copy(cnt) copyout(list)
  do i = 1, 10
    !$acc atomic capture
    cnt = cnt + 1
    slot = cnt
    !$acc end atomic
    list(slot) = i
  end do
  print *, cnt, sum(list)
  z = 0
  !$acc parallel loop collapse(2) reduction(+:z) async
  do j = 4, 1, -1
    do i = 1, j
      z = z + cmplx(i, j, 8)
    end do
  end do
  !$acc wait
  print '(2f7.1)', z
  !$acc kernels
  do concurrent (i=1:10)
    mask(i) = mod(i, 2) == 0
  end do
  forall (i=1:4) s(i) = a(i, i)
  cnt = count(mask)
  !$acc end kernels
  print '(i3,4f6.1)', cnt, s
  !$acc serial
  do i = 1, 10
    if (g%b(i) > 4) exit
  end do
  list(1) = i
  !$acc end serial
  print *, list(1)
  !$acc parallel loop tile(2,2)
  do j = 1, 4
    do i = 1, 5
      a(i, j) = min(a(i, j), dot_product(s(1:2), s(3:4)) / 30)
    end do
  end do
  print '(f9.3)', sum(a)
end program
