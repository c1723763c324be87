! OpenMP's copies of dummies, allocatables and automatic arrays, which C cannot name in a clause.
module work
  implicit none
contains
  subroutine sweep(n, a, total, last, hist, start)
    integer :: n, last, hist(0:2), i
    real(8) :: a(:), total, start(n), tmp(n)
    !$omp parallel private(tmp)
    !$omp do reduction(+:total, hist) lastprivate(last) firstprivate(start)
    do i = 1, size(a)
      tmp = start + a(i)
      last = i*2
      if (mod(i, 2) == 0) cycle
      total = total + sum(tmp)
      hist(mod(i, 3)) = hist(mod(i, 3)) + 1
    end do
    !$omp end parallel
  end subroutine
  subroutine on_device(a, total, shift)
    real(8) :: a(:), total, shift
    integer :: i
    !$omp target teams distribute parallel do simd reduction(+:total) map(tofrom: total)
    do i = 1, size(a)
      a(i) = a(i) + shift
      total = total + a(i)
    end do
  end subroutine
end module

program copies
  use work
  implicit none
  real(8) :: a(40), total, row(3)
  real(8), allocatable :: w(:), sums(:)
  integer :: last, hist(3), i, out(4)

  a = [(i, i = 1, 40)]
  total = 1; hist = 5
  call sweep(3, a, total, last, hist, [1d0, 2d0, 3d0])
  print '(f8.1,4i4)', total, last, hist
  call on_device(a(1:40:3), total, 0.5d0)
  print '(2f8.1)', total, sum(a)

  allocate (w(2:4), sums(2))
  sums = 1
  !$omp parallel do lastprivate(w, row) reduction(+:sums)
  do i = 1, 17
    w(:) = i
    row = -i
    sums = sums + [1, i]
  end do
  print '(8f7.1)', w, row, sums

  !$omp parallel
  !$omp single
  do i = 1, 4
    w = i
    row = 10*i
    !$omp task firstprivate(w, row, i)
    out(i) = int(sum(w) + sum(row))
    !$omp end task
  end do
  !$omp end single
  !$omp end parallel
  print '(4i5)', out
end program
