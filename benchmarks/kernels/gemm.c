/* Dense algebra: C = AB / n + C / 2, with the dot product innermost. */
#include "common.h"

static void gemm(int n, const double *a, const double *b, double *c)
{
#pragma acc parallel loop collapse(2) present(a[0:n * n], b[0:n * n], c[0:n * n])
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum / n + 0.5 * c[i * n + j];
        }
}

int main(int argc, char **argv)
{
    int n = argument(argc, argv, 1), repeats = argument(argc, argv, 2);
    double *a = noise(n * n, 1), *b = noise(n * n, 2), *c = noise(n * n, 3);
#pragma acc data copyin(a[0:n * n], b[0:n * n]) copy(c[0:n * n])
    for (int r = 0; r < repeats; r++)
        gemm(n, a, b, c);
    report("c", c, n * n);
}
