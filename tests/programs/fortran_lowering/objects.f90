! Deep assignment, polymorphism, finalization, procedure pointers and internal procedures.
module shapes
  implicit none
  type, abstract :: shape
    character(:), allocatable :: label
  contains
    procedure(measure), deferred :: area
    procedure :: describe
    procedure, nopass :: sides => unknown
    generic :: operator(>) => larger
    procedure :: larger
  end type
  abstract interface
    pure real function measure(self)
      import shape
      class(shape), intent(in) :: self
    end function
    integer function map(i)
      integer, intent(in) :: i
    end function
  end interface
  type, extends(shape) :: square
    real :: side = 2
  contains
    procedure :: area => square_area
    procedure, nopass :: sides => four
  end type
  type, extends(square) :: tiled
    integer, allocatable :: tiles(:)
  contains
    procedure :: area => tiled_area
  end type
  type :: holder
    class(shape), allocatable :: item
    class(*), allocatable :: anything
    procedure(map), pointer, nopass :: rule => null()
  end type
  type :: node
    integer :: key
    type(node), allocatable :: next
  end type
  type :: guard
    integer :: id = -1
  contains
    final :: close_one, close_many
  end type
  type, extends(guard) :: outer_guard
    type(guard) :: inner
  contains
    final :: close_outer
  end type
  type :: counted
    integer :: copies = 0
  contains
    procedure :: copy
    generic :: assignment(=) => copy
  end type
  type :: wrapper
    type(counted) :: one, two(2)
    integer, allocatable :: data(:)
  end type
contains
  integer function unknown()
    unknown = 0
  end function
  integer function four()
    four = 4
  end function
  pure real function square_area(self)
    class(square), intent(in) :: self
    square_area = self%side**2
  end function
  pure real function tiled_area(self)
    class(tiled), intent(in) :: self
    tiled_area = self%square%area()*sum(self%tiles)
  end function
  function describe(self, prefix) result(text)
    class(shape), intent(in) :: self
    character(*), intent(in), optional :: prefix
    character(:), allocatable :: text
    text = self%label
    if (present(prefix)) text = prefix//text
  end function
  elemental logical function larger(a, b)
    class(shape), intent(in) :: a, b
    larger = a%area() > b%area()
  end function
  function make(n) result(s)
    integer, intent(in) :: n
    class(shape), allocatable :: s
    type(tiled) :: t
    integer :: i
    t = tiled(side=1.0, tiles=[(i, i=1, n)])
    t%label = 'made'
    allocate (s, source=t)
  end function
  subroutine show(x)
    class(*), intent(in) :: x
    select type (x)
    type is (integer)
      print *, 'integer', x
    type is (character(*))
      print *, 'text ', x, len(x)
    class is (square)
      print *, 'square', nint(x%side)
    class default
      print *, 'other'
    end select
  end subroutine
  subroutine grow(all)
    class(square), intent(inout) :: all(:)
    all%side = all%side + 1
    select type (all)
    type is (tiled)
      all(size(all))%tiles = [7]
    end select
  end subroutine
  subroutine plain(all)
    type(square), intent(inout) :: all(:)
    all(1)%side = 10
  end subroutine
  subroutine close_one(g)
    type(guard), intent(inout) :: g
    print *, 'close', g%id
  end subroutine
  subroutine close_many(g)
    type(guard), intent(inout) :: g(:)
    print *, 'close many', g%id
  end subroutine
  subroutine close_outer(g)
    type(outer_guard), intent(inout) :: g
    print *, 'close outer', g%id
  end subroutine
  subroutine guarded(early)
    logical, intent(in) :: early
    type(outer_guard) :: g
    class(guard), allocatable :: h
    g%id = 1; g%inner%id = 2
    if (early) return
    allocate (h); h%id = 3
    deallocate (h)
    do
      block
        type(guard) :: many(2)
        many%id = [4, 5]
        exit
      end block
    end do
  end subroutine
  elemental subroutine copy(to, from)
    class(counted), intent(inout) :: to
    type(counted), intent(in) :: from
    to%copies = from%copies + 1
  end subroutine
  integer function apply_twice(f, i)
    procedure(map) :: f
    integer, intent(in) :: i
    apply_twice = f(f(i))
  end function
  integer function add_twice(n)
    integer, intent(in) :: n
    integer :: seen(n)
    character(n) :: marks
    seen = 0; marks = ''
    add_twice = apply_twice(add, 1)
    print *, seen, '[', marks, ']'
  contains
    integer function add(i)
      integer, intent(in) :: i
      call mark(mod(i, n) + 1)
      add = i + n
    end function
    subroutine mark(i)
      integer, intent(in) :: i
      seen(i) = seen(i) + 1
      marks(i:i) = 'x'
    end subroutine
  end function
  integer function negate(i)
    integer, intent(in) :: i
    negate = -i
  end function
end module

program objects
  use shapes
  implicit none
  type(holder) :: a, b
  class(square), allocatable :: many(:)
  class(shape), pointer :: p
  type(square), target :: s
  type(node), allocatable :: list, rest
  type(wrapper) :: w1, w2
  integer :: i

  s%label = 'plain'
  a%item = make(3)
  a%anything = 'seven'
  a%rule => negate
  b = a
  a%item = s
  a%anything = 7
  print *, a%item%describe(), ' ', b%item%describe('>'), nint(b%item%area()), b%item%sides()
  print *, b%item > a%item, same_type_as(a%item, b%item), extends_type_of(b%item, a%item)
  call show(a%anything); call show(b%anything); call show(b%item); call show(1.5)
  print *, b%rule(4), apply_twice(b%rule, 4), associated(b%rule, negate)
  p => s
  print *, associated(p, s), nint(p%area())
  call move_alloc(b%item, a%item)
  print *, allocated(b%item), a%item%label

  allocate (tiled :: many(0:2))
  call grow(many(::2))
  call plain(many(1:))
  print *, nint(many%side), nint(many(2)%area())

  do i = 1, 3
    call move_alloc(list, rest)
    allocate (list)
    list%key = i
    call move_alloc(rest, list%next)
  end do
  call move_alloc(list%next, rest)
  print *, rest%key, rest%next%key, allocated(rest%next%next)

  call guarded(.true.); call guarded(.false.)
  w1%data = [1, 2]
  w2 = w1; w1%data = 0
  print *, w2%one%copies, w2%two%copies, w2%data
  i = add_twice(3)
  print *, i
end program
