// Defaultmap, device addresses, members, separate teams and the loop construct.
#include <stdio.h>
#include <stdlib.h>

enum { N = 24 };
typedef struct { int n; double *values; } series;

int main(void)
{
    series s = {N, calloc(N, sizeof(double))};
    int grid[N][N], scalar = 1, *heap = calloc(N, sizeof *heap), total = 0;
#pragma omp target teams loop map(from: grid)
    for (int i = 0; i < N; i++) {
#pragma omp loop
        for (int j = 0; j < N; j++)
            grid[i][j] = i * j;
    }
#pragma omp target defaultmap(tofrom: scalar) map(to: grid[3][0:N])
    scalar += grid[3][5];

#pragma omp target data map(to: heap[0:N])
    {
#pragma omp target data use_device_ptr(heap)
#pragma omp target is_device_ptr(heap)
        for (int i = 0; i < N; i++)
            heap[i] = i;
#pragma omp target update from(heap[0:N])
    }

#pragma omp target map(s, s.values[0:s.n]) map(tofrom: total)
#pragma omp teams num_teams(scalar / 8) reduction(+: total)
#pragma omp distribute parallel for dist_schedule(static, 5) reduction(+: total)
    for (int i = 0; i < s.n; i++) {
        s.values[i] = i + 0.5;
        total += i;
    }
    printf("%d %d %d %.1f %d\n", grid[N - 1][2], scalar, heap[N - 1], s.values[N - 1], total);

#pragma omp parallel
#pragma omp single
#pragma omp taskgroup task_reduction(+: total)
    for (int i = 0; i < 5; i++) {
#pragma omp target in_reduction(+: total) nowait
        total += i;
    }
    printf("%d\n", total);
    free(heap);
    free(s.values);
    return 0;
}
