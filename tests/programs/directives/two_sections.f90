! One construct names two sections of one array.
program two_sections
  implicit none
  real, allocatable :: u(:, :)
  real :: v(4, 3)
  integer :: i

  u = reshape([(i, i = 1, 12)], [4, 3])
  v = u
  !$acc parallel loop copyin(u(:, 1), v(:, 3)) copyout(u(:, 3), v(:, 1))
  do i = 1, 4
    u(i, 3) = -u(i, 1)
    v(i, 1) = -v(i, 3)
  end do
  print '(12f5.0)', u, v

  !$acc data copyin(u(:, 2)) copy(u(:, 3))
  !$acc kernels present(u(:, 2), u(:, 3))
  u(:, 3) = u(:, 3) * u(:, 2)
  !$acc end kernels
  !$acc update self(u(1, 3), u(4, 3))
  print '(2f5.0)', u(1, 3), u(4, 3)
  !$acc end data

  !$omp target teams distribute parallel do map(to: v(:, 1)) map(from: v(:, 2))
  do i = 1, 4
    v(i, 2) = v(i, 1) + 1
  end do
  print '(12f5.0)', u, v
end program
