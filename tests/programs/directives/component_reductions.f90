! A reduction on a component, with the runtime's include file.
program component_reductions
  implicit none
  include 'openacc_lib.h'
  type :: tally
    real(8) :: total = 1
    integer :: factor = 2
    integer, allocatable :: bins(:)
  end type
  type(tally) :: t, many(2)
  integer :: i

  t%bins = [0, 0]
  !$acc parallel loop reduction(+:t%total, many(2)%factor, t%bins)
  do i = 1, 20000
    t%total = t%total + i * t%factor
    many(2)%factor = many(2)%factor + 1
    t%bins(mod(i, 2) + 1) = t%bins(mod(i, 2) + 1) + 1
  end do
  print '(f0.0,4i6,l2)', t%total, many%factor, t%bins, acc_on_device(acc_device_host)
end program
