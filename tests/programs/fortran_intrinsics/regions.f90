! Intrinsics inside compute regions, where they must need nothing from the host.
program regions
  implicit none
  integer, parameter :: n = 6
  real(8) :: a(9, 9, n), traces(n), peak, total
  integer :: k, i, places(3, n), ring(n)
  character(8) :: names(n)
  logical :: positive

  a = reshape([(mod(i*i, 13) - 4, i = 1, size(a))], shape(a))
  names = ['  alpha ', 'beta    ', ' gamma  ', 'delta   ', '   eta  ', 'theta   ']
  !$acc parallel loop copyin(a) copy(names) copyout(traces, places)
  do k = 1, n
    traces(k) = sum(matmul(a(:, :, k), transpose(a(:, :, k)))) + maxval(cshift(a(1, :, k), k)) &
      + dot_product(a(:, 1, k), a(2, :, k)) + exponent(norm2(a(:, :, k))) + sum(pack(a(:, 1, k), a(:, 2, k) > 0))
    places(1:2, k) = maxloc(a(:, :, k), back=.true.)
    names(k) = adjustl(names(k))
    places(3, k) = 100*len_trim(names(k)) + 10*index(names(k), 'ta') + popcnt(ishftc(k, 2, 3))
    if (any(a(:, :, k) > 99)) then
      print *, 'too large in', k, maxval(a(:, :, k))
      error stop 'range'
    end if
  end do
  print '(6f9.1)', traces
  print '(18i4)', places
  print '(6a)', names
  !$acc kernels copyin(a, places) copyout(ring)
  peak = maxval(abs(a))
  total = sum(a, mask=a > 0)
  positive = all(a > -5)
  ring = cshift(sum(places, dim=1), 2)
  !$acc end kernels
  print *, peak, total, positive, ring
end program
