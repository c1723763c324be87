! In target regions: pointers, optional dummies, device addresses, simd indices, complex atomics.
program pointers
  implicit none
  real(8), target :: field(10), level
  real(8), pointer :: window(:), scalar
  integer, allocatable :: counter
  real(8) :: other(10)
  complex(8) :: wave
  integer :: i, j, k
  field = 2
  level = 1
  other = 3
  counter = 5
  window => field(3:8)
  scalar => level
  !$omp target map(window, scalar, counter)
  window(2) = 7
  scalar = scalar + 1
  counter = counter + 1
  !$omp end target

  nullify (window)
  !$omp target
  window => field(5:)
  window(1) = 9
  nullify (window)
  !$omp end target

  call add(field)
  call add(field, other)
  !$omp target data map(other)
  !$omp target data use_device_addr(other)
  call poke(other)
  !$omp end target data
  !$omp end target data
  print '(4f6.1,i3)', field(4:5), level, other(1), counter

  wave = 0
  !$omp target map(from: i) map(wave)
  !$omp teams distribute parallel do simd
  do i = 1, 10, 4
    !$omp atomic
    wave = wave - cmplx(i, 1, 8)
  end do
  !$omp end target
  !$omp parallel default(none) shared(j, wave, field)
  !$omp do simd
  do j = 10, 1, -3
    field(j) = 0
  end do
  !$omp single
  !$omp simd
  do k = 1, 2
    field(k) = 1
  end do
  !$omp atomic
  wave = wave*(0, 1)
  !$omp end single
  !$omp end parallel
  print '(2i3,2f6.1)', i, j, wave
contains
  subroutine add(x, y)
    real(8) :: x(:)
    real(8), optional :: y(:)
    integer :: i
    !$omp target teams distribute parallel do map(tofrom: x) map(to: y)
    do i = 1, size(x)
      if (present(y)) x(i) = x(i) + y(i)
    end do
  end subroutine

  subroutine poke(device)
    real(8) :: device(*)
    !$omp target is_device_ptr(device)
    device(1) = 42
    !$omp end target
  end subroutine
end program
