! Reductions into a scalar pointer's target, an optional scalar and an array of unknown size.
program main
  real, target :: total
  real, pointer :: p
  real :: grid(3, 2)
  p => total
  total = 1
  grid = 0
  !$omp parallel do reduction(+: p)
  do i = 1, 10
    p = p + i
  end do
  !$acc parallel loop reduction(+: p)
  do i = 1, 10
    p = p + 2 * i
  end do
  call tally(grid)
  call add(total)
  print *, total, grid
contains
  subroutine add(s)
    real, optional :: s
    !$acc parallel loop reduction(+: s)
    do k = 1, 100
      s = s + k
    end do
  end subroutine

  subroutine tally(v)
    real :: v(:, :)
    !$acc kernels loop reduction(+: v)
    do k = 1, 7
      v(mod(k, 3) + 1, 1) = v(mod(k, 3) + 1, 1) + 1
    end do
  end subroutine
end program
