! Routines that parallel loops call: early returns, sections, optional and output arguments.
module routines
  implicit none
  integer, parameter :: primes(5) = [2, 3, 5, 7, 11]

contains

  integer function first_factor(n)
    !$acc routine seq
    integer, intent(in) :: n
    integer :: k

    do k = 1, size(primes)
      first_factor = primes(k)
      if (mod(n, primes(k)) == 0) return
    end do
    first_factor = 1
  end function

  subroutine split(n, half, rest, shift)
    !$acc routine seq
    integer, intent(in) :: n
    integer, intent(out) :: half, rest
    integer, intent(in), optional :: shift

    half = n / 2
    rest = n - half
    if (.not. present(shift)) return
    if (shift > 3) return
    rest = rest + shift
  end subroutine

  subroutine running_sum(line, start)
    !$acc routine seq
    integer, intent(inout) :: line(0:)
    integer, value :: start
    integer :: k

    do k = 0, ubound(line, 1)
      start = start + line(k)
      line(k) = start
    end do
  end subroutine

  subroutine smooth(table, levels)
    integer, intent(in) :: levels
    integer, intent(inout) :: table(:, :)
    integer :: i, line(levels)

    !$acc parallel loop private(line) copy(table)
    do i = 1, size(table, 1)
      line = table(i, :)
      call running_sum(line, i)
      table(i, :) = mod(line(levels:1:-1), 100)
    end do
  end subroutine
end module

program inlining
  use routines
  implicit none
  integer, parameter :: n = 700
  integer :: table(n, 20), i, k, half, rest

  table = reshape([(mod(i * 7, 19), i = 1, size(table))], shape(table))
  !$acc parallel loop private(half, rest) copy(table)
  do i = 1, n
    call split(i, half, rest)
    call split(half + rest, half, k, first_factor(i))
    call running_sum(table(i, :), half - k)
    table(i, 1) = table(i, 20) + rest
  end do
  call smooth(table, 20)
  print '(i0, 1x, i0)', sum(table), sum(table(::3, ::7))
end program
