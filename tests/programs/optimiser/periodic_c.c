/* Subscripts that wrap round, and one index taken apart into two. */
#include <stdio.h>

enum { N = 90000 };
static int a[N], b[N];

static long ring(int n, int shift)
{
    long total = 0;
#pragma acc parallel loop reduction(+:total)
    for (int i = 0; i < n; i++) {
        b[i] = a[(i + 1) % n] - a[(i - 1 + n) % n] + a[(i + shift) % n + 9] * ((i + shift) / n);
        total += b[i] * (i & 3);
    }
    return total;
}

static long flattened(int rows, int columns)
{
    long total = 0;
#pragma acc parallel loop
    for (int cell = 0; cell < rows * columns; cell++) {
        int row = cell / columns, column = cell % columns;
        b[cell] = a[row] * a[column + 1] + column;
    }
#pragma acc parallel loop collapse(2) reduction(+:total)
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            total += b[(row + 1) % rows * columns + (column + 2) % columns] * (column - row);
    return total;
}

int main(void)
{
    for (int i = 0; i < N; i++)
        a[i] = i * 7 % 19;
    const int sizes[] = {0, 1, 5, 100, N - 10};
    for (int s = 0; s < 5; s++) {
        printf("%ld ", ring(sizes[s], -8));
        printf("%ld ", ring(sizes[s], 77));
        printf("%ld\n", flattened(sizes[s] % 301, s ? 290 / s : 0));
    }
}
