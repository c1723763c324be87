! Nests under conditions join their neighbours, one of which has a clamped subscript.
module sweeps
contains
  subroutine sweep(n, m, first, again, u, p, f)
    integer :: n, m, i, j
    logical :: first, again
    real(8) :: u(n, -1:m + 2), p(n, -1:m + 2), f(n, m + 2)

    !$acc kernels
    if (first) then
      !$acc loop independent collapse(2)
      do j = -1, m + 2
        do i = 1, n
          p(i, j) = u(i, j) + 1
        end do
      end do
    else if (again) then
      !$acc loop independent collapse(2)
      do j = 0, m + 1
        do i = 1, n
          p(i, j) = p(i, j) / 2
        end do
      end do
    end if
    !$acc loop independent collapse(2)
    do j = 1, m + 2
      do i = 1, n
        f(i, j) = p(i, j - 1) - u(i, min(j + 1, m + 2)) + u(i, j - 2)
      end do
    end do
    !$acc loop independent collapse(2)
    do j = 1, m
      do i = 1, n
        u(i, j) = (f(i, j) - f(i, j + 1)) / 2
      end do
    end do
    !$acc end kernels
  end subroutine
end module

program guarded
  use sweeps
  integer, parameter :: n = 90, m = 101
  real(8) :: u(n, -1:m + 2), p(n, -1:m + 2), f(n, m + 2)

  u = reshape([(mod(i * (i / 7), 19), i = 1, size(u))], shape(u))
  do k = 0, 3
    call sweep(n, m, mod(k, 3) == 0, k == 1, u, p, f)
    print '(f0.4)', sum(u * u) + sum(p)
  end do
end program
