// A pointer just past a mapped array lies in no mapping, yet must mean its end on the device.
#include <stdio.h>

int main(void)
{
    int a[40] = {0}, *first = a, *end = a + 40, total = 0;
#pragma acc data copy(a)
    {
#pragma acc parallel loop
        for (int *p = first; p < end; p++)
            *p = 1;
#pragma acc parallel loop
        for (int i = 0; i < end - first; i++)
            first[i] += i;
#pragma acc serial copy(total)
        for (const int *p = first; p != end; p++)
            total += *p;
    }
    printf("%d %d\n", total, a[39]);
    return 0;
}
