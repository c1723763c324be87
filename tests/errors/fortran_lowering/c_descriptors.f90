subroutine for_c(a) bind(c)
  real :: a(:)  ! ERROR: needs a C descriptor
end subroutine

subroutine greet
  interface
    subroutine in_c(text) bind(c)
      character(*) :: text
    end subroutine
  end interface
  call in_c("hello")  ! ERROR: needs a C descriptor
end subroutine
