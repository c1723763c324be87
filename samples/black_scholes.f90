! Prices a book of European call options by the Black-Scholes formula, at a range of volatilities.
! Arguments: options, volatilities.
module pricing
  implicit none
  integer, parameter :: dp = kind(1.0d0)
  real(dp), parameter :: interest = 0.02_dp

contains

  pure real(dp) function normal(x)
    !$acc routine seq
    real(dp), intent(in) :: x

    normal = 0.5_dp * erfc(-x / sqrt(2.0_dp))
  end function

  pure real(dp) function call_price(spot, strike, years, volatility)
    !$acc routine seq
    real(dp), intent(in) :: spot, strike, years, volatility
    real(dp) :: width, d1

    width = volatility * sqrt(years)
    d1 = (log(spot / strike) + (interest + volatility**2 / 2) * years) / width
    call_price = spot * normal(d1) - strike * exp(-interest * years) * normal(d1 - width)
  end function
end module

program black_scholes
  use pricing
  implicit none
  real(dp), allocatable :: spot(:), strike(:), years(:), price(:)
  real(dp) :: volatility
  integer :: n, scenarios, scenario, i
  character(32) :: text

  n = 100000
  scenarios = 20
  call get_command_argument(1, text)
  if (text /= '') read (text, *) n
  call get_command_argument(2, text)
  if (text /= '') read (text, *) scenarios

  allocate (spot(n), strike(n), years(n), price(n))
  do i = 1, n
    spot(i) = 80 + mod(i, 41)
    strike(i) = 90 + mod(i, 23)
    years(i) = 0.25_dp * (1 + mod(i, 12))
  end do
  price = 0

  !$acc data copyin(spot, strike, years) copy(price)
  do scenario = 1, scenarios
    volatility = 0.1_dp + 0.4_dp * scenario / scenarios
    !$acc parallel loop
    do i = 1, n
      price(i) = price(i) + call_price(spot(i), strike(i), years(i), volatility) / scenarios
    end do
  end do
  !$acc end data

  print '(a, es16.9)', 'dearest option = ', maxval(price)
  print '(a, es16.9)', 'mean price = ', sum(price) / n
end program
