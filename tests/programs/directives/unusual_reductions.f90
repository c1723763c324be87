! Reductions into a scalar pointer's target, an optional scalar and arrays' parts.
program main
  real, target :: total
  real, pointer :: p
  real :: grid(3, 2), line(6) = 0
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
  call in_lanes(grid(3:1:-1, :), line)
  call through_pointers(line)
  print *, total, grid, line
contains
  subroutine through_pointers(w)
    real, target :: w(6)
    real, pointer :: q(:), scratch(:)
    q => w(2::2)
    allocate (scratch(0:2), source=4.0)
    !$acc parallel firstprivate(scratch(0:2))
    !$acc loop gang reduction(+: q)
    do k = 1, 20
      scratch(1) = k
      q(3) = q(3) + scratch(0) * scratch(1)
    end do
    !$acc end parallel
    !$acc parallel loop private(scratch(:)) reduction(+: q)
    do k = 1, 20
      scratch = k
      q(1) = q(1) + sum(scratch)
    end do
    !$acc kernels loop reduction(+: q)
    do k = 1, 20
      q(1) = q(1) + k
    end do
    !$omp parallel do reduction(+: q)
    do k = 1, 20
      q(2) = q(2) + k
    end do
    !$acc parallel loop copy(q(1:2))
    do k = 1, 2
      q(k) = q(k) + k
    end do
    deallocate (scratch)
  end subroutine

  subroutine in_lanes(v, w)
    real :: v(:, :), w(6)
    !$omp parallel do simd reduction(+: v) private(t) lastprivate(last)
    do k = 1, 20
      t = k
      v(2, 2) = v(2, 2) + t
      last = k
    end do
    !$omp simd reduction(+: w(3:5))
    do k = 1, last
      w(4) = w(4) + k
    end do
    !$omp target teams distribute parallel do simd reduction(+: w(2:3)) private(t)
    do k = 1, 900000
      t = mod(k, 2)
      w(3) = w(3) + t
    end do
    !$omp parallel
    !$omp single
    !$omp taskloop reduction(+: v)
    do k = 1, 20
      v(1, 1) = v(1, 1) + k
    end do
    !$omp end single
    !$omp end parallel
    !$omp target teams distribute reduction(+: v(:, 2:2))
    do k = 1, 9
      v(1, 2) = v(1, 2) + k
    end do
    !$omp parallel do simd reduction(+: v(2:3, 1), w(5:6))
    do k = 1, 900000
      v(3, 1) = v(3, 1) + 1
      w(5) = w(5) + 1
    end do
  end subroutine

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
