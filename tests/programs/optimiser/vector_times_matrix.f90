! MATMUL of a long vector and a matrix, contiguous and not.
program vector_times_matrix
  implicit none
  real(8) :: a(70, 9), x(140), y(9)
  integer :: i

  a = reshape([(mod(i * i, 13), i = 1, size(a))], shape(a))
  x = [(mod(i, 5), i = 1, size(x))]
  print '(9f7.0)', matmul(x(:70), a), matmul(x(::2), a), matmul(x(3:37), a(::2, :))
  y = x(:9)
  print '(10f7.0)', matmul(y, transpose(a(:10, :))), matmul(a(:10, :), y)
end program
