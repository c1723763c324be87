// Every form of atomic statement, in both directive sets, from many threads at once.
#include <stdio.h>

enum { N = 3000 };

static int twice(int i)
{
    return 2 * i;
}

int main(void)
{
    int count[4] = {0}, up = 0, down = N, swapped = -1, flipped = 0, seen[N] = {0}, highest = -1;
    long tickets = 0, returned = 0, swaps = 0;
    double sum = 0, lowest = N;
    unsigned char mask = 0;
    struct { int hits; } cell = {0}, *p = &cell;
#pragma acc parallel loop copy(count, up, down, swapped, flipped, sum, mask, seen) \
    reduction(+: tickets, returned, swaps)
    for (int i = 0; i < N; i++) {
        int v;
#pragma acc atomic
        count[twice(i) % 4] += 2;
#pragma acc atomic update
        sum = i * 0.5 + sum;
#pragma acc atomic
        flipped = 1 - flipped;
#pragma acc atomic
        mask |= 1 << i % 7;
#pragma acc atomic capture
        v = up++;
        tickets += v;
#pragma acc atomic write
        seen[v] = 1;
#pragma acc atomic capture
        {
            down = down - 1;
            v = down;
        }
        returned += v;
#pragma acc atomic capture
        {
            v = swapped;
            swapped = i;
        }
        swaps += v;
    }
    int all = 0;
    for (int i = 0; i < N; i++)
        all += seen[i];
    printf("%d %d %.1f %d %d\n", count[0], count[2], sum, flipped, mask);
    printf("%d %ld %ld %ld\n", all, tickets, returned, swaps + swapped);

    int owner = -1, winners = 0;
    double copy = 0;
#pragma omp parallel for reduction(+: winners)
    for (int i = 0; i < N; i++) {
        int won;
#pragma omp atomic seq_cst
        ++p->hits;
#pragma omp atomic compare
        if (highest < i) { highest = i; }
#pragma omp atomic compare
        lowest = lowest > i ? i : lowest;
#pragma omp atomic compare capture
        { won = owner == -1; if (won) { owner = i; } }
        winners += won;
    }
#pragma omp atomic read acquire
    copy = cell.hits;
    printf("%.0f %d %.0f %d\n", copy, highest, lowest, winners);
    return 0;
}
