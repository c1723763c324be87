// A wave equation with OpenMP offload: halos by pointer offset, rotating buffers, globals.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define HALO 2
#define MIN(a, b) ((a) < (b) ? (a) : (b))
typedef long long llint;

#pragma omp declare target
float coefficient[HALO + 1];
static float laplacian(const float *u, llint stride)
{
    float sum = 2 * coefficient[0] * *u;
    for (int r = 1; r <= HALO; r++)
        sum += coefficient[r] * (u[r] + u[-r] + u[r * stride] + u[-r * stride]);
    return sum;
}
#pragma omp end declare target

struct survey { llint nx, nz; float *velocity, *traces; };

static void advance(struct survey s, const float *now, float *next, int step)
{
    const llint stride = s.nx + 2 * HALO;
    now += HALO * stride + HALO;
    next += HALO * stride + HALO;
#pragma omp target teams distribute parallel for collapse(2)
    for (llint block = 0; block < s.nz; block += 4)
        for (llint x = 0; x < s.nx; x++)
            for (llint z = block; z < MIN(block + 4, s.nz); z++) {
                const llint at = z * stride + x;
                next[at] = 2 * now[at] - next[at] + s.velocity[z] * laplacian(now + at, stride);
            }
#pragma omp target
    {
        next[5 * stride + 5] += expf(-step);
        s.traces[step] = next[3 * stride + 4];
    }
}

int main(void)
{
    struct survey s = {11, 10, malloc(10 * sizeof(float)), malloc(8 * sizeof(float))};
    const llint size = (s.nx + 2 * HALO) * (s.nz + 2 * HALO);
    float *u[2] = {calloc(size, sizeof(float)), calloc(size, sizeof(float))};
    coefficient[0] = -2.5f, coefficient[1] = 4.f / 3, coefficient[2] = -1.f / 12;
    for (int z = 0; z < s.nz; z++)
        s.velocity[z] = 0.1f + z / 100.f;
#pragma omp target update to(coefficient)
#pragma omp target data map(to: s.velocity[:s.nz], u[0][:size], u[1][:size]) map(from: s.traces[:8])
    for (int step = 0; step < 8; step++)
        advance(s, u[step % 2], u[!(step % 2)], step);
    printf("%.4f %.4f\n", s.traces[5], s.traces[7]);
}
