// Each FINDING names the kind and the element that is reported at its line, and nothing else is.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define SELF MPI_COMM_SELF
static int sink;

static void buffers_on_the_host(void)
{
    int out[4] = {0}, in[4], grid[4][4] = {{0}};
    MPI_Request requests[3];
    MPI_Datatype column;
    MPI_Type_vector(4, 1, 4, MPI_INT, &column);
    MPI_Type_commit(&column);
    MPI_Irecv(in, 2, MPI_INT, MPI_ANY_SOURCE, 1, SELF, &requests[0]);
    MPI_Irecv(&grid[0][0], 1, column, 0, 2, SELF, &requests[1]);
    MPI_Irecv(&grid[0][1], 1, column, MPI_PROC_NULL, 2, SELF, &requests[2]);
    MPI_Send(out, 2, MPI_INT, 0, 1, SELF);
    MPI_Send(out, 4, MPI_INT, 0, 2, SELF);
    in[2] = grid[2][1] = 1;
    sink = in[1];      // FINDING async-pending in[1]
    grid[3][0] = 1;    // FINDING async-pending grid[3][0]
    MPI_Send(in, 1, MPI_INT, MPI_PROC_NULL, 0, SELF);
    MPI_Bcast(in, 1, MPI_INT, 0, SELF); // FINDING async-pending in[0]
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    sink = in[0] + grid[1][0];
    MPI_Type_free(&column);
}

static void sends_that_end_at_once(void)
{
    int first = 1, second = 2, in[2], *block = calloc(1, sizeof *block);
    MPI_Request made, sends[3], receives[3];
    for (int i = 0; i < 3; i++)
        MPI_Irecv(i < 2 ? &in[i] : &sink, 1, MPI_INT, 0, i, SELF, &receives[i]);
    for (int i = 0; i < 3; i++) {
        MPI_Isend(i == 0 ? &first : i == 1 ? &second : block, 1, MPI_INT, 0, i, SELF, &made);
        sends[i] = made;
    }
    MPI_Waitall(3, receives, MPI_STATUSES_IGNORE);
    MPI_Wait(&sends[1], MPI_STATUS_IGNORE);
    second = first;
    first = 0;   // FINDING async-pending first
    free(block); // FINDING async-pending block
    MPI_Waitall(3, sends, MPI_STATUSES_IGNORE);
    first = second;
}

static void persistent(void)
{
    int out[2] = {0}, in[2] = {0}, done = 0, which;
    MPI_Request requests[2];
    MPI_Recv_init(in, 2, MPI_INT, 0, 0, SELF, &requests[0]);
    MPI_Send_init(out, 2, MPI_INT, 0, 0, SELF, &requests[1]);
    for (int step = 0; step < 3; step++) {
        out[0] = in[0] + 1;
        MPI_Startall(2, requests);
        if (step == 1)
            out[1] = 1; // FINDING async-pending out[1]
        MPI_Waitany(2, requests, &which, MPI_STATUS_IGNORE);
        for (done = 0; !done;)
            MPI_Test(&requests[!which], &done, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

// As a library that accomp did not compile would.
static void completed_unseen(void)
{
    int value = 0;
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, 0, 0, SELF, &request);
    MPI_Send(&sink, 1, MPI_INT, 0, 0, SELF);
    PMPI_Wait(&request, MPI_STATUS_IGNORE);
    sink = value;
}

static void beside_a_device(void)
{
    int out[2] = {1, 2}, in[4] = {0}, other = 0, done = 0;
    MPI_Request requests[2];
    MPI_Status status;
#pragma acc data copyin(in)
    {
        MPI_Irecv(in, 2, MPI_INT, 0, 0, SELF, &requests[0]);
        MPI_Irecv(&other, 1, MPI_INT, 0, 1, SELF, &requests[1]);
#pragma acc serial copyout(sink)
        sink = in[0];
        MPI_Send(out, 2, MPI_INT, 0, 0, SELF);
        MPI_Send(out, 1, MPI_INT, 0, 1, SELF);
        while (!done)
            MPI_Request_get_status(requests[0], &done, MPI_STATUS_IGNORE);
        sink = in[1] + other; // FINDING async-pending other
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
#pragma acc serial copyout(sink)
        sink = in[0]; // FINDING stale-on-device in[0]
        MPI_Sendrecv(out, 2, MPI_INT, 0, 0, in, 4, MPI_INT, MPI_ANY_SOURCE, 0, SELF, &status);
#pragma acc update device(in[0:2])
#pragma acc serial copyout(sink)
        sink = in[1] + in[3];
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    buffers_on_the_host();
    sends_that_end_at_once();
    persistent();
    completed_unseen();
    beside_a_device();
    MPI_Finalize();
    puts("ran on");
}
