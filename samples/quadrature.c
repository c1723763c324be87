/* The volume under a Gaussian bell over the unit square, by the midpoint rule, with OpenMP.
   Argument: points along a side. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 2000;
    double h = 1.0 / n, total = 0;

#pragma omp target teams distribute parallel for collapse(2) reduction(+:total) map(tofrom:total)
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            double x = (i + 0.5) * h, y = (j + 0.5) * h;
            total += exp(-x * x - y * y);
        }
    }

    printf("volume = %.9f\n", total * h * h);
    return 0;
}
