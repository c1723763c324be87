// Mappers, strided updates, the present modifier and metadirectives.
#include <stdio.h>
#include <stdlib.h>

enum { N = 24 };
typedef struct { int n; double *values; } series;
#pragma omp declare mapper(series v) map(v, v.values[0:v.n])
#pragma omp declare mapper(head : series v) map(v, v.values[0:2])

static void fill(series *s)
{
    for (int i = 0; i < s->n; i++)
        s->values[i] = i;
}

int main(void)
{
    series s = {N, calloc(N, sizeof(double))};
    int a[N] = {0}, total = 0;
#pragma omp target
    fill(&s);
#pragma omp target map(mapper(head), tofrom: s)
    s.values[1] += 0.5;

#pragma omp target enter data map(to: a)
    for (int i = 1; i < N; i += 3)
        a[i] = i;
#pragma omp target update to(a[1:N / 3:3])
#pragma omp target map(present, alloc: a) map(tofrom: total)
#pragma omp metadirective when(construct = {target}: parallel for reduction(+: total)) default(simd)
    for (int i = 0; i < N; i++)
        total += a[i];
#pragma omp target exit data map(delete: a)
    printf("%.1f %.1f %d\n", s.values[1], s.values[N - 1], total);
    free(s.values);
    return 0;
}
