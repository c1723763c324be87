! Transcendental maths: a structure factor, with a vector reduction for each wave.
program spectrum
  implicit none
  integer, parameter :: waves = 200
  real(8), allocatable :: atoms(:, :)
  real(8) :: power(waves)
  integer :: n, repeat

  n = argument(1)
  allocate (atoms(n, 3))
  call noise(atoms, size(atoms), 1)
  power = 0
  !$acc data copyin(atoms) copy(power)
  do repeat = 1, argument(2)
    call measure(n, atoms, 1 + 0.01d0 * repeat, power)
  end do
  !$acc end data
  call report("power", power, waves)

contains

  subroutine measure(n, r, scale, power)
    integer, intent(in) :: n
    real(8), intent(in) :: r(n, 3), scale
    real(8), intent(inout) :: power(waves)
    real(8) :: re, im, phase
    integer :: wave, i

    !$acc parallel loop gang present(r, power)
    !$omp parallel do private(re, im, phase)
    do wave = 1, waves
      re = 0
      im = 0
      !$acc loop vector reduction(+:re, im)
      !$omp simd reduction(+:re, im) private(phase)
      do i = 1, n
        phase = scale * (wave * r(i, 1) + mod(wave, 7) * r(i, 2) + mod(wave, 3) * r(i, 3))
        re = re + cos(phase)
        im = im + sin(phase)
      end do
      power(wave) = power(wave) + (re**2 + im**2) / n
    end do
  end subroutine

  include "common.inc"
end program
