// Private copies, region control flow, empty constructs, target privatizers and loop shapes.
#include <stdio.h>

#define N 24

#pragma acc routine seq
static int first_factor(int n) {
  if (n < 2) return -1;
  for (int d = 2; d * d <= n; d++)
    if (n % d == 0) return d;
  return n;
}

static long weighted(const int *a) {
  long sum = 0;
  for (int i = 0; i < N; i++) sum += (long)(i + 1) * a[i];
  return sum;
}

static void recipes(void) {
  int a[N], table[3] = {5, 7, 11}, scratch[2], scale = 3, seed = 100;
  long total = 1000;
#pragma acc parallel loop firstprivate(table) private(scratch) reduction(+ : total) copyout(a)
  for (int i = 0; i < N; i++) {
    scratch[0] = table[i % 3];
    scratch[1] = scale * i;
    a[i] = scratch[0] + scratch[1];
    total += a[i];
  }
#pragma acc serial firstprivate(seed) copy(a)
  {
    seed += 1;
    a[0] = seed;
  }
  printf("recipes %ld %ld %d\n", weighted(a), total, seed);
}

static void control_flow(int none) {
  int a[N], carried = 1, t;
#pragma acc parallel loop copyout(a)
  for (int i = 0; i < N; i++) {
    t = i;
    for (int j = 0; j < none; j++) t = -1;
    if (i % 2) t *= 2;
    a[i] = t;
  }
#pragma acc kernels copy(a)
  for (int i = 0; i < N; i++) {
    a[i] += carried;
    carried = a[i] % 7;
  }
  printf("control flow %ld %d\n", weighted(a), carried);
}

static void empty_constructs(void) {
  int a[N] = {0};
#pragma acc data copy(a)
  {
#pragma acc parallel loop async(1)
    for (int i = 0; i < N; i++) a[i] = i;
#pragma acc parallel wait(1) async(2)
    {}
#pragma acc parallel loop async(2) if (1)
    for (int i = 0; i < N; i++) a[i] *= a[i];
#pragma acc update device(a) if (0)
#pragma acc serial wait
    {}
  }
  printf("empty constructs %ld\n", weighted(a));
}

static void target_privatizers(void) {
  int own = 4, pair[2] = {1, 2}, results[2];
#pragma omp target private(own) firstprivate(pair) map(from : results[0 : 1])
  {
    own = 10;
    pair[0] += own;
    results[0] = pair[0] + pair[1];
  }
#pragma omp target private(own) firstprivate(pair) map(from : results[1 : 1])
  {
    own = 20;
    pair[1] += own;
    results[1] = pair[0] + pair[1];
  }
  printf("target %d %d %d %d %d\n", results[0], results[1], own, pair[0], pair[1]);
}

static void loop_shapes(int step) {
  int a[N] = {0};
#pragma acc parallel loop collapse(2) copy(a)
  for (int i = 3; i >= 0; i--)
    for (int j = 0; j <= 5; j += step) a[6 * i + j] = 10 * i + j;
#pragma acc parallel loop copy(a)
  for (int i = N - 1; i > 0; i -= step + 1) {
    if (i % 4 == 0) goto next;
    if (i % 5 == 0) continue;
    a[i] += first_factor(i);
  next:
    a[i] += 1;
  }
  printf("loop shapes %ld\n", weighted(a));
}

int main(void) {
  recipes();
  control_flow(0);
  empty_constructs();
  target_privatizers();
  loop_shapes(2);
  return 0;
}
