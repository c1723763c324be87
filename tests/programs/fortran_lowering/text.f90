! Character variables, results, arrays and deferred lengths; C addresses.
module words
  use iso_c_binding
  implicit none
  character(*), parameter :: days(3) = ['mon', 'tue', 'wed'], greeting = 'hello'
  interface
    integer(c_size_t) function c_length(s) bind(c, name='strlen')
      import
      character(kind=c_char), intent(in) :: s(*)
    end function
  end interface
contains
  elemental function upper(s) result(u)
    character(*), intent(in) :: s
    character(len(s)) :: u
    integer :: i
    u = s
    do i = 1, len(s)
      if (s(i:i) >= 'a' .and. s(i:i) <= 'z') u(i:i) = achar(iachar(s(i:i)) - 32)
    end do
  end function
  function joined(parts, glue) result(s)
    character(*), intent(in) :: parts(:)
    character, intent(in), optional :: glue
    character(:), allocatable :: s
    integer :: i
    s = ''
    do i = 1, size(parts)
      s = s//trim(parts(i))
      if (present(glue) .and. i < size(parts)) s = s//glue
    end do
  end function
  subroutine regroup(pairs)
    character(2), intent(in) :: pairs(3)
    print *, pairs(3), '|', pairs(1)
  end subroutine
  subroutine scribble(s, n)
    character(4), value :: s
    integer, value :: n
    s(1:1) = '#'; n = n + 1
    print *, s, n
  end subroutine
  subroutine bracket(from, to)
    character(*), intent(in) :: from
    character(*), intent(out) :: to
    to = '<'
    to(2:) = from//'>'
  end subroutine
  subroutine split(s, parts)
    character(*), intent(in) :: s
    character(:), allocatable, intent(out) :: parts(:)
    integer :: i
    allocate (character(2) :: parts(len(s)/2))
    do i = 1, size(parts)
      parts(i) = s(2*i - 1:)
    end do
  end subroutine
end module

character(*) function stars(n)
  integer :: n
  stars = repeat('*', n)
end function

program text
  use words
  implicit none
  character(6), target :: s, list(3)
  character(:), allocatable :: d, parts(:)
  character(:), pointer :: window
  character(5), external :: stars
  integer, target :: numbers(4) = [1, 2, 3, 4]
  integer, pointer :: square(:, :)
  type(c_ptr) :: address
  integer :: i, n

  s = greeting; s(2:) = s; print *, '[', s, ']'
  s = s(3:4)//s; print *, '[', s, ']', s(4:2), len(s(4:2))
  list = days; list(:)(4:4) = '.'; list = list(3:1:-1); print *, list
  print *, upper(list), upper(greeting), joined(list, '/'), joined(days//'!')
  call regroup(days); call regroup(list(2))
  d = 'abcdef'; d = d(3:); d = d//d; print *, d, len(d)
  d(:) = 'z'; print *, '[', d, ']'
  call split('aabbcc', parts); parts = [character(3) :: parts, 'xyzw']; print *, parts, len(parts)
  parts = parts//'+'; print *, parts, len(parts)
  window => s(2:4); window = '123456'; print *, s, len(window)
  n = 1; call scribble(s, n); print *, s, n, '[', stars(3), ']'
  print *, 'a' < 'a ', 'ab' > 'a', s == 'e123el  ', list == 'tue.', [(greeting(i:i), i=5, 1, -2)]
  call bracket(trim(s(:3)), s); print *, s
  do i = 1, 3
    select case (days(i))
    case ('a':'n')
      print *, 'early'
    case ('tue', 'thu')
      print *, 'middle'
    case default
      print *, 'late'
    end select
  end do
  address = c_loc(numbers)
  call c_f_pointer(address, square, [2, 2])
  print *, square(2, :), c_associated(address), c_associated(c_null_ptr), c_length(greeting//c_null_char)
end program
