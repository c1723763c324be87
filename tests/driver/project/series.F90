#include "settings.h"
module series
  use kinds
  implicit none
contains
  real(dp) function sum_of_squares()
    integer :: i
    real(dp) :: total

    total = 0
    !$acc parallel loop reduction(+:total)
    do i = 1, TERMS
      total = total + real(i, dp)**2
    end do
    sum_of_squares = total
  end function
end module
