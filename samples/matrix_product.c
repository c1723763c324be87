/* The product of two dense matrices, an element to each GPU thread.
   Argument: rows. */
#include <stdio.h>
#include <stdlib.h>

static void multiply(int n, const double *restrict a, const double *restrict b,
                     double *restrict c) {
#pragma acc parallel loop collapse(2) copyin(a[0:n * n], b[0:n * n]) copyout(c[0:n * n])
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            double total = 0;
#pragma acc loop seq
            for (int k = 0; k < n; k++)
                total += a[i * n + k] * b[k * n + j];
            c[i * n + j] = total;
        }
    }
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 400;
    size_t bytes = (size_t)n * n * sizeof(double);
    double *a = malloc(bytes), *b = malloc(bytes), *c = malloc(bytes);
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            a[i * n + j] = (i + 2 * j) % 7 / 7.0;
            b[i * n + j] = (3 * i + j) % 11 / 11.0;
        }
    }

    multiply(n, a, b, c);

    double trace = 0, weighted = 0;
    for (int i = 0; i < n; i++) {
        trace += c[i * n + i];
        for (int j = 0; j < n; j++)
            weighted += c[i * n + j] * (j + 1) / (i + 1);
    }
    printf("trace = %.9e\n", trace);
    printf("weighted sum = %.9e\n", weighted);
    free(a);
    free(b);
    free(c);
    return 0;
}
