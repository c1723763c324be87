// Pointers that do not start at element 0, struct reductions, and regions that one gang must run.
#include <stdio.h>
#include <stdlib.h>

typedef struct { long count; double sum; } tally;
typedef struct { int n; int *val; int fixed[4]; } series;
static int bias = 1;
static const int primes[4] = {2, 3, 5, 7};

static int shifted(int i) { return primes[i % 4] + bias; }

static long total(const int *a, int n)
{
    long sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i];
    return sum;
}

int main(void)
{
    int n = 200, *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b);
#pragma acc data copy(a[50:100])
    {
#pragma acc parallel loop
        for (int i = 50; i < 150; i++)
            a[i] = shifted(i);
        bias = 100;
#pragma acc kernels
        {
#pragma acc loop independent
            for (int i = 50; i < 100; i++)
                a[i] += shifted(i);
            a[149] = a[50];
#pragma acc loop independent
            for (int i = 100; i < 149; i++)
                a[i] += a[149];
        }
    }
    printf("%ld\n", total(a, n));

#pragma acc data copy(a[0:n], b[0:n])
    for (int step = 0; step < 3; step++) {
#pragma acc parallel loop
        for (int i = 0; i < n; i++)
            b[i] = a[(i + 1) % n] + i;
        int *swap = a;
        a = b;
        b = swap;
    }
    printf("%ld %ld\n", total(a, n), total(b, n));

    tally t = {5, 0.5};
#pragma acc parallel loop reduction(+:t) copyin(a[0:n])
    for (int i = 0; i < n; i++) {
        t.count++;
        t.sum += a[i];
    }
    printf("%ld %.1f\n", t.count, t.sum);

    int (*grid)[3] = calloc(4, sizeof *grid), *hist = calloc(8, sizeof *hist);
#pragma acc parallel loop reduction(+:grid[0:4][0:3], hist[2:4])
    for (int i = 0; i < n; i++) {
        grid[i % 4][i % 3] += i;
        hist[2 + i % 4]++;
    }
    printf("%ld %d %d %d\n", total(grid[0], 12), grid[3][2], hist[2], hist[5]);

    series s = {n, b, {0}}, *p = &s;
#pragma acc data copy(p->val[0:n])
    {
#pragma acc parallel loop
        for (int i = 0; i < n; i++)
            p->val[i] = i;
    }
#pragma acc parallel loop copy(s.val[0:n])
    for (int i = 0; i < s.n; i++)
        s.val[i] += s.n;
#pragma acc parallel loop copyout(s.fixed[1:2])
    for (int i = 1; i < 3; i++)
        s.fixed[i] = i;
    printf("%ld %ld %d\n", total(b, n), total(s.fixed, 4), s.val == b);

    int found = -1, cells[5][6] = {{0}}, *at = b;
#pragma acc serial copy(found) copyin(b[0:n])
#pragma acc loop seq
    for (int i = 0; i < n; i++)
        if (b[i] > 250) {
            found = i;
            break;
        }
#pragma acc parallel loop copyout(cells[1:3][2:2])
    for (unsigned i = 3; i > 0; i--)
        for (int j = 2; j < 4; j++)
            cells[i][j] = (int)i * j;
#pragma acc parallel loop copy(b[0:n])
    for (at = b; at < b + n; at += 2)
        *at = 0;
    printf("%d %ld %ld\n", found, total(cells[0], 30), total(b, n));
    free(a), free(b), free(grid), free(hist);
    return 0;
}
