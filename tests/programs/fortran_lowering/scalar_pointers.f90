! A scalar pointer takes its target to the device, named in a clause or not, and may be null.
program scalar_pointers
  implicit none
  type :: settings
    integer :: gain = 3, log(4) = 0
  end type
  type(settings), pointer :: s
  integer, pointer :: total, none
  logical :: seen
  integer :: i

  allocate (s, total)
  total = 0; none => null()
  !$acc parallel loop
  do i = 1, 4
    s%log(i) = i*s%gain
  end do
  !$omp target map(from: seen) map(none)
  total = sum(s%log)
  seen = associated(none)
  !$omp end target
  print *, s%log, total, seen
end program
