! Signed zeros and functions of the wide kinds, private ENTRY results, and an absent device pointer.
module wide_zeros
  real(16), parameter :: minus = -0.0_16
  real(10), parameter :: product = 0.0_10 * (-2), plus = -(-0.0_10)
contains
  subroutine use_pointer(p)
    use iso_c_binding
    type(c_ptr), optional :: p
    !$omp target data use_device_ptr(p)
    print '(l1)', present(p)
    !$omp end target data
  end subroutine
end module

function first()
  real :: first, second
entry second()
  first = 1
  !$omp parallel firstprivate(first, second) num_threads(1)
  second = 2
  print '(2f4.1)', first, second
  !$omp end parallel
  second = first + 3
end function

program corners
  use wide_zeros
  use iso_c_binding
  real :: x
  real(16) :: wide
  complex(16) :: z
  type(c_ptr) :: p = c_null_ptr
  print '(7f5.1)', minus, product, plus, sign(1.0_16, minus), minus + 0, real(minus), real(-0.0, 16)
  wide = 0.1_16
  z = cmplx(wide, 2, 16)
  print '(es42.33)', nearest(wide, -1.0), sqrt(wide), max(wide**3, spacing(wide)), abs(z**2)
  x = first()
  print '(f4.1)', x
  call use_pointer()
  call use_pointer(p)
end program
