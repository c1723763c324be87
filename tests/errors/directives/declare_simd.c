#pragma omp declare simd uniform(step) linear(i:1) aligned(a) uniform(a)
float fine(float *a, int i, int step);

#pragma omp declare simd uniform(n) /* ERROR: 'n' is not an argument */
float unknown(float x);

#pragma omp declare simd uniform(i) linear(i) /* ERROR: 'i' is already in 'uniform' */
float twice(int i);

#pragma omp declare simd simdlen(0) /* ERROR: needs a positive constant */
float no_lanes(float x) { return x; }
