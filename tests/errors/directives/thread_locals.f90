module work
  real :: scratch(9), step
  real, allocatable :: own(:)
  !$omp threadprivate(scratch, step, own)
contains
  subroutine fine
    !$acc parallel loop private(scratch)
    do i = 1, 9
      scratch = step
      own(i) = scratch(i)
    end do
  end subroutine
  subroutine shares
    !$acc parallel loop  ! ERROR: 'scratch' belongs to one host thread
    do i = 1, 9
      scratch(i) = i
    end do
  end subroutine
end module
