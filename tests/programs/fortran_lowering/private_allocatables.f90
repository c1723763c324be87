! Private copies of allocatable scalars and components are deep, as OpenMP requires.
program p
  implicit none
  type inner
    real, allocatable :: v(:)
  end type
  type t
    integer, allocatable :: s
    type(inner), allocatable :: g
    character(:), allocatable :: name
  end type
  integer, allocatable :: x, y
  type(t) :: a, b
  type(inner), allocatable :: w
  integer :: i, bad
  integer, allocatable :: grown(:)
  integer, pointer :: last(:)
  integer, target :: pair(2) = [8, 9]
  x = 5; y = 0; a%s = 3; a%g = inner([1.,2.]); a%name = 'abc'; bad = 0
  !$omp parallel firstprivate(x, a) private(b) reduction(+:bad) num_threads(4)
  x = x + 1; a%s = a%s + 1; a%g%v = [a%g%v, 3.]; a%name = a%name//'d'
  b = a
  !$omp barrier
  if (x /= 6 .or. b%s /= 4 .or. size(b%g%v) /= 3 .or. b%name /= 'abcd') bad = bad + 1
  !$omp end parallel
  !$omp parallel do reduction(+:y) lastprivate(x)
  do i = 1, 100
    y = y + i; x = i
  end do
  print *, bad, x, y, a%s, size(a%g%v), a%name
  allocate(last(2)); last = 1; grown = [1]
  !$omp parallel do lastprivate(last, grown)
  do i = 1, 4
    last => pair; grown = spread(i, 1, i)
  end do
  print *, last(1), grown
  call absent()
  allocate(w); allocate(w%v(10))
  !$acc enter data copyin(w) create(w%v)
  !$acc parallel loop present(w) copy(x)
  do i = 1, 10
    w%v(i) = i + x
  end do
  !$acc exit data copyout(w%v) delete(w)
  !$acc parallel loop reduction(+:y)
  do i = 1, 10
    y = y + x
  end do
  print *, int(sum(w%v)), y
contains
  subroutine absent(extra)
    integer, allocatable, optional :: extra(:)
    logical :: seen
    !$acc serial copy(extra) copyout(seen)
    seen = present(extra)
    !$acc end serial
    print *, seen
  end subroutine
end
