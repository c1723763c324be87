/* samples/monte_carlo.c, ported to OpenMP for CPU cores. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static double uniform(uint32_t x) {
    x = (x ^ x >> 16) * 0x85ebca6bu;
    x = (x ^ x >> 13) * 0xc2b2ae35u;
    x ^= x >> 16;
    return (int32_t)(x >> 8) / 16777216.0;
}

int main(int argc, char **argv) {
    int points = argc > 1 ? atoi(argv[1]) : 20000000;
    int hits = 0;

#pragma omp parallel for simd reduction(+:hits)
    for (int i = 0; i < points; i++) {
        double x = uniform(2u * i), y = uniform(2u * i + 1);
        if (x * x + y * y < 1)
            hits++;
    }

    printf("hits = %d\n", hits);
    printf("pi = %.6f\n", 4.0 * hits / points);
    return 0;
}
