/* Clauses that take parallelism away, where the result depends on it. */
#include <omp.h>
#include <stdio.h>

enum { N = 50000 };
static int a[N];

static int thread(void) { return omp_get_thread_num(); }

int main(void)
{
    volatile int one = 1;
    int highest = 0, apart = !one, *from = a, *to = a + one;
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(1)
    for (int i = 1; i < N; i++)
        a[i] = a[i - 1] + 1;
    printf("%d\n", a[N - 1]);
#pragma omp target teams distribute parallel for thread_limit(2) reduction(max: highest)
    for (int i = 0; i < N; i++)
        highest = thread() > highest ? thread() : highest;
    printf("%d\n", highest < 2);
#pragma omp parallel for simd if(apart)
    for (int i = 0; i < N - 1; i++)
        to[i] = from[i] + 3;
    printf("%d\n", a[N - 1]);
#pragma omp target map(highest)
#pragma omp parallel sections num_threads(1)
    {
        highest = 5;
#pragma omp section
        highest += 2;
    }
#pragma omp target simd firstprivate(highest) depend(mutexinoutset: a) map(a)
    for (int i = 0; i < N; i++)
        a[i] = highest;
    printf("%d\n", a[N - 1]);
}
