! Kernels on strided and contiguous arrays: upwind choices, guarded reads, transposes, scatters.
program columns
  implicit none
  integer, parameter :: n = 300, m = 40
  integer, target :: a(2 * n, m), b(2 * n, m)
  integer :: level(m), turned(m, 2 * n), bins(0:30), i, k
  integer, pointer :: p(:), q(:)

  a = reshape([(mod(i * i, 23) - 11, i = 1, size(a))], shape(a))
  b = 1
  level = [(3 * k, k = 1, m)]
  call upwind(a(:n, :), b(:n, :), level)
  call upwind(a(2 * n:1:-2, :), b(2::2, :), level)
  print '(i0, 1x, i0)', sum(b), sum(b(::7, ::3))

  bins = 0
  !$acc parallel loop collapse(2) copyin(b) copyout(turned)
  do i = 1, 2 * n
    do k = 1, m
      turned(k, i) = b(i, k)
    end do
  end do
  !$acc parallel loop collapse(2) copyin(turned) copy(bins)
  do i = 1, 2 * n
    do k = 1, m
      !$acc atomic
      bins(modulo(turned(k, i), 31)) = bins(modulo(turned(k, i), 31)) + k
    end do
  end do
  print '(8(i0, 1x))', bins(::4)

  !$acc data copy(a)
  do k = 0, 2
    p => a(1 + k:n + k, 1)
    q => a(2:n + 1, 1 + k / 2)
    !$acc kernels
    do i = 1, n
      p(i) = mod(q(i) + i, 100)
    end do
    !$acc end kernels
  end do
  !$acc end data
  print '(i0)', sum(a(:, 1) * [(i, i = 1, 2 * n)])

contains

  subroutine upwind(wind, out, level)
    integer, intent(in) :: wind(:, :), level(:)
    integer, intent(inout) :: out(:, :)
    integer :: i, k, donor, near(2)

    !$acc parallel loop collapse(2) private(near)
    do k = 1, size(out, 2)
      do i = 2, size(out, 1)
        if (wind(i, k) > 0) then
          donor = i - 1
        else
          donor = i
        end if
        near(1) = wind(donor, k)
        near(2) = wind(min(i + 1, size(out, 1)), k)
        if (k == 1 .or. k == size(out, 2)) near(2) = 0
        if (near(1) + 12 * k > 24) near(1) = near(1) + level(k - 1)
        out(i, k) = out(i, k) + near(1) - 2 * near(2)
      end do
    end do
  end subroutine
end program
