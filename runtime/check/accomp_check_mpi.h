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

/* The parts of the host's memory that a request uses. */
typedef struct accomp_part accomp_part;

/* Raises any conflict with the earlier uses of the memory, and adds it to the list. */
bool accomp_check_add_part(accomp_part **parts, uintptr_t start, size_t bytes, bool is_written,
                           accomp_site *site);
/* The request has ended. */
void accomp_check_end_parts(accomp_part *parts);

/* These are of the request that was made or started last. Its queue is for the device's memory. */
bool accomp_check_request_failed(void);
int accomp_check_queue_of_request(void);
accomp_part **accomp_check_parts_of_request(void);
/* The latest request is persistent, and has this buffer. */
void accomp_check_keep_buffer(uintptr_t buffer, const accomp_message *message, accomp_site *site);

#endif
