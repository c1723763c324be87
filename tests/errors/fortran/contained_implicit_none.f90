module m
  implicit none
contains
  subroutine s
    slip = 1 ! ERROR: 'slip' is not declared
  end subroutine
end module
