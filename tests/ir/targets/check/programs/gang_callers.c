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
#pragma acc routine gang
int clear(int *all, const int *count, int *last);
#pragma acc routine seq
void keep_output(int *place, int value);

int main(void)
{
    int a[64] = {0}, b[64], c[8] = {0}, counter[1] = {0};
#pragma acc parallel copy(a, b, c, counter)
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
        int count = 64, last = 0, half = clear(b, &count, &last);
        c[5] = count + half;
        keep_output(c, last);
        own = 5;
        c[7] = own;
    }
    puts("ran on");
}
