/* Reductions on the members of records. */
#include <stdio.h>

struct totals { double sum; int most, kept, bins[3]; };

static void through(struct totals *p, int n)
{
#pragma acc parallel loop reduction(+:p->sum) reduction(+:p->bins[0:3])
    for (int i = 0; i < n; i++) {
        p->sum += i;
        p->bins[i % 3]++;
    }
}

int main(void)
{
    struct totals s = {1, 0, 3, {0}};
    int n = 30000;
#pragma acc parallel loop reduction(+:s.sum) reduction(max:s.most)
    for (int i = 0; i < n; i++) {
        s.sum += i * s.kept;
        s.most = i > s.most ? i : s.most;
    }
    printf("%.0f %d %d\n", s.sum, s.most, s.kept);
#pragma acc data copy(s)
    {
#pragma acc parallel
#pragma acc loop gang reduction(+:s.sum)
        for (int i = 0; i < 300; i++) {
#pragma acc loop vector reduction(+:s.sum)
            for (int j = 0; j < 100; j++)
                s.sum += j;
        }
#pragma acc kernels loop reduction(+:s.kept)
        for (int i = 0; i < n; i++)
            s.kept += 2;
    }
    printf("%.0f %d %d\n", s.sum, s.most, s.kept);
    through(&s, n);
    printf("%.0f %d %d\n", s.sum, s.bins[0], s.bins[2]);
}
