! A scalar of the host procedure leaves a parallel nest with the value of its last iteration.
program last_of_a_nest
  implicit none
  integer :: i, j, l, n
  real :: a(300, 300), t

  n = 300
  a = 0
  call fill
  print '(i0, 2f10.1)', l, t, sum(a)
  n = 0
  call fill
  print '(i0, f10.1)', l, t

contains

  subroutine fill
    !$acc kernels
    !$acc loop independent
    do j = 1, 300
      !$acc loop independent
      do i = 1, n
        t = i + j
        do l = 1, (301 - j) / 100
          a(i, j) = a(i, j) + l
        end do
      end do
    end do
    !$acc end kernels
  end subroutine
end program
