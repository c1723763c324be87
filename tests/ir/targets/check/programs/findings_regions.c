// Each FINDING names the kind and the element that is reported at its line, and nothing else is.
#include <omp.h>
#include <openacc.h>
#include <stdio.h>

#define N 64
static int a[N], b[N], c[N], many[1100];

#pragma acc routine gang
static void fill(int *all)
{
#pragma acc loop gang
    for (int i = 0; i < N; i++)
        all[i] = i;
}

static void gangs(void)
{
    int mine = 0, same = 3;
#pragma acc parallel copy(a, b) firstprivate(mine)
    {
#pragma acc loop gang
        for (int i = 0; i < N; i++)
            if (a[i] >= 0)
                mine = i;
        b[0] = same + 1;
        b[1] = mine; // FINDING race b[1]
    }
#pragma acc parallel copy(a, b)
    {
        fill(a);
        b[0] = a[9]; // FINDING race a[9]
    }
#pragma acc parallel copy(a, b, c)
    {
#pragma acc loop gang
        for (int i = 0; i < N; i++)
            a[i] = i;
#pragma acc loop auto
        for (int i = 0; i < N; i++)
            c[i] += 1;
        b[0] += 1; // FINDING race b[0]
    }
}

#pragma omp declare target
static void share_out(int *all)
{
#pragma omp distribute
    for (int i = 0; i < N; i++)
        all[i] += 1;
}

static void by_team(int *all)
{
    all[omp_get_team_num()] += 1;
    all[9 + omp_get_team_num() / 2] += 1; // FINDING race all[9]
}
#pragma omp end declare target

static void teams(void)
{
#pragma omp target teams map(a, b)
    {
        share_out(a);
        b[0] += 1; // FINDING race b[0]
    }
#pragma omp target teams map(a)
    by_team(a);
#pragma omp target teams map(a, b)
    {
        int mine = omp_get_team_num();
#pragma omp distribute
        for (int i = 0; i < N; i++)
            a[i] = i;
        b[0] = mine; // FINDING race b[0]
    }
}

static void readers(void)
{
#pragma acc data copy(a, b, c)
    {
#pragma acc parallel loop async(1)
        for (int i = 0; i < N; i++)
            b[i] = a[i];
#pragma acc parallel loop async(2)
        for (int i = 0; i < N; i++)
            c[i] = a[i];
#pragma acc parallel loop async(1)
        for (int i = 0; i < N; i++)
            a[i] = 0; // FINDING queue-conflict a[0]
#pragma acc wait
#pragma acc parallel loop
        for (int i = 0; i < 3; i++) {
            if (i == 0) {
#pragma acc atomic read
                b[0] = a[0];
            } else if (i == 1) {
                b[1] = a[0];
            } else {
#pragma acc atomic write
                a[0] = 1; // FINDING race a[0]
            }
        }
    }
}

static void launchers(void)
{
#pragma acc data copy(a, b)
#pragma omp parallel num_threads(2)
    {
        int queue = omp_get_thread_num();
#pragma acc serial async(7)
        a[0]++;
#pragma acc wait(7)
        for (int turn = 0; turn < 2; turn++) {
            static int finished;
            if (turn != queue)
                continue;
            while (__atomic_load_n(&finished, __ATOMIC_RELAXED) != turn) {}
#pragma acc serial async(queue)
            b[0]++; // FINDING queue-conflict b[0]
#pragma acc wait(queue)
            __atomic_store_n(&finished, turn + 1, __ATOMIC_RELAXED);
        }
    }
}

static void many_queues(void)
{
#pragma acc data copy(many)
    {
        for (int i = 0; i < 1100; i++) {
#pragma acc serial async(i)
            many[i == 1024 ? 0 : i] = i; // FINDING queue-conflict many[0]
        }
#pragma acc wait
    }
}

struct holder {
    int size, *data;
};

static int first_of(const int *values)
{
    return values[0]; // FINDING device-address values[0]
}

static int second_of(const int *values)
{
    return values[1];
}

static int *pass_on(int *values)
{
    return values + 2;
}

static int addresses(void)
{
    int sum = 0, *either;
    struct holder held, copied;
#pragma acc data copy(a)
    {
#pragma acc host_data use_device(a)
        {
            sum += first_of(a);
            held.data = a;
        }
        sum += second_of(a);
        copied = held;
        sum += copied.data[3]; // FINDING device-address copied.data[3]
        held.data = a;
        sum += held.data[3];
        either = pass_on(acc_deviceptr(a));
        sum += either[0]; // FINDING device-address either[0]
        either = pass_on(a);
        sum += either[0];
        either = sum >= 0 ? acc_deviceptr(a) : a;
        sum += either[4]; // FINDING device-address either[4]
        either = acc_hostptr(either);
        sum += either[4];
    }
    return sum;
}

int main(void)
{
    gangs();
    teams();
    readers();
    launchers();
    many_queues();
    addresses();
    puts("ran on");
}
