! A routine reaches COMMON variables with no `declare`, while some of them are on the device already.
program main
  real :: a(10), s, b(10), w(4), v(4)
  common /blk/ a, s, b
  common /other/ w, v
  a = 1; b = 2; s = 3; w = 1; v = 5
  !$acc data copy(a)
  !$acc parallel loop
  do i = 1, 10
    a(i) = a(i) + s
    call add(i)
  end do
  !$acc end data
  print *, a(1), b(10)
  !$acc parallel loop copy(a(3:5))
  do i = 3, 5
    a(i) = i
    call add(i)
  end do
  print *, b(2:6)
  !$omp target teams distribute parallel do
  do i = 1, 4
    call halves(i)
    call joined(i)
  end do
  print *, w(1), v(4)
end program

subroutine add(i)
  !$acc routine seq
  common /blk/ a(10), s, b(10)
  b(i) = a(i) + b(i) + s
end subroutine

subroutine halves(i)
  common /other/ w(4), v(4)
  w(i) = w(i) + v(i)
end subroutine

subroutine joined(i)
  common /other/ x(8)
  x(i + 4) = x(i) * 2
end subroutine
