/* samples/mandelbrot.c, ported to OpenMP for CPU cores. */
#include <stdio.h>
#include <stdlib.h>

static int escape_time(double cx, double cy, int most) {
    double x = 0, y = 0;
    int count = 0;
    while (count < most && x * x + y * y <= 4) {
        double next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
        count++;
    }
    return count;
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 512;
    int most = argc > 2 ? atoi(argv[2]) : 256;
    double pixel = 2.5 / n;
    int *image = malloc((size_t)n * n * sizeof *image);

#pragma omp parallel for schedule(dynamic)
    for (int row = 0; row < n; row++)
        for (int column = 0; column < n; column++)
            image[row * n + column] =
                escape_time(-2 + (column + 0.5) * pixel, -1.25 + (row + 0.5) * pixel, most);

    long inside = 0, iterations = 0;
    for (int i = 0; i < n * n; i++) {
        inside += image[i] == most;
        iterations += image[i];
    }
    printf("area = %.6f\n", inside * pixel * pixel);
    printf("iterations = %ld\n", iterations);
    free(image);
    return 0;
}
