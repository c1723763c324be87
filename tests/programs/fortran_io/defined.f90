! Defined input/output: formatted, list-directed and unformatted.
module shapes
  implicit none
  type :: point
    integer :: x = 0, y = 0
  contains
    procedure :: show, scan
    generic :: write(formatted) => show
    generic :: read(formatted) => scan
  end type
  type, extends(point) :: named
    character(3) :: name = 'abc'
  contains
    procedure :: show => show_named
  end type
  type :: series
    integer, allocatable :: values(:)
  end type
  type :: segment
    integer :: id
    type(point) :: ends(2)
  end type
  interface write(unformatted)
    module procedure save_series
  end interface
  interface read(unformatted)
    module procedure load_series
  end interface
contains
  subroutine show(self, unit, iotype, v_list, iostat, iomsg)
    class(point), intent(in) :: self
    integer, intent(in) :: unit, v_list(:)
    character(*), intent(in) :: iotype
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
    write (unit, '(a,"<",i0,",",i0,">")', iostat=iostat) iotype, self%x, self%y
    if (size(v_list) > 0) write (unit, '(*(i3))') v_list
    if (self%x < 0) then
      iostat = 42
      iomsg = 'negative'
    end if
  end subroutine
  subroutine show_named(self, unit, iotype, v_list, iostat, iomsg)
    class(named), intent(in) :: self
    integer, intent(in) :: unit, v_list(:)
    character(*), intent(in) :: iotype
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
    if (iotype == 'LISTDIRECTED') then
      write (unit, *, iostat=iostat) self%name, self%x
    else
      write (unit, '(a,dt"inner")', iostat=iostat) self%name, self%point
    end if
  end subroutine
  subroutine scan(self, unit, iotype, v_list, iostat, iomsg)
    class(point), intent(inout) :: self
    integer, intent(in) :: unit, v_list(:)
    character(*), intent(in) :: iotype
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
    if (iotype == 'LISTDIRECTED') then
      read (unit, *, iostat=iostat, iomsg=iomsg) self%y, self%x
    else
      read (unit, '(2i2)', iostat=iostat, iomsg=iomsg) self%y, self%x
    end if
  end subroutine
  subroutine save_series(self, unit, iostat, iomsg)
    class(series), intent(in) :: self
    integer, intent(in) :: unit
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
    write (unit) size(self%values)
    write (unit, iostat=iostat) self%values
  end subroutine
  subroutine load_series(self, unit, iostat, iomsg)
    class(series), intent(inout) :: self
    integer, intent(in) :: unit
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
    integer :: n
    read (unit) n
    allocate (self%values(n))
    read (unit, iostat=iostat) self%values
  end subroutine
end module

program defined
  use shapes
  implicit none
  type(point) :: p = point(1, 2), q(2)
  class(point), allocatable :: any
  type(series) :: s, t
  type(segment) :: line_of = segment(9, [point(3, 4), point(5, 6)])
  character(60) :: line, message
  integer :: unit, status, before, after

  print '(a,dt," ",dt"it""s"(4,15),a)', '[', p, p, ']'
  print *, 7, p, 'text'
  print '(i2,2dt)', line_of
  print '(2i3)', p
  allocate (any, source=named(7, 8, 'xyz'))
  print '(dt)', any
  print *, any
  write (line, '(dt,a)') p, '!'
  print '(a)', trim(line)
  write (line, '(dt)', iostat=status, iomsg=message) point(-1, 0)
  print '(i0,1x,a)', status, trim(message)

  line = ' 9 1 2 3 4 8'
  read (line, '(i2,2dt,i2)') before, q, after
  print '(6i2)', before, q%x, q%y, after
  line = '5, 11, 12, 13 14, 6'
  read (line, *) before, q, after
  print '(6i3)', before, q%x, q%y, after

  s%values = [10, 20, 30]
  open (newunit=unit, status='scratch', form='unformatted')
  write (unit) 1, s, 2
  write (unit) 3
  rewind (unit)
  read (unit) before, t, after
  read (unit) status
  print '(6i3)', before, t%values, after, status
  print '(5g9.1)', 0.95, 0.095, 0.95d0, 9.5, 0.94
  print '(4g12.3)', 0.9995, 9.995, 99.95, 99.95d0
end program
