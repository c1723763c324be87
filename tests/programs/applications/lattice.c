// Lattice Boltzmann with structs of pointers, indexing macros, pointer swaps and _Pragma.
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define Q 5
#define AT(l, x, y, q) ((((size_t)(y) * (l)->nx) + (x)) * Q + (q))
#define EACH(i, n) for (int i = 0; i < (n); ++i)
#define ACC(...) _Pragma(#__VA_ARGS__)
#define SWAP(T, a, b) do { T t_ = a; a = b; b = t_; } while (0)
typedef float real;
typedef enum { FLUID, WALL } cell_t;

typedef struct {
    int nx, ny;
    struct { real omega; bool forced; } model;
    real *restrict f, *restrict g;
    unsigned char *cells;
} lattice_t;

static const int cx[Q] = {0, 1, 0, -1, 0}, cy[Q] = {0, 0, 1, 0, -1}, back[Q] = {0, 3, 4, 1, 2};
static real weight[Q];
#pragma acc declare copyin(cx, cy, back) create(weight)

#pragma acc routine seq
static inline real density(const real f[static Q])
{
    real sum = 0;
    for (const real *p = f; p != f + Q; p++)
        sum += *p;
    return sum;
}

static lattice_t *create(int nx, int ny)
{
    lattice_t *l = malloc(sizeof *l);
    const size_t n = (size_t)nx * ny;
    *l = (lattice_t){nx, ny, {1.2f, true}, malloc(n * Q * sizeof(real)), calloc(n * Q, sizeof(real))};
    l->cells = memset(malloc(n), FLUID, n);
    l->cells[n / 2] = WALL;
    EACH(i, (int)n * Q) l->f[i] = weight[i % Q] * (1 + (i / Q % 7) / 10.f);
#pragma acc enter data copyin(l[0:1])
#pragma acc enter data copyin(l->f[0:n * Q], l->g[0:n * Q], l->cells[:n])
    return l;
}

static void step(lattice_t *l)
{
    ACC(acc parallel loop collapse(2) present(l))
    EACH(y, l->ny) EACH(x, l->nx) {
        real own[Q];
        ACC(acc loop seq)
        EACH(q, Q) own[q] = l->f[AT(l, (x - cx[q] + l->nx) % l->nx, (y - cy[q] + l->ny) % l->ny, q)];
        real *out = &l->g[AT(l, x, y, 0)];
        switch ((cell_t)l->cells[y * l->nx + x]) {
        case WALL:
            EACH(q, Q) out[back[q]] = own[q];
            break;
        default: {
            const real rho = density(own);
            EACH(q, Q) out[q] = own[q] + l->model.omega * (weight[q] * rho - own[q]);
        }
        }
    }
#pragma acc exit data detach(l->f, l->g)
    SWAP(real *, l->f, l->g);
#pragma acc enter data attach(l->f, l->g)
}

int main(void)
{
    EACH(q, Q) weight[q] = q ? 1.f / 6 : 1.f / 3;
#pragma acc update device(weight)
    lattice_t *l = create(9, 6);
    EACH(t, 5) step(l);
    double mass = 0;
    real peak = 0;
#pragma acc kernels loop reduction(+:mass) reduction(max:peak) default(present)
    EACH(i, l->nx * l->ny) {
        mass += density(l->f + i * Q);
        peak = fmaxf(peak, l->f[i * Q]);
    }
#pragma acc exit data copyout(l->f[:l->nx * l->ny * Q]) delete(l->g[:1], l->cells[:1], l[:1])
    printf("%.3f %.4f %.4f\n", mass, peak, l->f[17]);
}
