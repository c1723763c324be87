/* Loops under `kernels`, whose pointers overlap in some calls and not in others. */
#include <stdio.h>

enum { N = 40000, SIDE = 200 };
static int memory[2 * N + 1];

static void shifted(int n, int *to, const int *from)
{
#pragma acc kernels present(to[0:n], from[0:n])
    for (int i = 0; i < n; i++)
        to[i] = (from[i] + i) % 1000;
}

static long sweeps(int n, int m, int *grid)
{
    long total = 0;
    int largest = 0, last = -1, t;
#pragma acc kernels present(grid[0:n * m])
    {
        for (int i = 1; i < n; i++)
            for (int j = 0; j < m; j++)
                grid[i * m + j] = (grid[i * m + j] + grid[(i - 1) * m + j]) % 997;
        for (int i = 0; i < n; i++)
            for (int j = 1; j < m; j++) {
                t = grid[i * m + j] + grid[i * m + j - 1];
                grid[i * m + j] = t % 991;
            }
        for (int k = 0; k < n * m; k++) {
            last = grid[k];
            total += last;
            largest = last > largest ? last : largest;
        }
    }
    return total + 1000000L * largest + last;
}

typedef struct { long columns; int *to, *from; } pair;

static void through_struct(int rows, const pair *p)
{
#pragma acc kernels present(p->to[0:N], p->from[0:N])
    for (int i = 0; i < rows; i++)
        for (long j = 0; j < p->columns; j++)
            p->to[i * p->columns + j] = (p->from[i * p->columns + j] + j) % 1000;
}

int main(void)
{
    for (int i = 0; i <= 2 * N; i++)
        memory[i] = i % 17;
#pragma acc data copy(memory)
    {
        shifted(N, memory, memory + N);
        shifted(N, memory + 1, memory);
        shifted(N, memory + N, memory + 1);
        shifted(0, memory, memory);
        for (int gap = 1; gap <= N; gap += N - 1) {
            pair p = {SIDE, memory + gap, memory};
#pragma acc data copyin(p)
            through_struct(SIDE, &p);
        }
        printf("%ld\n", sweeps(SIDE, SIDE, memory));
    }
    long weighted = 0;
    for (int i = 0; i <= 2 * N; i++)
        weighted += memory[i] * (i % 7);
    printf("%ld\n", weighted);
}
