real function scaled(x)
  !$omp declare simd(scaled) uniform(y) ! ERROR: 'y' is not an argument
  real :: x, y
  scaled = x
end function
