/* Particles: all-pairs forces in single precision, a body to each GPU thread. */
#include "common.h"

typedef struct {
    float x, y, z, mass;
} body;

static void accelerate(int n, const body *bodies, double *speed)
{
#pragma acc parallel loop present(bodies[0:n], speed[0:n])
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        float x = bodies[i].x, y = bodies[i].y, z = bodies[i].z, ax = 0, ay = 0, az = 0;
        for (int j = 0; j < n; j++) {
            float dx = bodies[j].x - x, dy = bodies[j].y - y, dz = bodies[j].z - z;
            float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
            float pull = bodies[j].mass * inverse * inverse * inverse;
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
        }
        speed[i] += sqrtf(ax * ax + ay * ay + az * az);
    }
}

int main(int argc, char **argv)
{
    int n = argument(argc, argv, 1), repeats = argument(argc, argv, 2);
    double *random = noise(4 * n, 1), *speed = noise(n, 2);
    body *bodies = malloc(n * sizeof(body));
    for (int i = 0; i < n; i++)
        bodies[i] = (body){random[4 * i], random[4 * i + 1], random[4 * i + 2], random[4 * i + 3]};
#pragma acc data copyin(bodies[0:n]) copy(speed[0:n])
    for (int r = 0; r < repeats; r++)
        accelerate(n, bodies, speed);
    report("speed", speed, n);
}
