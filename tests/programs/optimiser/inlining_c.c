/* Routines that parallel loops call, with returns in branches and in loops. */
#include <stdio.h>

enum { N = 3000 };
typedef struct { int low, high; } range;
static const int primes[] = {2, 3, 5, 7, 11};

#pragma acc routine seq
static int first_factor(int n)
{
    for (int k = 0; k < 5; k++)
        if (n % primes[k] == 0)
            return primes[k];
    return n > 100 ? 1 : 0;
}

#pragma acc routine seq
static int grade(int n)
{
    if (n < 10)
        return 0;
    if (n % 2) {
        if (n % 3 == 0)
            return 1;
        n += 7;
    } else if (n % 5 == 0) {
        return 2;
    }
    return 3 + first_factor(n);
}

#pragma acc routine seq
static void order(int *restrict a, int *restrict b)
{
    if (*a <= *b)
        return;
    int kept = *a;
    *a = *b;
    *b = kept;
}

#pragma acc routine seq
static range around(int n, int reach)
{
    reach *= 2;
    return (range){n - reach, n + reach};
}

#pragma acc routine seq
static int digits(int n) { return n < 10 ? 1 : 1 + digits(n / 10); }

#pragma acc routine seq
static void sweep(int n, const int *in, int stride, int *work)
{
    work[0] = in[0];
    for (int k = 1; k < n; k++)
        work[k] = (work[k - 1] + in[k * stride]) % 101;
}

static void columns(int n, int levels, int *table, int *scratch)
{
    int fixed[40];
#pragma acc parallel loop private(fixed, scratch[0:levels]) copy(table[0:n * levels])
    for (int i = 0; i < n; i++) {
        sweep(levels, &table[i], n, fixed);
        sweep(levels, fixed, 1, scratch);
        for (int k = 0; k < levels; k++)
            table[k * n + i] = scratch[levels - 1 - k];
    }
}

int main(void)
{
    static int result[N];
    long total = 0;
#pragma acc parallel loop copyout(result) reduction(+:total)
    for (int i = 0; i < N; i++) {
        int a = grade(i), b = first_factor(i + 1), reach = i % 4;
        order(&a, &b);
        range r = around(a, reach);
        result[i] = 100 * a + b + r.high * reach - r.low + digits(i);
        total += grade(result[i]);
    }
    int scratch[30];
    columns(N / 30, 30, result, scratch);
    long weighted = 0;
    for (int i = 0; i < N; i++)
        weighted += (long)result[i] * (i % 13);
    printf("%ld %ld\n", total, weighted);
}
