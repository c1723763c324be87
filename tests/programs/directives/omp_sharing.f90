! Fortran's data sharing: DO variables, defaults, dummies in tasks, threadprivate data, locks.
module state
  implicit none
  integer :: table(3)
  real, allocatable :: scratch(:)
  !$omp threadprivate(table, scratch)
  type span
    integer :: low = huge(1), high = -huge(1)
  end type
  !$omp declare reduction(widen : span : omp_out = joined(omp_out, omp_in))
contains
  pure type(span) function joined(a, b)
    type(span), intent(in) :: a, b
    joined = span(min(a%low, b%low), max(a%high, b%high))
  end function

  ! An orphaned task takes copies of its dummies, arrays too.
  subroutine later(n, weights, answer)
    integer :: n, weights(n), answer
    !$omp task shared(answer)
    answer = n + sum(weights)
    n = 0
    weights = 0
    !$omp end task
    !$omp taskwait
  end subroutine

  ! A host's variable and an associate name stay shared.
  integer function borrowed()
    integer :: count, pair(2)
    count = 0
    pair = 0
    call bump
    associate (part => pair(2:))
      !$omp parallel default(none) num_threads(1)
      !$omp task
      part = 20
      !$omp end task
      !$omp end parallel
    end associate
    borrowed = count + sum(pair)
  contains
    subroutine bump
      !$omp task
      count = count + 1
      !$omp end task
      !$omp taskwait
    end subroutine
  end function

  subroutine broadcast(row)
    integer :: row(:)
    !$omp single
    row = 4
    !$omp end single copyprivate(row)
  end subroutine
end module

program sharing
  use omp_lib
  use state
  implicit none
  integer :: i, j, n, total, weights(3), answer, row(5), grid(30, 30), mine, offset, spare, depth
  integer(omp_lock_kind) :: lock
  integer(omp_nest_lock_kind) :: nested
  logical :: every
  type(span) :: range
  common /thread/ spare, offset
  !$omp threadprivate(/thread/)

  table = [1, 2, 3]
  allocate (scratch(0:4))
  scratch = 2
  offset = 100
  total = 0
  call omp_init_lock(lock)
  !$omp parallel num_threads(3) copyin(table, scratch, /thread/) private(row, mine)
  table(1) = table(1) + omp_get_thread_num()
  call broadcast(row)
  !$omp barrier
  mine = sum(table) + int(sum(scratch)) + lbound(scratch, 1) + offset + sum(row)
  call omp_set_lock(lock)
  total = total + mine
  call omp_unset_lock(lock)
  !$omp do
  do j = 1, 30
    do i = 1, 30
      grid(i, j) = i - j
    end do
  end do
  !$omp workshare
  grid = 2*grid
  n = maxval(grid)
  !$omp end workshare
  !$omp end parallel
  call omp_destroy_lock(lock)
  print '(3i6)', total, n, sum(abs(grid))

  n = 3
  weights = [1, 2, 3]
  !$omp parallel sections
  !$omp section
  call later(n, weights, answer)
  !$omp section
  call omp_init_nest_lock(nested)
  call omp_set_nest_lock(nested)
  depth = omp_test_nest_lock(nested)
  call omp_unset_nest_lock(nested)
  call omp_unset_nest_lock(nested)
  call omp_destroy_nest_lock(nested)
  !$omp end parallel sections
  print '(4i6)', answer, n, sum(weights), depth

  !$omp task shared(weights)
  weights = 2*weights
  !$omp end task
  !$omp taskwait
  if (weights(3) /= 6) error stop
  if (borrowed() /= 21) error stop

  range = span(0, 0)
  !$omp parallel num_threads(1) private(range)
  print '(2i12)', range
  !$omp end parallel
  range = span()

  mine = 5
  every = .true.
  !$omp parallel do default(firstprivate) shared(grid) reduction(widen: range) reduction(.and.: every)
  do j = 1, 30
    every = every .and. mine >= 5
    mine = mine + 1
    range = joined(range, span(minval(grid(:, j)), maxval(grid(:, j))))
  end do
  print '(3i6,l2)', mine, range, every

  total = 0
  !$omp parallel do default(private) shared(total, n, every, weights)
  do i = 1, 100
    !$omp atomic
    n = max(n, i, count(weights > 0))
    !$omp atomic
    every = every .neqv. i > 1
    !$omp atomic capture
    total = total + i
    mine = total
    !$omp end atomic
    if (mine < i) error stop
  end do
  print '(2i6,l2)', total, n, every
end program
