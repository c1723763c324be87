// Multigrid: recursion over levels, variable-length array parameters and a red-black smoother.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LEVELS 3
static struct level { int n; double *u, *f; } levels[LEVELS];

static void smooth(int n, double u[restrict n + 1][n + 1], double f[restrict n + 1][n + 1])
{
    int i, j, colour;
#pragma acc kernels present(u[0:n + 1][0:n + 1], f[0:n + 1][0:n + 1])
    for (colour = 0; colour < 2; colour++) {
#pragma acc loop independent
        for (i = 1; i < n; i++)
#pragma acc loop independent
            for (j = 1 + (i + colour) % 2; j < n; j += 2)
                u[i][j] = (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] + f[i][j]) / 4;
    }
}

static void cycle(int k)
{
    struct level *fine = &levels[k], *coarse = fine + 1;
    const int n = fine->n, m = n / 2;
    double (*u)[n + 1] = (void *)fine->u, (*f)[n + 1] = (void *)fine->f;
    smooth(n, u, f);
    if (k == LEVELS - 1)
        return;
#pragma acc parallel loop tile(2, 2)
    for (int i = 1; i < m; i++)
        for (int j = 1; j < m; j++) {
            const int a = 2 * i, b = 2 * j;
            double around = u[a - 1][b] + u[a + 1][b] + u[a][b - 1] + u[a][b + 1];
            coarse->f[i * (m + 1) + j] = 2 * (f[a][b] + around - 4 * u[a][b]);
            coarse->u[i * (m + 1) + j] = 0;
        }
    cycle(k + 1);
#pragma acc parallel loop collapse(2)
    for (int i = 1; i < n; i++)
        for (int j = 1; j < n; j++)
            u[i][j] += coarse->u[i / 2 * (m + 1) + j / 2];
    smooth(n, u, f);
}

int main(void)
{
    for (int k = 0; k < LEVELS; k++) {
        const int n = 16 >> k, size = (n + 1) * (n + 1);
        levels[k] = (struct level){n, calloc(size, sizeof(double)), calloc(size, sizeof(double))};
        levels[k].f[size / 2] = k == 0;
#pragma acc enter data copyin(levels[k].u[:size], levels[k].f[:size])
    }
    for (int round = 0; round < 3; round++)
        cycle(0);
#pragma acc update self(levels[0].u[:17 * 17])
    printf("%.9f %.9f\n", levels[0].u[144], levels[0].u[40]);
}
