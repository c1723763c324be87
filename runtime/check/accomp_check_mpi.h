/* What the checker asks of the program's own MPI library, and keeps of its calls. */
#ifndef ACCOMP_CHECK_MPI_H
#define ACCOMP_CHECK_MPI_H

#include "accomp_check_state.h"

/* A handle is an int in MPICH and a pointer in Open MPI; either is passed in one register. */
typedef intptr_t accomp_handle;
#define WEAK __attribute__((weak))

typedef struct {
    int role, peer;
    long count;
    const int *counts, *displacements;
    accomp_handle type, communicator;
} accomp_message;

/* The queue of the request that was made or started last. */
int accomp_check_queue_of_request(void);
/* The latest request is persistent, and has this buffer. */
void accomp_check_keep_buffer(uintptr_t buffer, const accomp_message *message, accomp_site *site);

#endif
