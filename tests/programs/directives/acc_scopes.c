// Procedure-level declare with early exits, loops of any form under seq, and both directive sets.
#include <openacc.h>
#include <stdio.h>

enum { N = 20 };

static int scaled_sum(int *a, int limit)
{
#pragma acc declare copy(a[0:N])
    int sum = 0;
#pragma acc parallel loop present(a[0:N]) reduction(+: sum) device_type(nvidia) vector_length(64)
    for (int i = 0; i < N; i++)
        sum += a[i] *= 2;
    if (sum > limit)
        return -sum;
    return sum;
}

// A parameter that is written as an array has its declared size.
static int total(const int a[N])
{
    struct { int sum; } stats = {0};
#pragma acc parallel loop copyin(a) reduction(+: stats)
    for (int i = 0; i < N; i++)
        stats.sum += a[i];
    return stats.sum;
}

int main(void)
{
    int a[N], b[N][N], i, j;
#pragma acc init
#pragma acc set default_async(3) if(N > 1)
#pragma omp target teams distribute parallel for map(from: a)
#pragma acc parallel loop copyout(a)
    for (i = 0; i < N; i++)
        a[i] = i;
    printf("%d ", scaled_sum(a, 1000));
    printf("%d ", scaled_sum(a, 10));
    printf("%d %d\n", a[N - 1], acc_get_default_async());

#pragma acc parallel loop collapse(force: 2) copyin(a) copyout(b) self(N < 0)
#pragma omp parallel for
    for (i = 0; i < N; i++) {
        int base = a[i];
        for (j = 0; j < N; j++) {
#pragma acc cache(a[i:1])
            b[i][j] = base + j;
        }
    }
#pragma acc parallel loop gang copyin(b) copyout(a) copyin(a)
    for (i = 0; i < N; i++) {
        int end = N;
#pragma acc loop seq
        for (j = 0; j < end; j++) {
            a[i] = b[i][j];
            end--;
        }
#pragma acc loop seq
        for (j = 1; j < N; j *= 2) {
            if (j > i)
                break;
            a[i]++;
        }
    }
    printf("%d %d\n", a[N - 1], total(a));
#pragma acc shutdown
    return 0;
}
