// Regions over globals, VLAs and members; kernels of several parts; all three levels.
#include <stdio.h>
#include <stdlib.h>
#include <math.h>
#include <string.h>
#include <stdbool.h>
typedef struct { int n; double *x; double m[2][2]; } body;
int gi, gj; double gt; static double table[8][8];
static void scale(int n, int m, double a[n][m], double f) {
#pragma acc kernels copy(a[0:n][0:m])
  for (gi = 0; gi < n; gi++) for (gj = 0; gj < m; gj++) { gt = a[gi][gj]; a[gi][gj] = gt * f; }
}
static double norm(const body *b) { double s = 0;
#pragma acc parallel loop reduction(+:s) copyin(b[0:1], b->x[0:b->n])
  for (int i = 0; i < b->n; i++) s += b->x[i] * b->m[i&1][0];
  return s; }
int main(void) {
  size_t n = 50; double (*a)[7] = malloc(5 * sizeof *a); 
  for (int i = 0; i < 5; i++) for (int j = 0; j < 7; j++) a[i][j] = i + j;
  scale(5, 7, a, 2); printf("%g %d %d %g\n", a[4][6], gi, gj, gt);
  body b = {(int)n, calloc(n, 8), {{1, 2}, {3, 4}}};
  for (size_t i = 0; i < n; i++) b.x[i] = i;
  printf("%g\n", norm(&b));
  bool all = true; unsigned char bits = 0; float lo = INFINITY; long double big = 1; short k = 0;
  double *x = b.x;
#pragma acc parallel loop reduction(&&:all) reduction(|:bits) reduction(min:lo) reduction(+:k) copyin(x[:n])
  for (size_t i = n; i > 0; --i) { all = all && x[i-1] >= 0; bits |= 1 << (i % 7); lo = fminf(lo, x[i-1] + 2); k++; }
  printf("%d %d %g %d %Lg\n", all, bits, lo, k, big);
  int vla[n], tmp[4], i, j;
#pragma acc parallel private(tmp) copyout(vla)
  {
    int base = 3;
#pragma acc loop
    for (i = 0; i < (int)n; i++) { for (j = 0; j < 4; j++) tmp[j] = i * j + base; 
      switch (i % 3) { case 0: continue; case 1: tmp[0] = 0; break; default: tmp[1] = 0; }
    }
#pragma acc loop
    for (i = 0; i < (int)n; i++) { memset(tmp, 0, sizeof tmp); tmp[i & 3] = i; vla[i] = tmp[0] + tmp[1] + base; }
  }
  int sum = 0;
#pragma acc kernels
  { int acc = 0; for (int i = 0; i < (int)n; i++) acc += vla[i];
    for (int i = 0; i < 8; i++) for (int j = 0; j < 8; j++) table[i][j] = acc + i - j;
    while (sum < 3) sum++;
    if (sum == 3) for (int i = 0; i < 8; i++) table[i][i] = 0; }
  printf("%d %g %g\n", sum, table[7][0], table[3][3]);
  double rows[5];
#pragma acc parallel loop gang copyin(a[0:5]) num_gangs(2) num_workers(2) vector_length(4)
  for (int i = 0; i < 5; i++) { double s = 0, w[7];
#pragma acc loop worker
    for (int j = 0; j < 7; j++) { double t = 0;
#pragma acc loop vector reduction(+:t)
      for (int k = 0; k <= j; k++) t += a[i][k];
      w[j] = t; }
#pragma acc loop vector reduction(max:s)
    for (int j = 0; j < 7; j++) s = fmax(s, w[j]);
    rows[i] = s; }
  printf("%g %g\n", rows[0], rows[4]);
  for (int on = 0; on < 2; on++) {
#pragma acc kernels if(on) copy(x[0:n]) async(on)
    { for (size_t i = 0; i < n; i++) x[i] += 1; x[0] = x[1]; for (size_t i = 1; i < n; i++) x[i] += x[i-1]; }
#pragma acc wait
  }
  printf("%g\n", x[n-1]);
  return 0; }
