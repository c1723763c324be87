// Each FINDING names the kind and the element that is reported at its line, and nothing else is.
// In a file that uses `detach`, tasks really are deferred.
#include <omp.h>
#include <stdio.h>

int main(void)
{
    int awaited = 0, late = 0;
#pragma omp parallel
    {
#pragma omp critical
        {
            omp_event_handle_t event;
#pragma omp task detach(event)
            awaited++;
            omp_fulfill_event(event);
#pragma omp taskwait
            awaited++;
        }
#pragma omp critical(other)
#pragma omp task
        late++; // FINDING race late
    }
    puts("ran on");
}
