// Each FINDING names the kind and the element that is reported at its line, and nothing else is.
#include <omp.h>
#include <stdio.h>

static int a[4], b[4], c[4], d[4], e[4], turn;

// It fixes the order of this run, but a relaxed atomic promises none.
static void after_the_first_thread(void)
{
    if (omp_get_thread_num() == 0)
#pragma omp atomic write
        turn = 1;
    for (int seen = 0; !seen;)
#pragma omp atomic read
        seen = turn;
}

static void under_one_lock(void)
{
#pragma omp parallel
#pragma omp critical
    {
#pragma acc serial copy(a) async(omp_get_thread_num())
        a[1]++;
#pragma acc wait(omp_get_thread_num())
    }
}

// A barrier waits for the tasks of its own team.
static int beside_a_team(void)
{
    int late[1], seen = 0;
#pragma omp target map(from: late) nowait
    late[0] = 1;
#pragma omp parallel
    {
#pragma omp single
#pragma omp target map(tofrom: b) nowait
        b[1] = 1;
#pragma omp master
        seen = b[1];
    }
    seen += late[0]; // FINDING async-pending late[0]
#pragma omp taskwait
    return seen + late[0];
}

int main(void)
{
    int sink[3];
    under_one_lock();
    beside_a_team();
#pragma acc data create(a, b, c) copyin(d, e)
    {
#pragma acc serial
        a[0] = b[0] = c[0] = d[0] = 1;
#pragma acc update self(a[0:1]) async(1)
#pragma acc update self(b[0:1]) async(2)
#pragma acc serial async(3)
        d[0] = 2;
#pragma acc serial async(1)
        e[0] = 2;
#pragma omp parallel num_threads(2)
        {
#pragma omp barrier
            if (omp_get_thread_num() == 0) {
#pragma acc wait
#pragma acc update self(c[0:1])
                after_the_first_thread();
            } else {
                after_the_first_thread();
#pragma acc wait(1)
                sink[0] = a[0];
                sink[1] = b[0]; // FINDING race b[0]
                sink[2] = c[0]; // FINDING race c[0]
#pragma acc serial
                d[1] = e[0] + d[0]; // FINDING queue-conflict d[0]
            }
        }
    }
    puts(sink[0] ? "ran on" : "");
}
