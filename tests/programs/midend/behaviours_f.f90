! Private copies, region control flow, empty constructs, target privatizers and loop shapes.
module behaviours
  implicit none
  integer, parameter :: n = 24
contains
  integer function first_factor(number)
    !$acc routine seq
    integer, value :: number
    integer :: d
    first_factor = -1
    if (number < 2) return
    do d = 2, number - 1
      first_factor = d
      if (mod(number, d) == 0) return
    end do
    first_factor = number
  end function

  integer function weighted(a)
    integer, intent(in) :: a(n)
    integer :: i
    weighted = 0
    do i = 1, n
      weighted = weighted + i * a(i)
    end do
  end function

  subroutine recipes()
    integer :: a(n), table(0:2), scratch(2), scale, seed, total, i
    table = [5, 7, 11]
    scale = 3
    seed = 100
    total = 1000
    !$acc parallel loop firstprivate(table) private(scratch) reduction(+:total) copyout(a)
    do i = 1, n
      scratch(1) = table(mod(i, 3))
      scratch(2) = scale * i
      a(i) = scratch(1) + scratch(2)
      total = total + a(i)
    end do
    !$acc serial firstprivate(seed) copy(a)
    seed = seed + 1
    a(1) = seed
    !$acc end serial
    print '(a, 3(1x, i0))', 'recipes', weighted(a), total, seed
  end subroutine

  subroutine control_flow(none)
    integer, intent(in) :: none
    integer :: a(n), carried, t, i, j
    carried = 1
    !$acc parallel loop copyout(a)
    do i = 1, n
      t = i
      do j = 1, none
        t = -1
      end do
      if (mod(i, 2) == 1) t = 2 * t
      a(i) = t
    end do
    !$acc kernels copy(a)
    do i = 1, n
      a(i) = a(i) + carried
      carried = mod(a(i), 7)
    end do
    !$acc end kernels
    print '(a, 2(1x, i0))', 'control flow', weighted(a), carried
  end subroutine

  subroutine empty_constructs()
    integer :: a(n), i
    a = 0
    !$acc data copy(a)
    !$acc parallel loop async(1)
    do i = 1, n
      a(i) = i
    end do
    !$acc parallel wait(1) async(2)
    !$acc end parallel
    !$acc parallel loop async(2) if(n > 1)
    do i = 1, n
      a(i) = a(i) * a(i)
    end do
    !$acc update device(a) if(.false.)
    !$acc serial wait
    !$acc end serial
    !$acc end data
    print '(a, 1x, i0)', 'empty constructs', weighted(a)
  end subroutine

  subroutine target_privatizers()
    integer :: own, pair(2), first, second
    own = 4
    pair = [1, 2]
    !$omp target private(own) firstprivate(pair) map(from: first)
    own = 10
    pair(1) = pair(1) + own
    first = pair(1) + pair(2)
    !$omp end target
    !$omp target private(own) firstprivate(pair) map(from: second)
    own = 20
    pair(2) = pair(2) + own
    second = pair(1) + pair(2)
    !$omp end target
    print '(a, 5(1x, i0))', 'target', first, second, own, pair
  end subroutine

  subroutine loop_shapes(step)
    integer, intent(in) :: step
    integer :: a(n), i, j
    a = 0
    !$acc parallel loop collapse(2) copy(a)
    do i = 3, 0, -1
      do j = 1, 6, step
        a(6 * i + j) = 10 * i + j
      end do
    end do
    !$acc parallel loop copy(a)
    do i = n, 1, -step - 1
      if (mod(i, 4) == 0) goto 10
      if (mod(i, 5) == 0) cycle
      a(i) = a(i) + first_factor(i)
10    a(i) = a(i) + 1
    end do
    print '(a, 1x, i0)', 'loop shapes', weighted(a)
  end subroutine
end module

program main
  use behaviours
  implicit none
  call recipes()
  call control_flow(0)
  call empty_constructs()
  call target_privatizers()
  call loop_shapes(2)
end program
