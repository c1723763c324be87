! Contained procedures take their host's IMPLICIT; interface bodies do not.
module m
  implicit real(8) (a-h), integer(2) (x)
  interface
    function external_one(a)
    end function
  end interface
contains
  function half(c)
    half = c / 2
  end function

  subroutine show
    implicit logical (b)
    a = 1 / 3d0
    b = .true.
    print *, a, b, half(a), kind(x), external_one(1.0)
    call inner
  contains
    subroutine inner
      b2 = .false.
      print *, b2, kind(d)
    end subroutine
  end subroutine
end module

function external_one(a)
  external_one = a / 3
end function

program p
  use m, only: show
  implicit integer (a-z)
  call show
  call inner
contains
  subroutine inner
    r = 2.5
    print *, r
  end subroutine
end program
