// A pointer that is on the device already is compared with what the region sees, not the host.
#include <stdio.h>

int main(void)
{
    int a[8] = {0}, same = 0, distance = 0, *there;
#pragma omp target data map(to: a)
    {
#pragma omp target data use_device_addr(a)
        there = a;
#pragma omp target map(to: a) map(from: same, distance) is_device_ptr(there)
        same = a == there, distance = &a[5] - there;
    }
    printf("%d %d\n", same, distance);

    same = distance = 0;
#pragma acc data copyin(a)
    {
#pragma acc host_data use_device(a)
        there = a;
#pragma acc serial copyout(same) deviceptr(there)
        same = there + 1 == &a[1];
#pragma acc data deviceptr(there)
#pragma acc serial copyout(distance)
        distance = &a[3] - there;
    }
    printf("%d %d\n", same, distance);
}
