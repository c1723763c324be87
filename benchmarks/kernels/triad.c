/* Pure streaming: a triad, with the arrays changing roles. */
#include "common.h"

static void triad(int n, double *a, const double *b, const double *c)
{
#pragma acc parallel loop present(a[0:n], b[0:n], c[0:n])
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        a[i] = 0.6 * b[i] + 0.4 * c[i];
}

int main(int argc, char **argv)
{
    int n = argument(argc, argv, 1), repeats = argument(argc, argv, 2);
    double *arrays[] = {noise(n, 1), noise(n, 2), noise(n, 3)};
    double *a = arrays[0], *b = arrays[1], *c = arrays[2];
#pragma acc data copy(a[0:n], b[0:n], c[0:n])
    for (int r = 0; r < repeats; r++)
        triad(n, arrays[r % 3], arrays[(r + 1) % 3], arrays[(r + 2) % 3]);
    report("a", a, n);
}
