// Sections, single, threadprivate, tasks, doacross loops, scans, linear and user reductions.
#include <omp.h>
#include <stdio.h>

enum { N = 40 };
typedef struct { double value; int at; } best;
static int seed = 5;
#pragma omp threadprivate(seed)
#pragma omp declare reduction(better : best : omp_out = omp_in.value > omp_out.value ? omp_in : omp_out) \
    initializer(omp_priv = {-1, -1})
#pragma omp declare reduction(either : int, long : omp_out |= omp_in)

static int fibonacci(int n)
{
    int a, b;
    if (n < 2)
        return n;
#pragma omp task shared(a) untied if(n > 8)
    a = fibonacci(n - 1);
#pragma omp task shared(b) final(n < 10) mergeable priority(1)
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

static void orphan(int *a)
{
#pragma omp for schedule(monotonic: dynamic, 3) nowait
    for (int *p = a; p != a + N; p++)
        *p += 2;
}

int main(void)
{
    int a[N] = {0}, grid[N][N], sums[N], before[N], first = 0, second = 0, last = 0, agreed = 0;
    int i, j = 3, total = 0, bits = 0, fib = 0, team = 0;
    seed = 9;
#pragma omp parallel num_threads(3) copyin(seed) reduction(+: agreed)
    {
        int mine = 0;
#pragma omp sections lastprivate(last)
        {
            first = 1;
#pragma omp section
            {
                for (int k = 0;; k++)
                    if (k == 4)
                        goto found;
            found:
                second = 2;
            }
#pragma omp section
            last = 3;
        }
#pragma omp single copyprivate(mine)
        mine = 7;
        agreed += mine + seed;
        orphan(a);
#pragma omp barrier
#pragma omp masked filter(1)
        team = omp_get_thread_num();
#pragma omp critical(tally) hint(omp_sync_hint_contended)
        total++;
#pragma omp flush(total)
#pragma omp single
        fib = fibonacci(15);
    }
    printf("%d %d %d %d %d %d %d %d\n", first, second, last, agreed, a[N - 1], team, total, fib);

#pragma omp parallel for simd linear(j: 2) lastprivate(i) simdlen(4)
    for (i = N - 1; i >= 0; i -= 3) {
        a[i] = j;
        j += 2;
    }
    printf("linear %d %d %d", i, j, a[0]);
#pragma omp simd aligned(a: 4)
    for (i = 1; i < N; i += 4)
        a[i] = i;
    printf(" simd %d\n", i);

    for (i = 0; i < N; i++)
        grid[i][0] = grid[0][i] = 1;
#pragma omp parallel for ordered(2) schedule(static, 1)
    for (i = 1; i < N; i++)
        for (j = 1; j < N; j++) {
#pragma omp ordered depend(sink: i - 1, j) depend(sink: i, j - 1)
            grid[i][j] = (grid[i - 1][j] + grid[i][j - 1]) % 1009;
#pragma omp ordered depend(source)
        }
    total = j = 0;
#pragma omp parallel for collapse(2) reduction(+: total) lastprivate(j)
    for (i = 0; i < N; i++)
        for (j = i; j < N; j++)
            total += grid[i][j];
    printf("wavefront %d triangle %d %d\n", grid[N - 1][N - 1], total, j);

    total = 0;
#pragma omp parallel for reduction(inscan, +: total)
    for (i = 0; i < N; i++) {
        total += a[i];
#pragma omp scan inclusive(total)
        sums[i] = total;
    }
#pragma omp simd reduction(inscan, +: total)
    for (i = 0; i < N; i++) {
        before[i] = total;
#pragma omp scan exclusive(total)
        total += 1;
    }
    printf("scan %d %d %d %d\n", sums[7], sums[N - 1], before[5], total);

    best top = {-1, -1};
#pragma omp parallel loop reduction(better: top) reduction(either: bits)
    for (i = 0; i < N; i++) {
        if (grid[i][7] > top.value)
            top = (best){grid[i][7], i};
        bits |= 1 << i % 5 * 2;
    }
    printf("best %.0f at %d bits %d\n", top.value, top.at, bits);

    total = last = 0;
#pragma omp parallel
#pragma omp single
    {
#pragma omp taskgroup task_reduction(+: total)
        for (int k = 0; k < N; k++) {
#pragma omp task in_reduction(+: total)
            total += k;
        }
#pragma omp taskloop num_tasks(4) reduction(+: last)
        for (int k = 0; k < N; k++)
            last += 2 * k;
#pragma omp taskyield
    }
    printf("tasks %d %d\n", total, last);
    return 0;
}
