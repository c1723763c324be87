/* Stencil: a filter of run-time radius over an image, a pixel to each GPU thread. */
#include "common.h"

static void filter(int n, int radius, const double *weight, const double *in, double *out)
{
    int side = 2 * radius + 1;
#pragma acc parallel loop collapse(2) present(weight[0:side * side], in[0:n * n], out[0:n * n])
#pragma omp parallel for
    for (int y = radius; y < n - radius; y++)
        for (int x = radius; x < n - radius; x++) {
            double sum = 0;
            for (int dy = -radius; dy <= radius; dy++)
                for (int dx = -radius; dx <= radius; dx++)
                    sum += weight[(dy + radius) * side + dx + radius] * in[(y + dy) * n + x + dx];
            out[y * n + x] = 2 * sum / (side * side);
        }
}

int main(int argc, char **argv)
{
    int n = argument(argc, argv, 1), repeats = argument(argc, argv, 2);
    int radius = n < 500 ? 2 : 3;
    double *weight = noise(49, 1), *a = noise(n * n, 2), *b = noise(n * n, 3);
#pragma acc data copyin(weight[0:49]) copy(a[0:n * n], b[0:n * n])
    for (int r = 0; r < repeats; r++)
        filter(n, radius, weight, r % 2 ? b : a, r % 2 ? a : b);
    report("image", a, n * n);
}
