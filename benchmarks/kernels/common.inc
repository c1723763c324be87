! What the Fortran kernels share: their arguments, their data and their checksums.
integer function argument(position)
  integer, intent(in) :: position
  character(32) :: text

  call get_command_argument(position, text)
  if (text == '') error stop 'give a size and a number of repeats'
  read (text, *) argument
end function

! Numbers from 0 to 1 that depend only on the seed.
subroutine noise(numbers, count, seed)
  integer, intent(in) :: count, seed
  real(8), intent(out) :: numbers(count)
  integer :: i
  integer(8) :: bits

  do i = 1, count
    bits = iand((i + seed * 7919_8) * 2654435761_8, 2147483647_8)
    bits = ieor(bits, ishft(bits, -15)) * 48271_8
    numbers(i) = int(iand(ishft(bits, -7), 16777215_8)) / 16777216d0
  end do
end subroutine

subroutine report(name, numbers, count)
  character(*), intent(in) :: name
  integer, intent(in) :: count
  real(8), intent(in) :: numbers(count)
  real(8) :: total
  integer :: i

  total = 0
  do i = 1, count
    total = total + numbers(i) * (1 + iand(i, 7))
  end do
  print '(2a, es20.12)', name, ' = ', total
end subroutine
