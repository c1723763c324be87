! Private copies of polymorphic and recursive data are deep.
program private_objects
  implicit none
  type :: node
    integer :: value = 0
    type(node), allocatable :: next
  end type
  type :: base
    integer :: mark = 3
  end type
  type, extends(base) :: bag
    integer, allocatable :: items(:)
  end type
  type :: owner
    class(base), allocatable :: thing
  end type
  type(node) :: list
  type(owner) :: owners(2)
  class(base), allocatable :: any
  integer :: i, total

  allocate (list%next)
  allocate (list%next%next)
  list%next%next%value = 5
  allocate (any, source=bag(0, [1, 2, 3]))
  allocate (owners(2)%thing, source=any)
  total = 0
  !$omp parallel firstprivate(list, owners, any) reduction(+:total) num_threads(2)
  list%next%next%value = list%next%next%value + 1
  total = list%next%next%value + bump(owners(2)%thing) + bump(any)
  !$omp end parallel
  print '(2i4)', total, list%next%next%value
  total = bump(any) + bump(owners(2)%thing)
  print '(i4)', total

  !$omp parallel do firstprivate(list) lastprivate(list) num_threads(2)
  do i = 1, 4
    list%next%next%value = 10 * i
  end do
  !$omp task firstprivate(list)
  list%next%next%value = -1
  !$omp end task
  !$omp taskwait
  print '(i4)', list%next%next%value
  !$omp parallel private(any) num_threads(1)
  print '(i4)', any%mark
  !$omp end parallel
contains
  integer function bump(object)
    class(base), intent(inout) :: object
    bump = 0
    select type (object)
    type is (bag)
      object%items = object%items + 1
      bump = sum(object%items)
    end select
  end function
end program
