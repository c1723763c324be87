// A temporary that may shrink to a row, and one that the caller sees.
#include <stdio.h>
#include <stdlib.h>

static double *smooth(int n, int m, double *u)
{
    double *flux = malloc(n * m * sizeof *flux), *kept = malloc(n * m * sizeof *kept);
#pragma acc parallel loop collapse(2) copy(u[0:n * m]) copyout(flux[0:n * m])
    for (int j = 0; j < m; j++)
        for (int i = 0; i < n - 1; i++)
            flux[j * n + i] = u[j * n + i + 1] - u[j * n + i];
#pragma acc parallel loop collapse(2) copy(u[0:n * m], flux[0:n * m]) copyout(kept[0:n * m])
    for (int j = 0; j < m; j++)
        for (int i = 1; i < n - 1; i++) {
            kept[j * n + i] = flux[j * n + i] - flux[j * n + i - 1];
            u[j * n + i] += kept[j * n + i] / 4;
        }
    free(flux);
    return kept;
}

int main(void)
{
    enum { N = 150, M = 120 };
    static double u[N * M];
    for (int at = 0; at < N * M; at++)
        u[at] = at * (at % 13) % 17;
    double *kept = smooth(N, M, u), sum = 0;
    for (int at = 0; at < N * M; at++)
        sum += u[at] * (at % 7);
    printf("%.2f %.2f\n", sum, kept[5 * N + 9]);
    free(kept);
}
