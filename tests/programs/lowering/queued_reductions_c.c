// Reductions on several queues at once, into single elements of one array.
#include <stdio.h>

int main(void)
{
    int n = 500, odd[6] = {0};
#pragma acc data copy(odd)
    {
        for (int q = 0; q < 6; q++) {
#pragma acc parallel loop async(q) reduction(+:odd[q])
            for (int i = 0; i < n; i++)
                odd[q] += i * q % 2;
        }
#pragma acc wait
    }
    printf("%d %d %d\n", odd[0], odd[1], odd[5]);
    return 0;
}
