! A queued region reads arguments that are its caller's temporaries.
program main
  real :: a(4), total(4)
  character(8) :: side = 'left'
  a = [1, 2, 3, 4]
  total = 0
  !$acc data copy(total)
  do i = 1, 3
    call add(a * i, trim(side), total)
  end do
  !$acc wait
  !$acc end data
  print *, total
contains
  subroutine add(x, side, total)
    real :: x(:), total(4)
    character(*) :: side
    !$acc parallel loop async(1) present(total)
    do k = 1, 4
      if (side == 'left') total(k) = total(k) + x(k)
    end do
  end subroutine
end program
