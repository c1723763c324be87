// Cell lists built with atomics, arrays of structs, rows of pointers and a pipeline over queues.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 96, CELLS = 4, CHUNKS = 3 };
typedef struct { double x, y; } vec;
struct particle { vec at, force; int32_t kind : 3; };

#pragma acc routine
static vec minus(vec a, vec b) { return (vec){a.x - b.x, a.y - b.y}; }

#pragma acc routine seq
static double uniform(uint64_t *state)
{
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (*state >> 11) * 0x1p-53;
}

#pragma acc routine vector
static double pull(const struct particle *p, int i, const int *list, int count)
{
    double sum = 0;
#pragma acc loop vector reduction(+:sum)
    for (int k = 0; k < count; k++) {
        if (list[k] == i)
            continue;
        vec d = minus(p[list[k]].at, p[i].at);
        sum += d.x / sqrt(d.x * d.x + d.y * d.y + 0.01);
    }
    return sum;
}

int main(void)
{
    struct particle *p = calloc(N, sizeof *p);
    int count[CELLS] = {0}, **members = malloc(CELLS * sizeof *members);
    for (int c = 0; c < CELLS; c++)
        members[c] = malloc(N * sizeof **members);
#pragma acc data create(p[:N], members[:CELLS][:N]) copy(count)
    {
#pragma acc parallel loop
        for (size_t i = 0; i != N; ++i) {
            uint64_t state = i * 977 + 1;
            p[i].at.x = uniform(&state);
            p[i].at.y = uniform(&state);
            p[i].force = (vec){0};
            p[i].kind = i % 3;
            int cell = p[i].at.x * CELLS, slot;
#pragma acc atomic capture
            slot = count[cell]++;
            members[cell][slot] = i;
        }
        for (int chunk = 0; chunk < CHUNKS; chunk++) {
            const int size = N / CHUNKS, first = chunk * size;
#pragma acc parallel loop gang async(chunk % 2)
            for (int i = first; i < first + size; i++) {
                int cell = p[i].at.x * CELLS;
                p[i].force.x = pull(p, i, members[cell], count[cell]) * (1 + p[i].kind);
            }
#pragma acc update self(p[first:size]) async(chunk % 2)
        }
#pragma acc wait
    }
    printf("%d %d %.6f %.6f\n", count[0], count[3], p[5].force.x, p[N - 1].force.x);
}
