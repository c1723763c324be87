! A `simd` loop's index is private to each thread of the team around it (OpenMP 5.2, 5.1.1),
! unless the program goes on to read it.
! Expected output: the standard, and gfortran 12.
program simd_index
  implicit none
  integer, parameter :: n = 2000
  integer :: i, j, after(n), k, total
  real :: row(n)
  !$omp parallel do num_threads(4) private(row)
  do j = 1, n
    !$omp simd
    do i = 1, j
      row(i) = sqrt(real(i))
    end do
    after(j) = i + int(row(1)) - 1
  end do
  print '(l1)', all(after == [(j + 1, j = 1, n)])
  i = 0
  !$omp parallel
  !$omp single
  !$omp simd
  do i = 1, 10
    row(i) = 0
  end do
  !$omp end single
  !$omp end parallel
  print '(i0)', i
  total = 0
  !$omp parallel num_threads(2) shared(k)
  !$omp single
  !$omp simd lastprivate(k)
  do k = 1, 10
    row(k) = 0
  end do
  !$omp end single
  !$omp atomic
  total = total + k
  !$omp end parallel
  print '(i0)', total
end program
