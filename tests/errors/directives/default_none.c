// Under default(none) only loop indices and local variables need no clause.
void scale(int n, double *a, double factor)
{
#pragma acc parallel loop default(none) copy(a[0:n]) firstprivate(n)
    for (int i = 0; i < n; i++)
        a[i] *= factor; // ERROR: 'factor' needs a data clause
}
