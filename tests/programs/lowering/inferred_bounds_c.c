// Pointers with no clause: their data is copied if it is not on the device, and found if it is.
#include <stdio.h>
#include <stdlib.h>

static void smooth(int n, int m, const double *in, double (*out)[8])
{
#pragma acc parallel loop
    for (int i = 1; i < n - 1; i++)
        for (int j = 0; j < m; j++)
            out[i][j] = in[(i - 1) * m + j] + in[(i + 1) * m + j];
}

int main(void)
{
    int n = 20;
    double *in = malloc(n * 8 * sizeof *in), (*out)[8] = calloc(n, sizeof *out);
#pragma acc kernels
    for (int i = 0; i < n * 8; i++)
        in[i] = i % 5;
    smooth(n, 8, in, out);
    printf("%g %g\n", out[1][0], out[18][7]);
#pragma acc data copyin(in[0:n * 8]) copy(out[1:n - 2])
    smooth(n, 4, in, out);
    smooth(0, 0, NULL, NULL);
    printf("%g %g %g\n", out[1][0], out[18][3], out[18][7]);
    free(in), free(out);
    return 0;
}
