! OPEN, INQUIRE and positioning, and the bytes of unformatted, direct and stream files.
program files
  implicit none
  type pair
    integer(2) :: small
    real(8) :: wide
  end type
  character(*), parameter :: name = 'accomp_files_test.dat'
  integer :: u, i, n, status, length, position, values(4)
  integer(1) :: bytes(64)
  integer(8) :: size
  real(8), allocatable :: big(:)
  type(pair) :: p
  logical :: exists, opened
  character(12) :: access, form, action, where, word
  character(100) :: message

  open (11, file=name, status='old', iostat=status, iomsg=message)
  print *, status, trim(message)
  open (11, file=name, form='unformatted', status='replace')
  write (11) 1, 2.0, 'abc', .true.
  write (11)
  write (11) pair(7, 0.5d0)
  inquire (file=name, exist=exists, opened=opened, number=n, access=access, form=form, action=action)
  print *, exists, opened, n, access, form, action
  backspace (11)
  read (11) p
  print *, p
  rewind (11)
  read (11) n
  read (11, iostat=status) n
  print *, n, status
  close (11)
  call dump

  allocate (big(200000))
  big = [(i, i = 1, 200000)]
  open (11, file=name, form='unformatted', convert='big_endian')
  write (11) 258, (1.0, 2.0)
  close (11)
  call dump
  open (11, file=name, form='unformatted')
  write (11) 5, big
  write (11) big(10:40:10)
  rewind (11)
  big = 0
  read (11) n, big
  read (11) big(1:4)
  read (11, iostat=status)
  print *, n, sum(big), status
  close (11, status='delete')

  inquire (iolength=length) values(1:3), word(1:2)
  open (newunit=u, file=name, access='direct', recl=length)
  write (u, rec=3) 30, 31, 32, 'zz'
  write (u, rec=1) 10
  read (u, rec=3) values(1:2)
  inquire (u, nextrec=n, recl=i)
  print *, length, values(1:2), n, i, u < 0
  write (u, rec=2, iostat=status) values
  print *, status > 0
  read (u, rec=9, iostat=status) n
  print *, status /= 0
  close (u, status='delete')
  open (12, file=name, access='direct', form='formatted', recl=5)
  write (12, '(i3)', rec=1) 1, 2
  read (12, '(i5)', rec=2) n
  print *, n
  close (12)
  call dump

  open (13, file=name, access='stream', status='replace')
  write (13) 'abcdef', 1_2
  write (13, pos=3) 'X'
  inquire (13, pos=position, size=size)
  read (13, pos=2) word(1:3)
  read (13, iostat=status) values
  print *, position, size, word(1:3), status
  close (13)
  call dump

  open (14, file=name, status='replace')
  write (14, '(a)') 'one', 'two', 'three'
  rewind (14)
  read (14, *)
  write (14, '(a)') '2'
  close (14)
  open (14, file=name, position='append', action='write')
  inquire (14, position=where, action=action)
  write (14, '(a)', advance='no') 'open'
  flush (14)
  read (14, *, iostat=status) n
  print *, where, action, status > 0
  close (14)
  call dump
  open (14, file=name)
  read (14, '(a)') word
  endfile (14)
  close (14)
  call dump
  open (2_8**32 + 14, file=name, iostat=status)
  print *, status /= 0
  open (14, file=name, status='sometimes', iostat=status, iomsg=message)
  print *, status, trim(message)
  open (14, file=name)
  close (14, status='delete')
  inquire (file=name, exist=exists, opened=opened, number=n, access=access, size=size)
  print *, exists, opened, n, access, size
contains
  subroutine dump
    integer :: unit, count
    open (newunit=unit, file=name, access='stream', action='read')
    inquire (unit, size=count)
    read (unit) bytes(1:count)
    print '(i3,1x,*(z2.2))', count, bytes(1:count)
    close (unit)
  end subroutine
end program
