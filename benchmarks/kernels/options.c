/* Transcendental maths: option prices, through a routine with an early return. */
#include "common.h"

#pragma acc routine seq
static double call_price(double spot, double strike, double years, double volatility)
{
    if (years < 0.01)
        return spot > strike ? spot - strike : 0;
    double width = volatility * sqrt(years);
    double d = (log(spot / strike) + (0.02 + 0.5 * volatility * volatility) * years) / width;
    return 0.5 * (spot * erfc(-d * M_SQRT1_2) -
                  strike * exp(-0.02 * years) * erfc((width - d) * M_SQRT1_2));
}

static void price_all(int n, const double *spot, const double *years, double volatility,
                      double *price)
{
#pragma acc parallel loop present(spot[0:n], years[0:n], price[0:n])
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        price[i] += call_price(80 + 40 * spot[i], 100, 3 * years[i], volatility);
}

int main(int argc, char **argv)
{
    int n = argument(argc, argv, 1), repeats = argument(argc, argv, 2);
    double *spot = noise(n, 1), *years = noise(n, 2), *price = noise(n, 3);
#pragma acc data copyin(spot[0:n], years[0:n]) copy(price[0:n])
    for (int r = 0; r < repeats; r++)
        price_all(n, spot, years, 0.1 + 0.4 * r / repeats, price);
    report("price", price, n);
}
