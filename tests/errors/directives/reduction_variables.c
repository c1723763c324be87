void f(const int n, int *a)
{
    int sum = 0;
#pragma acc parallel loop reduction(+:n) // ERROR: is constant
    for (int i = 0; i < 4; i++)
        a[i] = n;
#pragma omp for reduction(+:sum) // ERROR: must be shared
    for (int i = 0; i < 4; i++)
        sum += a[i];
}
