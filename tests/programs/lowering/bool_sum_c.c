// A sum into a bool is still 0 or 1.
#include <stdbool.h>
#include <stdio.h>

int main(void)
{
    bool any = true;
#pragma acc parallel loop reduction(+:any)
    for (int i = 0; i < 100000; i++)
        any += i % 3;
    printf("%d\n", any);
    return 0;
}
