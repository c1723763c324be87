program main
  use series
  use iso_c_binding, only: c_int
  implicit none
  interface
    integer(c_int) function triangle() bind(c)
      import :: c_int
    end function
  end interface

  print '(f0.1, 1x, i0)', sum_of_squares(), triangle()
end program
