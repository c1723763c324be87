// Unsigned subscripts, one of which starts wrapped; columns of different depths; wide records.
#include <math.h>
#include <stdio.h>

enum { N = 150 };
static double a[N * N], b[N * N], level[N];
static int depth[N];
static struct { double rho, momentum[3], energy; } cells[N];

static void edges(unsigned n)
{
#pragma acc parallel loop collapse(2)
    for (unsigned y = 1; y < n - 1; y++)
        for (unsigned x = 1; x < n - 1; x++) {
            unsigned at = y * n + x;
            b[at] = a[at + 1] - a[at - n];
        }
#pragma acc parallel loop
    for (int x = 0; x < (int)n; x++)
        if (x > 0)
            b[x] = a[x - 1u];
}

static void columns(int n)
{
#pragma acc parallel loop
    for (int i = 0; i < n; i++) {
        double above = 0;
        int k;
        for (k = 1; k < depth[i]; k++)
            b[k * N + i] += above += a[k * N + i] * level[k];
        b[i] += above + k;
    }
}

static void pressures(int n)
{
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        cells[i].energy = log(cells[i].rho + cells[i].momentum[2]);
}

int main(void)
{
    for (int i = 0; i < N * N; i++)
        a[i] = i * (i % 11) % 13;
    for (int i = 0; i < N; i++)
        depth[i] = i * i % (N + 3) - 2, level[i] = i % 3,
        cells[i].rho = 1 + i, cells[i].momentum[2] = i % 4;
    edges(N), columns(N - 3), pressures(N - 1);
    double sum = 0, energy = 0;
    for (int i = 0; i < N * N; i++)
        sum += b[i] * (i % 17), energy += cells[i % N].energy;
    printf("%.0f %.4f\n", sum, energy);
}
