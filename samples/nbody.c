/* Bodies on a spiral, moving under their own gravity: every pair, at every step.
   Arguments: bodies, steps. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SOFTENING 0.01
#define DT 0.001

static void advance(int n, double *restrict x, double *restrict y, double *restrict z,
                    double *restrict vx, double *restrict vy, double *restrict vz) {
    double mass = 1.0 / n;
#pragma acc parallel loop gang present(x[0:n], y[0:n], z[0:n], vx[0:n], vy[0:n], vz[0:n])
    for (int i = 0; i < n; i++) {
        double ax = 0, ay = 0, az = 0;
#pragma acc loop vector reduction(+:ax, ay, az)
        for (int j = 0; j < n; j++) {
            double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
            double square = dx * dx + dy * dy + dz * dz + SOFTENING;
            double pull = mass / (square * sqrt(square));
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
        }
        vx[i] += DT * ax;
        vy[i] += DT * ay;
        vz[i] += DT * az;
    }
#pragma acc parallel loop present(x[0:n], y[0:n], z[0:n], vx[0:n], vy[0:n], vz[0:n])
    for (int i = 0; i < n; i++) {
        x[i] += DT * vx[i];
        y[i] += DT * vy[i];
        z[i] += DT * vz[i];
    }
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 2048;
    int steps = argc > 2 ? atoi(argv[2]) : 20;
    double *x = malloc(n * sizeof *x), *vx = calloc(n, sizeof *vx);
    double *y = malloc(n * sizeof *y), *vy = calloc(n, sizeof *vy);
    double *z = malloc(n * sizeof *z), *vz = calloc(n, sizeof *vz);
    for (int i = 0; i < n; i++) {
        double radius = (i + 1.0) / n;
        x[i] = radius * cos(i);
        y[i] = radius * sin(i);
        z[i] = 0.1 * sin(3.0 * i);
    }

#pragma acc data copyin(x[0:n], y[0:n], z[0:n]) copy(vx[0:n], vy[0:n], vz[0:n])
    for (int step = 0; step < steps; step++)
        advance(n, x, y, z, vx, vy, vz);

    double energy = 0;
    for (int i = 0; i < n; i++)
        energy += (vx[i] * vx[i] + vy[i] * vy[i] + vz[i] * vz[i]) / (2.0 * n);
    printf("kinetic energy = %.9e\n", energy);
    free(x);
    free(y);
    free(z);
    free(vx);
    free(vy);
    free(vz);
    return 0;
}
