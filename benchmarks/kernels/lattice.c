/* Fluids: a lattice Boltzmann step with nine velocities, on a periodic square. */
#include "common.h"

static const int ex[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, ey[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const double share[9] = {16, 4, 4, 4, 4, 1, 1, 1, 1};

static void step(int n, const double *from, double *to)
{
#pragma acc parallel loop collapse(2) present(from[0:9 * n * n], to[0:9 * n * n])
#pragma omp parallel for
    for (int y = 0; y < n; y++)
        for (int x = 0; x < n; x++) {
            double f[9], density = 0, u = 0, v = 0;
            for (int q = 0; q < 9; q++) {
                f[q] = from[(q * n + (y - ey[q] + n) % n) * n + (x - ex[q] + n) % n];
                density += f[q];
                u += ex[q] * f[q];
                v += ey[q] * f[q];
            }
            u /= density;
            v /= density;
            for (int q = 0; q < 9; q++) {
                double along = 3 * (ex[q] * u + ey[q] * v);
                double settled = share[q] / 36 * density *
                                 (1 + along + along * along / 2 - 1.5 * (u * u + v * v));
                to[(q * n + y) * n + x] = f[q] + 0.8 * (settled - f[q]);
            }
        }
}

int main(int argc, char **argv)
{
    int n = argument(argc, argv, 1), repeats = argument(argc, argv, 2);
    double *a = noise(9 * n * n, 1), *b = noise(9 * n * n, 2);
    for (int i = 0; i < 9 * n * n; i++)
        a[i] = share[i / (n * n)] / 36 * (1 + 0.1 * a[i]);
#pragma acc data copy(a[0:9 * n * n]) create(b[0:9 * n * n])
    for (int r = 0; r < repeats; r++) {
        step(n, a, b);
        step(n, b, a);
    }
    report("a", a, 9 * n * n);
}
