// Members go to the device without their record, and regions elsewhere use them.
#include <stdio.h>
#include <stdlib.h>

struct grid {
    int n;
    int fixed[4];
    int *heap;
};

static void scale(struct grid *g)
{
#pragma acc parallel loop
    for (int i = 0; i < 4; i++)
        g->heap[i] = g->heap[i] * g->n + g->fixed[i];
}

static int bin_of(const int *value) { return *value % 2; }

int main(void)
{
    struct grid g = {3, {1, 2, 3, 4}, calloc(4, sizeof(int))};
    int bins[2] = {0};
#pragma acc enter data copyin(g.heap[0:4], g.fixed)
#pragma acc parallel loop
    for (int i = 0; i < 4; i++) {
        g.heap[i] = i + 1;
        g.fixed[i] += 10;
    }
    scale(&g);
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 4; i++) {
        g.heap[i] += g.fixed[i];
#pragma omp atomic
        bins[bin_of(&g.heap[i])]++;
    }
#pragma acc exit data copyout(g.heap[0:4], g.fixed)

#pragma acc parallel loop auto num_gangs(3)
    for (int i = 1; i < 4; i++)
        g.fixed[i] += g.fixed[i - 1];
    printf("%d %d %d %d\n", g.heap[0], g.heap[3], g.fixed[3], bins[0]);
    free(g.heap);
}
