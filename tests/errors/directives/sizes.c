void f(double p[2])
{
    double a[8], b[4][4];
    int i;
#pragma acc update self(a[0:9]) // ERROR: reaches outside the array
#pragma omp target update to(b[2:3][0:4]) // ERROR: reaches outside the array
#pragma acc update self(a[-1:2]) // ERROR: reaches outside the array
#pragma acc update self(a[8:0], p[0:9])
#pragma acc parallel loop num_gangs(0) // ERROR: needs a positive
    for (i = 0; i < 8; i++)
        a[i] = 0;
#pragma acc parallel loop reduction(+:i) // ERROR: is the loop's index
    for (i = 0; i < 8; i++)
        a[i] = 0;
#pragma omp parallel
    {
        int own = 0;
#pragma omp for reduction(+:own) // ERROR: must be shared
        for (i = 0; i < 8; i++)
            own++;
    }
}
