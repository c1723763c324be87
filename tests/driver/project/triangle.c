#include "settings.h"

int triangle(void) {
    int total = 0;
#pragma acc parallel loop reduction(+:total)
    for (int i = 1; i <= TERMS; i++)
        total += i;
    return total;
}
