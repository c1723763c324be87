// Triangular nests, with each bound moving each way, at sizes that leave partial tiles.
#include <stdio.h>

enum { N = 150 };
static double a[N][N], b[N][N], c[N][N], x[N];

static void products(int n)
{
#pragma acc parallel loop
    for (int i = 0; i < n; i++) {
        c[i][i] = 1;
#pragma acc loop
        for (int j = i + 1; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[k][i] * b[k][j];
            c[i][j] = sum;
        }
        x[i] = c[i][n - 1] + c[i][i];
    }
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
#pragma acc loop
        for (int j = 0; j < n - i; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i][k] * b[k][j];
            c[i][j] += sum;
        }
#pragma acc parallel loop collapse(2)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k <= i; k++)
                sum += a[i][k] * b[k][j];
            c[i][j] -= sum;
        }
}

static void columns(int n)
{
#pragma acc parallel loop
    for (int j = 0; j < n; j++)
        for (int k = 1; k < j - 1; k++)
            c[k][j] += (c[k - 1][j] > 0) + a[k][j];
#pragma acc parallel loop
    for (int j = 0; j < n; j++) {
        double running = x[j];
        for (int k = n - j; k < n; k++)
            c[k][j] += running = b[k][j] - running;
    }
}

int main(void)
{
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            a[i][j] = (i * 3 + j * j) % 7 - 3, b[i][j] = (i * i + j) % 5 - 2;
    for (int n = 0; n <= N; n += 1 + n) {
        products(n == 127 ? N : n), columns(n == 127 ? N : n);
        double sum = 0;
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
                sum += (c[i][j] + x[i]) * (i % 11 + j % 3);
        printf("%.0f\n", sum);
    }
}
