! A component goes to the device without its record. An atomic's subscript calls a function.
program components_alone
  implicit none
  type holder
    integer :: step = 2
    real :: c(0:3, 2)
  end type
  type(holder) :: box
  integer :: i, bins(0:2)

  box%c = 1
  bins = 0
  !$acc enter data copyin(box%c)
  !$acc parallel loop
  do i = 0, 3
    box%c(i, 2) = i * box%step
    !$acc atomic update
    bins(bin_of(i + 1)) = bins(bin_of(i + 1)) + 1
  end do
  !$acc exit data copyout(box%c)
  print *, box%c, bins
contains
  pure integer function bin_of(k)
    !$acc routine seq
    integer, intent(in) :: k
    bin_of = mod(k, 3)
  end function
end program
