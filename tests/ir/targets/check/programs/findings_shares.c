// Each FINDING names the kind and the element that is reported at its line, and nothing else is.
// With four threads, one thread makes both accesses of each race here.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define N 64
static int a[N], b[N], c[N], d[N];

// Only static loops of one length, or with chunks, are shared out alike (OpenMP 5.2, 11.5.3).
static void after_nowait(void)
{
#pragma omp parallel
    {
#pragma omp for schedule(static) nowait
        for (int i = 0; i < N; i++)
            a[i] = i;
#pragma omp for schedule(static) nowait
        for (int i = 0; i < N; i++)
            b[i] = a[i];
#pragma omp for schedule(static)
        for (int i = 0; i < N - 1; i++)
            c[i] = i == 2 ? a[i] : 0; // FINDING race a[2]
#pragma omp for schedule(static) nowait
        for (int i = 0; i < N; i++)
            a[i] = i;
#pragma omp for schedule(static)
        for (int i = 0; i < N; i++)
            b[i] = i == 1 ? a[2] : a[i]; // FINDING race a[2]
#pragma omp for schedule(static, 2) nowait
        for (int i = 0; i < N; i++)
            a[i] = i;
#pragma omp for schedule(static, 2)
        for (int i = 0; i < N / 2; i++)
            b[i] = a[i ^ 1];
#pragma omp for schedule(dynamic) nowait
        for (int i = 0; i < N; i++)
            a[i] = i;
#pragma omp for schedule(static, 1)
        for (int i = 0; i < N; i++)
            b[i] = i == 5 ? a[i] : 0; // FINDING race a[5]
    }
}

static void several_readers(void)
{
#pragma omp parallel
    {
#pragma omp for nowait
        for (int i = 0; i < N; i++)
            b[i] = a[i == 3 ? 2 : i] + d[i];
#pragma omp for nowait
        for (int i = 0; i < N; i++)
            c[i] = d[i == 7 ? 6 : i];
#pragma omp for
        for (int i = 0; i < N; i++) {
            a[i] = 0; // FINDING race a[2]
            d[i] = 0; // FINDING race d[6]
        }
    }
}

static void around_the_loop(void)
{
    int early = 0, first = 0, late = 0, total = 0;
#pragma omp parallel
    {
#pragma omp master
        early = first = 1;
#pragma omp for nowait
        for (int i = 0; i < N; i++)
            a[i] = i == 0 ? first : i == 1 ? early : 0; // FINDING race early
#pragma omp critical
        total++;
#pragma omp master
        late = a[0] + a[3]; // FINDING race a[3]
    }
}

static void nested(void)
{
#pragma omp parallel
    {
#pragma omp for nowait
        for (int i = 0; i < 8; i++)
#pragma omp parallel for
            for (int j = 0; j < 8; j++)
                a[8 * i + j] = j;
#pragma omp for
        for (int i = 0; i < 8; i++) {
            b[i] = a[8 * i];
            c[i] = i ? 0 : a[8]; // FINDING race a[8]
        }
    }
}

static void own_data(void)
{
    int sums[4] = {0}, ready = 0, value = 0;
#pragma omp parallel num_threads(4)
    {
        int stack[2] = {0}, *heap = calloc(1, sizeof *heap), *mine = &sums[omp_get_thread_num()];
#pragma omp for nowait
        for (int i = 0; i < N; i++)
            *heap += ++stack[i % 2] + ++*mine;
#pragma omp for nowait
        for (int i = 0; i < 9; i++)
            *heap += stack[0] + *mine;
        free(heap);
    }
#pragma omp parallel
    {
#pragma omp master
        {
            value = 1;
#pragma omp atomic write release
            ready = 1;
        }
        for (int seen = 0; !seen;)
#pragma omp atomic read acquire
            seen = ready;
#pragma omp for
        for (int i = 0; i < N; i++)
            a[i] = value;
    }
}

static void own_shares(void)
{
#pragma omp parallel
    {
        int mine[N], count = 0, low = N, high = 0, won = 0;
#pragma omp for nowait
        for (int i = 0; i < N; i++) {
            a[mine[count++] = i] = b[i] = i;
            low = i < low ? i : low;
            high = i + 1;
        }
        for (int k = 0; k < count; k++)
            a[mine[k]]++;
        for (int i = low; i < high; i++)
            b[i]++;
#pragma omp single nowait
        won = c[0] = 1;
        if (won)
            c[0]++;
#pragma omp for schedule(static, 8) nowait
        for (int i = 0; i < N; i++)
            d[i] = i;
#pragma omp for schedule(static, 1)
        for (int block = 0; block < N / 8; block++)
            d[8 * block] += d[8 * block + 7];
    }
}

// Tasks that two iterations make are siblings only if one thread runs both.
static void tasks_of_iterations(void)
{
    int depended = 0, awaited = 0;
#pragma omp parallel
    {
        int before = 0, own = 0, loose = 0;
#pragma omp task depend(out: before) shared(before)
        before = 1;
#pragma omp for nowait
        for (int i = 0; i < N; i++) {
#pragma omp task depend(inout: own) depend(in: before) shared(own, before)
            own += before;
            if (i < 2)
#pragma omp task depend(inout: depended)
                depended++; // FINDING race depended
        }
#pragma omp task depend(in: own) shared(own, before)
        before = own;
#pragma omp barrier
#pragma omp for
        for (int i = 0; i < N; i++)
#pragma omp task shared(loose)
            loose = i; // FINDING race loose
#pragma omp for
        for (int i = 0; i < N; i++) {
            if (i == 0)
#pragma omp task
                awaited = 1;
            if (i == 1) {
#pragma omp taskwait
                a[i] = awaited; // FINDING race awaited
            }
        }
    }
}

int main(void)
{
    after_nowait();
    several_readers();
    around_the_loop();
    nested();
    own_data();
    own_shares();
    tasks_of_iterations();
    puts("ran on");
}
