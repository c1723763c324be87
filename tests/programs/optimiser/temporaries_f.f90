! Temporaries that may shrink to a row or a scalar, and three that must stay whole.
program temporaries
  implicit none
  integer, parameter :: n = 150, m = 120
  real(8) :: u(0:n + 1, 0:m + 1)
  integer :: i, j

  u = reshape([((mod(i * i + 3 * j, 17), i = 0, n + 1), j = 0, m + 1)], shape(u))
  call smooth(n, m, u)
  call squares(size(u), u)
  call remembering(n, m, u)
  print '(f0.3)', sum(u * spread([(i, i = 0, n + 1)], 2, m + 2))

contains

  subroutine smooth(n, m, u)
    integer :: n, m, i, j, step
    real(8) :: u(0:n + 1, 0:m + 1), flux(0:n, m)

    do step = 1, 3
      !$acc parallel loop collapse(2)
      do j = 1, m
        do i = 0, n
          flux(i, j) = u(i + 1, j) - u(i, j)
        end do
      end do
      !$acc parallel loop collapse(2)
      do j = 1, m
        do i = 1, n
          u(i, j) = u(i, j) + (flux(i, j) - flux(i - 1, j)) / 4
        end do
      end do
    end do
  end subroutine

  subroutine squares(n, u)
    integer :: n, i
    real(8) :: u(n)
    real(8), allocatable :: square(:), shown(:)

    allocate (square(n), shown(n))
    !$acc parallel loop
    do i = 1, n
      square(i) = u(i)**2
      shown(i) = u(i) + 1
    end do
    !$acc parallel loop
    do i = 1, n
      u(i) = square(i) - shown(i)
    end do
    print '(f0.3)', shown(n / 2)
  end subroutine

  subroutine remembering(n, m, u)
    integer :: n, m, i, j, step
    real(8) :: u(0:n + 1, 0:m + 1), edged(0:n, m), rare(n, m)

    edged = 5
    rare = 7
    do step = 1, 2
      !$acc parallel loop collapse(2)
      do j = 1, m
        do i = 1, n
          edged(i, j) = u(i, j)
          if (u(i, j) > 30) rare(i, j) = step
        end do
      end do
      !$acc parallel loop collapse(2)
      do j = 1, m
        do i = 1, n
          u(i, j) = edged(i - 1, j) / 2 + rare(i, j)
        end do
      end do
    end do
  end subroutine
end program
