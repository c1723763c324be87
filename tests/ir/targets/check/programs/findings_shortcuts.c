// Each FINDING names the kind and the element that is reported at its line, and nothing else is.
// These look like what a shortcut of the host's passes over, and must not be.
#include <omp.h>
#include <stdio.h>

#define N 64
static int a[N][N], b[N], order[N], shared, sink;

static void repeats(void)
{
    int guarded = 0, late = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel
    {
        omp_set_lock(&lock);
        guarded = 1;
        omp_unset_lock(&lock);
        guarded = 2; // FINDING race guarded
        int mine = late;
#pragma omp barrier
        for (int i = 0; i < 2; i++) {
            if (i)
                mine += late;
#pragma omp barrier
#pragma omp master
            late = mine; // FINDING race late
        }
    }
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            if (j == 9 && order[i] < 2)
                shared = i; // FINDING race shared
}

static void fill(int (*rows)[N])
{
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            rows[i][j] = j; // FINDING race rows[0][0]
}

// A loop that is all of an inner team's work can still meet the outer team's.
static void lone_loops(int *alias)
{
#pragma omp parallel num_threads(2)
    fill(a);
#pragma omp parallel for
    for (int i = 0; i < N - 1; i++)
        b[i] = alias[i + 1]; // FINDING race b[1]
}

static void parts_of_loops(void)
{
#pragma omp parallel for
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < N; j++)
            a[i][j] = a[3][j] + a[4][j] + a[1 - i][order[j]]; // FINDING race a[0][0]
}

static void lanes(void)
{
    int carried = 0;
#pragma omp simd
    for (int j = 0; j < N; j++) {
        b[j] = carried;
        carried = j; // FINDING race carried
    }
}

int main(void)
{
    for (int i = 0; i < N; i++)
        order[i] = i;
    repeats();
    lone_loops(b);
    parts_of_loops();
    lanes();
    puts(sink ? "" : "ran on");
}
