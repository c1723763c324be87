// The callers of gang_routines.c.
#include <stdio.h>

#pragma acc routine seq
void put_second(int *place, int first, int second);
#pragma acc routine seq
void keep_twice(int *place, int value);
#pragma acc routine seq
void keep_result(int *place, int value);
#pragma acc routine seq
void keep_indirectly(int *place, int value);
#pragma acc routine seq
int ticket(int *counter);
#pragma acc routine seq
int constant(void);

int main(void)
{
    int a[64] = {0}, c[5] = {0}, counter[1] = {0};
#pragma acc parallel copy(a, c, counter)
    {
        void (*store)(int *, int) = keep_indirectly;
        int most = 0;
#pragma acc loop gang
        for (int i = 0; i < 64; i++)
            most = a[i] > most ? a[i] : most;
        int own = ticket(counter);
        put_second(c, most, constant());
        keep_twice(c, most);
        keep_result(c, own);
        store(c, most);
    }
    puts("ran on");
}
