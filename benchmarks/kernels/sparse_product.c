/* Sparse algebra: repeated products with a matrix in compressed rows. */
#include "common.h"

static void multiply(int n, const int *start, const int *column, const double *value,
                     const double *x, double *y)
{
#pragma acc parallel loop gang default(present)
#pragma omp parallel for
    for (int row = 0; row < n; row++) {
        double sum = 0;
#pragma acc loop vector reduction(+:sum)
        for (int k = start[row]; k < start[row + 1]; k++)
            sum += value[k] * x[column[k]];
        y[row] = sum / 14;
    }
}

int main(int argc, char **argv)
{
    int n = argument(argc, argv, 1), repeats = argument(argc, argv, 2);
    int *start = malloc((n + 1) * sizeof(int)), *column = malloc(35L * n * sizeof(int)), used = 0;
    for (int row = 0; row < n; row++) {
        start[row] = used;
        for (int k = 0; k < 21 + row % 15; k++)
            column[used++] = (row + k * k) % n;
    }
    start[n] = used;
    double *value = noise(used, 1), *x = noise(n, 2), *y = noise(n, 3);
#pragma acc data copyin(start[0:n + 1], column[0:used], value[0:used]) copy(x[0:n], y[0:n])
    for (int r = 0; r < repeats; r++) {
        multiply(n, start, column, value, x, y);
        multiply(n, start, column, value, y, x);
    }
    report("x", x, n);
}
