/* Stencil: Jacobi sweeps with a convergence norm, and a copy back. */
#include "common.h"

static double sweep(int n, double *u, double *next)
{
    double change = 0;
#pragma acc parallel loop collapse(2) reduction(max:change) present(u[0:n * n], next[0:n * n])
#pragma omp parallel for reduction(max:change)
    for (int j = 1; j < n - 1; j++)
        for (int i = 1; i < n - 1; i++) {
            next[j * n + i] = 0.25 * (u[j * n + i - 1] + u[j * n + i + 1] +
                                      u[(j - 1) * n + i] + u[(j + 1) * n + i]);
            change = fmax(change, fabs(next[j * n + i] - u[j * n + i]));
        }
#pragma acc parallel loop collapse(2) present(u[0:n * n], next[0:n * n])
#pragma omp parallel for
    for (int j = 1; j < n - 1; j++)
        for (int i = 1; i < n - 1; i++)
            u[j * n + i] = next[j * n + i];
    return change;
}

int main(int argc, char **argv)
{
    int n = argument(argc, argv, 1), repeats = argument(argc, argv, 2);
    double *u = noise(n * n, 1), *next = noise(n * n, 2), change = 0;
#pragma acc data copy(u[0:n * n]) create(next[0:n * n])
    for (int r = 0; r < repeats; r++)
        change = sweep(n, u, next);
    report("change", &change, 1);
    report("u", u, n * n);
}
