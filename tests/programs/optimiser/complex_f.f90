! Complex sums, moduli and exponentials in parallel loops; and an atomic sum of several terms.
program waves
  implicit none
  integer, parameter :: n = 333, m = 50
  complex(8) :: x(n), y(m), s, total
  real(8) :: bins(0:2)
  integer :: j, k

  x = [(cmplx(mod(j, 7) - 3, mod(j * j, 5), 8), j = 1, n)]
  !$acc parallel loop private(s)
  do k = 1, m
    s = (1, -2)
    !$acc loop reduction(+:s)
    do j = 1, n
      s = s + x(j) * exp(cmplx(0, -0.01d0 * j * k, 8))
    end do
    y(k) = s
  end do
  total = (5, 5)
  !$acc parallel loop collapse(2) reduction(+:total)
  do k = 1, m
    do j = 1, n
      if (mod(j, 3) > 0) total = total + abs(y(k) + x(j)) * exp(x(j) / 4)
    end do
  end do
  s = 0
  bins = 1
  !$acc parallel loop reduction(+:s)
  do j = 1, 60000
    s = s - x(mod(j, n) + 1)
    !$acc atomic
    bins(mod(j, 3)) = bins(mod(j, 3)) + j - x(mod(j, n) + 1)%re
  end do
  print '(2f14.4)', y(1), y(m), total / 1000, s
  print '(3f14.1)', bins
end program
