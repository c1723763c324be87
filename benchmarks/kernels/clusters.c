/* Machine learning: each point finds its nearest centre, and is counted there. */
#include "common.h"

enum { CENTRES = 32 };

static void assign(int n, int features, const double *points, const double *centres, int *owner,
                   double *weight)
{
#pragma acc parallel loop default(present)
#pragma omp parallel for
    for (int p = 0; p < n; p++) {
        double best = INFINITY;
        for (int c = 0; c < CENTRES; c++) {
            double distance = 0;
            for (int f = 0; f < features; f++) {
                double gap = points[f * n + p] - centres[c * features + f];
                distance += gap * gap;
            }
            if (distance < best) {
                best = distance;
                owner[p] = c;
            }
        }
    }
#pragma acc parallel loop default(present)
#pragma omp parallel for
    for (int p = 0; p < n; p++) {
#pragma acc atomic update
#pragma omp atomic update
        weight[owner[p]] += 1;
    }
}

int main(int argc, char **argv)
{
    int n = argument(argc, argv, 1), repeats = argument(argc, argv, 2);
    int features = n < 10000 ? 10 : 12, *owner = malloc(n * sizeof(int));
    double *points = noise(n * features, 1), *centres = noise(CENTRES * features, 2);
    double *weight = noise(CENTRES, 3);
#pragma acc data copyin(points[0:n * features], centres[0:CENTRES * features]) \
    create(owner[0:n]) copy(weight[0:CENTRES])
    for (int r = 0; r < repeats; r++)
        assign(n, features, points, centres, owner, weight);
    report("weight", weight, CENTRES);
}
