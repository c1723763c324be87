// Each FINDING names the kind and the element that is reported at its line, and nothing else is.
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

static omp_lock_t lock;

// The first thread holds the lock first, though nothing promises that.
static void in_turn(void (*first)(int *), void (*second)(int *))
{
    int cells[3] = {0};
#pragma omp parallel num_threads(2)
    {
        usleep(20000 * omp_get_thread_num());
        omp_set_lock(&lock);
        (omp_get_thread_num() ? second : first)(cells);
        omp_unset_lock(&lock);
    }
}

static void plainly(int *cells)
{
    cells[2] = 1;
}

static void awaited(int *cells)
{
#pragma omp task
    cells[2]++;
#pragma omp taskwait
}

static void outliving(int *cells)
{
#pragma omp task
    cells[0] = cells[2]; // FINDING race cells[2]
}

static void outliving_team(int *cells)
{
#pragma omp task
#pragma omp parallel
#pragma omp master
    cells[2] = 2; // FINDING race cells[2]
}

int main(void)
{
    omp_init_lock(&lock);
    in_turn(plainly, awaited);
    in_turn(awaited, plainly);
    in_turn(plainly, outliving);
    in_turn(plainly, outliving_team);
    puts("ran on");
}
