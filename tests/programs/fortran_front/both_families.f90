! Code that carries both families of directives need not nest them properly.
program both_families
  implicit none
  real :: a(4), b(4)
  integer :: i
  a = 1
  !$acc data copyin(a) copyout(b)
  !$omp target data map(to: a) map(from: b)
  !$acc parallel loop
  !$omp target teams distribute parallel do
  do i = 1, 4
    b(i) = a(i) + i
  end do
  !$acc end parallel loop
  !$omp end target teams distribute parallel do
  !$acc kernels
  !$omp target
  b = 2*b
  !$acc end kernels
  ! a comment
  !$omp end target
  !$acc end data
  !$omp end target data
  print *, b
end
