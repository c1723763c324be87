character(:), allocatable :: label
!$acc parallel loop reduction(+:label) ! ERROR: does not apply
do i = 1, 2
end do
end
