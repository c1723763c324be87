/* gcc 12's loop distribution at -O3 reverses the dependence here, so the driver turns it off. */
#include <stdio.h>

enum { SIDE = 112 };
static double memory[2 * SIDE * SIDE];

static long sweep(int n, int side, double a[][side], double b[][side])
{
    long total = 0;
    for (long i = 1; i <= n; i++)
        for (long j = 0; j < n; j++) {
            total += (int)b[j + 9][i + 9];
            if (a[i + 8][j + 9] > 1)
                b[i + 8][j + 8] = a[j + 8][i + 10];
        }
    return total;
}

int main(void)
{
    for (volatile int n = 0; n < 9; n++) {
        for (int i = 0; i < 2 * SIDE * SIDE; i++)
            memory[i] = (i * 7 + i / 13) % 11 - 3;
        printf("%ld\n", sweep(n, SIDE, (void *)memory, (void *)(memory + SIDE * SIDE)));
    }
}
