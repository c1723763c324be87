real a(8)
!$acc parallel do ! ERROR: did you mean 'loop'?
do i = 1, 8
end do
!$acc enter data map(to: a) ! ERROR: it belongs to OpenMP
end
