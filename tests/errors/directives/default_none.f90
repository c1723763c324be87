subroutine scale(a, factor, shift)
  real :: a(9)
  !$omp parallel do default(none) shared(a)
  do i = 1, 9
    a(i) = a(i) * factor  ! ERROR: 'factor' needs
    a(i) = a(i) + shift  ! ERROR: 'shift' needs
  end do
end subroutine
