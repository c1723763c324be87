/* STREAM's triad: how much of a device's memory bandwidth a plain loop gets.
 * Arguments: elements, repetitions. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void)
{
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 1 << 20, repetitions = argc > 2 ? atoi(argv[2]) : 10;
    double *a = malloc(n * sizeof *a), *b = malloc(n * sizeof *b), *c = malloc(n * sizeof *c);
    double best = 1e30;
    for (int i = 0; i < n; i++)
        b[i] = c[i] = i % 7;
#pragma acc data copyout(a[0:n]) copyin(b[0:n], c[0:n])
    for (int repetition = 0; repetition < repetitions; repetition++) {
        double start = now();
#pragma acc parallel loop present(a[0:n], b[0:n], c[0:n])
        for (int i = 0; i < n; i++)
            a[i] = b[i] + 0.5 * c[i];
        double seconds = now() - start;
        best = seconds < best ? seconds : best;
    }
    printf("last = %.1f\nGB/s = %.0f\n", a[n - 1], 3e-9 * n * sizeof *a / best);
    free(a), free(b), free(c);
    return 0;
}
