! Column physics: rain forms, falls and evaporates, level by level from the top.
program rain
  implicit none
  integer, parameter :: levels = 50
  real(8), allocatable :: cloud(:, :, :), vapour(:, :, :), ground(:, :)
  integer :: n, repeat

  n = argument(1)
  allocate (cloud(n, n, levels), vapour(n, n, levels), ground(n, n))
  call noise(cloud, size(cloud), 1)
  call noise(vapour, size(vapour), 2)
  ground = 0
  !$acc data copy(cloud, vapour, ground)
  do repeat = 1, argument(2)
    call fall(cloud, vapour, ground)
  end do
  !$acc end data
  call report("ground", ground, size(ground))

contains

  subroutine fall(cloud, vapour, ground)
    real(8), intent(inout) :: cloud(:, :, :), vapour(:, :, :), ground(:, :)
    real(8) :: flux, formed, dried
    integer :: i, j, k

    !$acc parallel loop collapse(2) default(present)
    !$omp parallel do private(flux, formed, dried)
    do j = 1, size(cloud, 2)
      do i = 1, size(cloud, 1)
        flux = 0
        do k = size(cloud, 3), 1, -1
          formed = 0
          if (cloud(i, j, k) > 0.3d0) formed = 0.02d0 * (cloud(i, j, k) - 0.3d0)**1.4d0
          dried = 0
          if (vapour(i, j, k) < 0.6d0) then
            dried = min(flux, 0.01d0 * sqrt(flux) * (0.6d0 - vapour(i, j, k)))
          end if
          flux = (flux - dried) + formed
          cloud(i, j, k) = cloud(i, j, k) - formed + 0.002d0 * vapour(i, j, k)
          vapour(i, j, k) = vapour(i, j, k) + dried
        end do
        ground(i, j) = ground(i, j) + flux
      end do
    end do
  end subroutine

  include "common.inc"
end program
