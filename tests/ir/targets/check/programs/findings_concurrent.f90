! Each FINDING names the kind and the element that is reported at its line, and nothing else is.
program concurrent
  implicit none
  integer, parameter :: n = 16
  integer :: a(0:n) = 0, b(n, 0:n) = 0, t(2 * n), i, j, s, last, x
  integer, allocatable :: work(:)
  character(:), allocatable :: text
  s = 0
  do concurrent (i = 1:n)
    a(i) = a(i - 1) + 1 ! FINDING race a(1)
  end do
  do concurrent (i = 1:n)
    s = s + i ! FINDING race s
  end do
  do concurrent (i = 1:n, j = 1:n, a(i) > 0)
    b(i, j - 1) = b(i, j) ! FINDING race b(1, 1)
  end do
  do concurrent (i = 1:n) shared(last)
    last = i ! FINDING race last
  end do
  ! Iterations may share what each defines before it reads (Fortran 2018, 11.1.7.5).
  do concurrent (i = 1:n, j = 1:n) reduce(+: s)
    t(i + j) = i
    x = t(i + j)
    s = s + x
  end do
  do concurrent (i = 1:n, j = 1:n) reduce(+: s)
    s = s + b(i, j)
  end do
  do concurrent (i = 1:n)
    allocate (work(i), source=i)
    text = repeat('x', i)
    a(i) = sum(work) + len(text)
    deallocate (work, text)
  end do
  !$omp parallel do
  do j = 1, n
    do concurrent (i = 1:n) reduce(+: last)
      last = last + 1 ! FINDING race last
    end do
  end do
  call on_device
  call lanes
  print '(a)', 'ran on'
contains
  subroutine on_device
    !$acc parallel loop reduction(+: s)
    do concurrent (i = 1:n, j = 1:n)
      s = s + b(i, j)
    end do
    !$acc parallel loop
    do concurrent (j = 1:n, i = 2:n)
      b(i, j) = b(i - 1, j) ! FINDING race b(2, 1)
    end do
    !$acc serial copy(s)
    do concurrent (i = 1:n, j = 1:n) reduce(+: s)
      t(i + j) = i
      s = s + t(i + j)
    end do
    do concurrent (i = 1:n)
      t(1) = i
      a(i - 1) = a(i) + t(1) ! FINDING race a(1)
    end do
    !$acc end serial
  end subroutine

  ! A `simd` loop's index is private to the team's threads, and its scratch scalars to the lanes.
  subroutine lanes
    integer :: i, j, scratch, total
    external :: omp_init_lock, omp_set_lock, omp_unset_lock
    integer(8) :: lock
    call omp_init_lock(lock)
    total = 0
    !$omp parallel do private(scratch) firstprivate(total)
    do j = 1, n
      !$omp simd
      do i = 1, j
        scratch = i + j
        if (i > 2) b(i, j) = scratch
        total = total + i ! FINDING race total
      end do
      a(j) = i
      call omp_set_lock(lock)
      s = s + 1
      call omp_unset_lock(lock)
    end do
  end subroutine
end program
