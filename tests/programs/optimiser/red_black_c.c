// Sweeps over one colour, by a test and by a step; and atomic sums of several terms.
#include <stdio.h>

enum { N = 600, M = 40 };
static double u[M][N], total[N];

int main(void)
{
    for (int j = 0; j < M; j++)
        for (int i = 0; i < N; i++)
            u[j][i] = (i * i + 5 * j) % 23;
#pragma acc parallel loop collapse(2)
    for (int j = 1; j < M - 1; j++)
        for (int i = 1; i < N - 1; i++)
            if ((i + j) % 2)
                u[j][i] = (u[j][i - 1] + u[j][i + 1] + u[j - 1][i] + u[j + 1][i]) / 4;
#pragma acc parallel loop
    for (int j = 1; j < M - 1; j++)
#pragma acc loop
        for (int i = 2 - j % 2; i < N - 1; i += 2)
            u[j][i] += (u[j][i - 1] - u[j + 1][i]) / 2;
#pragma acc parallel loop collapse(2)
    for (int j = 0; j < M; j++)
        for (int i = 0; i < N; i++) {
#pragma acc atomic
            total[(i + j) % 7] = total[(i + j) % 7] + (u[j][i] * (i % 5) - j);
        }
    for (int k = 0; k < 7; k++)
        printf("%.3f\n", total[k]);
}
