! Format control, list-directed output, internal files and non-advancing output.
program formatted
  implicit none
  type point
    integer :: id
    real :: xy(2)
    character(3) :: tag
  end type
  type(point) :: p(2)
  character(12) :: lines(3), text
  character(:), allocatable :: form
  integer :: i, j, status, grid(3, 2)
  real(8) :: zero
  character(80) :: message

  grid = reshape([(i*i, i = 1, 6)], [3, 2])
  p = [point(1, [0.5, 1.5], 'ab'), point(2, [-2.0, 1e10], 'cde')]
  zero = 0
  print *, 1_1, 2_2, 3, 4_8, .true., 'a', 'b', 1.5, 1d-3, (1.0, -2e10), (1d0, 1d100), 'end'
  print *, p
  print *, p%id, p(2)%xy(2:1:-1), grid(2, :), grid(:, 2) + 1, grid([3, 1], 1)
  print *
  print *, ''
  print *, 1/zero, -1/zero, zero/zero, -zero, huge(1.0), tiny(1d0)
  print '(2(i2,"|"),a)', 1, 2, 'x', 3
  print '(a,2(i2,:,","))', 'list', 1, 2, 3
  print '(i2,(t5,2i3))', 1, 2, 3, 4, 5, 6
  print '(*(i0,:,"+"))', grid
  print '(t10,a,t1,a,tr2,a,tl2,a,5x)', 'ten', 'one', 'r', 'L'
  print '(a//a,2/,"it''s",3hxyz)', 'a', 'b'
  print '(sp,i4,f6.1,ss,i4,i5.3,i3.0,i2,"|")', 1, 2.0, 3, 4, 0, 100
  print '(b10.8,o5,z9,z3,l3,a5,a2,g8.2,g5.1)', 5, 8, -1, 255_2, .false., 'ab', 'abc', 7, .true.
  print '(1p,e12.4,f8.2,g12.4,0p,e12.4,d12.4,es12.3e3,en12.2)', (12345.678d0/10**i, i = 0, 6)
  print '(f0.2,1x,f4.2,1x,f3.2,1x,f2.2,1x,f5.0,e10.2,1x,g0,1x,g0.3)', 0.5, 0.125, 0.375, 0.5, 2.5, 1d-200, 0.1, 1d5
  print '(ru,f5.1,rd,f5.1,rz,f5.1,rc,f5.1,rn,f5.1,dc,f5.1)', 0.21, -0.21, 0.29, 0.25, 0.25, 1.5
  print 10, ((grid(i, j), j = 1, 2), i = 1, 3, 2)
10 format(' grid:', 2i4)
  print '(2i3)', i, j
  write (*, '(a)', advance='no') 'abc'
  write (*, '(i3,1x)', advance='no') 7
  write (*, '(a,$)') 'd'
  write (*, '(t3,a)') 'e'
  write (*, '(a,t1,a)', advance='no') 'xxxxxx', 'ab'
  write (*, '(a,1x,l1)') 'c', .true.
  write (*, *, decimal='comma', delim='quote', sign='plus') 1.5, (1.0, 2.0), 'a"b', 'c', 3
  lines = 'old'
  write (lines, '(i3)') 1, 2
  print '("[",a,"]")', lines
  write (lines(3:1:-2), '(a)') 'p', 'q'
  write (lines(2)(5:8), '(i0)') 42
  print '("[",a,"]")', lines
  form = '(' // itoa(2) // 'i' // itoa(3) // ')'
  write (*, form) 1, 2, 3
  print '(a,1x,a)', itoa(-12), 'n' // itoa(len(form))
  write (text, '(a)', iostat=status, iomsg=message) 'more than twelve'
  print *, status, trim(message)
  write (text, '(i2)', iostat=status) 1, 2
  print *, status
  write (text, '(i2)', iostat=status) 1.0
  print *, status
  form = '(i2'
  write (text, form, iostat=status) 1
  print *, status
contains
  function itoa(n) result(digits)
    integer, intent(in) :: n
    character(:), allocatable :: digits
    character(12) :: buffer
    write (buffer, '(i0)') n
    digits = trim(buffer)
  end function
end program
