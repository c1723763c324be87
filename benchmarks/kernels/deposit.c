/* Scatter: particles add their charge to the two nearest cells of a small grid. */
#include "common.h"

enum { CELLS = 1024 };

static void deposit(int n, const double *position, const double *charge, double *grid)
{
#pragma acc parallel loop present(position[0:n], charge[0:n], grid[0:CELLS + 1])
#pragma omp parallel for
    for (int p = 0; p < n; p++) {
        int cell = position[p] * CELLS;
        double weight = position[p] * CELLS - cell;
#pragma acc atomic update
#pragma omp atomic update
        grid[cell] += (1 - weight) * charge[p];
#pragma acc atomic update
#pragma omp atomic update
        grid[cell + 1] += weight * charge[p];
    }
}

int main(int argc, char **argv)
{
    int n = argument(argc, argv, 1), repeats = argument(argc, argv, 2);
    double *position = noise(n, 1), *charge = noise(n, 2), *grid = noise(CELLS + 1, 3);
#pragma acc data copyin(position[0:n], charge[0:n]) copy(grid[0:CELLS + 1])
    for (int r = 0; r < repeats; r++)
        deposit(n, position, charge, grid);
    report("grid", grid, CELLS + 1);
}
