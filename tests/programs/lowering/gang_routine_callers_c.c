// Gangs share a gang routine's loop; the threads of the program's own team each run all of it.
#include <stdio.h>

#pragma acc routine gang
static void count_up(int *row, int n)
{
#pragma acc loop gang
    for (int i = n - 1; i >= 0; i -= 2)
        row[i] += i;
}

int main(void)
{
    int rows[4][50] = {{0}}, total = 0;
#pragma acc parallel num_gangs(3) copy(rows)
    count_up(rows[0], 50);
#pragma omp parallel for
    for (int r = 0; r < 4; r++)
        count_up(rows[r], 50 - r);
    for (int r = 0; r < 4; r++)
        for (int i = 0; i < 50; i++)
            total += rows[r][i];
    printf("%d\n", total);
    return 0;
}
