/* `bind` holds in the routines that a region reaches, and not in the host's calls of them. */
#include <stdio.h>

#pragma acc routine seq
int fast(int x) { return 100 * x; }

#pragma acc routine seq bind(fast)
int plain(int x) { return x; }

#pragma acc routine seq
int middle(int x) { return plain(x) + 1; }

static int outer(int x) { return x > 2 ? outer(x - 1) : middle(x); }

int main(void)
{
    int a[4];
#pragma acc parallel loop copyout(a)
    for (int i = 0; i < 4; i++)
        a[i] = outer(i) + plain(10);
    printf("%d %d %d %d %d\n", a[0], a[1], a[2], a[3], outer(2));
}
