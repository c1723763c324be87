/* MPI's requests. Each has a queue, which is waited for when the library ends the request.
 *
 * The library nulls the handle of one that has ended, except of a persistent one.
 */
#include <string.h>

#include "accomp_check_mpi.h"

typedef accomp_handle handle;
typedef int callback(void *, void *);
WEAK handle PMPI_Request_f2c(int);
WEAK int PMPI_Request_c2f(handle), PMPI_Request_get_status(handle, int *, void *);
WEAK int PMPI_Grequest_start(callback *, callback *, callback *, void *, handle *);
WEAK int PMPI_Grequest_complete(handle), PMPI_Wait(handle *, void *);
WEAK int PMPI_Status_set_cancelled(void *, int);
WEAK int PMPI_Type_dup(handle, handle *), PMPI_Type_free(handle *);

/* Room for any library's MPI_Status. */
typedef long status[8];

typedef struct {
    uint64_t handle;
    uintptr_t slot; /* where the program had it put, or 0 */
    size_t bytes;
    int role, queue;
} request;

typedef struct {
    uintptr_t key; /* its handle */
    uintptr_t buffer;
    accomp_message message;
    accomp_site *site;
} persistent;

/* Those that have put work on their queues. */
static struct {
    request *items;
    size_t count;
} unfinished;
static void *persistents;
static _Thread_local request latest;
static _Thread_local struct {
    uint64_t *items;
    size_t count, bytes;
    uintptr_t array;
} awaited;

static uint64_t handle_at(uintptr_t address, size_t bytes)
{
    uint64_t value = 0;
    memcpy(&value, (const void *)address, bytes < sizeof value ? bytes : sizeof value);
    return value;
}

/* MPICH converts a Fortran handle with a cast. */
static handle for_library(uint64_t own, int role)
{
    return role & ACCOMP_MPI_FORTRAN && PMPI_Request_f2c ? PMPI_Request_f2c((int)own) : (handle)own;
}

static uint64_t for_program(handle given, int role)
{
    return role & ACCOMP_MPI_FORTRAN && PMPI_Request_c2f ? (uint32_t)PMPI_Request_c2f(given)
                                                         : (uint64_t)given;
}

static int fill_status(void *unused, void *result)
{
    (void)unused;
    return PMPI_Status_set_cancelled(result, 0);
}

static int do_nothing(void *unused, void *ignored)
{
    (void)unused, (void)ignored;
    return 0;
}

static handle new_ended_request(void)
{
    handle made = 0;
    PMPI_Grequest_start(fill_status, do_nothing, do_nothing, NULL, &made);
    PMPI_Grequest_complete(made);
    return made;
}

static uint64_t null_request(int role)
{
    static handle null;
    if (!null) {
        handle ended = new_ended_request();
        PMPI_Wait(&ended, (status){0});
        null = ended;
    }
    return for_program(null, role);
}

/* A library may give one handle to all the sends that ended at once. Each gets its own instead. */
static void make_distinct(request *made)
{
    handle given = for_library(made->handle, made->role);
    int has_ended = 0;
    if (made->role & (ACCOMP_MPI_RECEIVES | ACCOMP_MPI_PERSISTENT) || !made->slot ||
        PMPI_Request_get_status(given, &has_ended, (status){0}) || !has_ended)
        return;
    PMPI_Wait(&given, (status){0});
    made->handle = for_program(new_ended_request(), made->role);
    memcpy((void *)made->slot, &made->handle, made->bytes);
}

void accomp_check_request(uintptr_t address, size_t bytes, int role)
{
    latest = (request){address ? handle_at(address, bytes) : 0, address, bytes, role, ACCOMP_AT_ONCE};
}

int accomp_check_queue_of_request(void)
{
    if (latest.queue == ACCOMP_AT_ONCE) {
        make_distinct(&latest);
        latest.queue = accomp_check_message_queue();
        APPEND(unfinished, latest);
    }
    return latest.queue;
}

/* The program may free the datatype before it starts the request. */
void accomp_check_keep_buffer(uintptr_t buffer, const accomp_message *message, accomp_site *site)
{
    accomp_check_lock();
    persistent *kept = accomp_check_look_up(&persistents, latest.handle, sizeof *kept);
    *kept = (persistent){latest.handle, buffer, *message, site};
    kept->message.role ^= ACCOMP_MPI_PERSISTENT | ACCOMP_MPI_NONBLOCKING;
    kept->message.type = 0;
    PMPI_Type_dup(message->type, &kept->message.type);
    accomp_check_unlock();
}

void accomp_check_start_requests(uintptr_t requests, size_t bytes, long count, accomp_site *site)
{
    accomp_check_lock();
    for (long i = 0; i < count; i++) {
        accomp_check_request(requests + (size_t)i * bytes, bytes, ACCOMP_MPI_PERSISTENT);
        persistent *kept = accomp_check_look_up(&persistents, latest.handle, 0);
        if (kept && accomp_check_message(kept->buffer, (uintptr_t)&kept->message, kept->site))
            accomp_check_describe_at(site);
    }
    accomp_check_unlock();
}

static void complete(bool (*has_ended)(const request *, uint64_t), uint64_t given)
{
    size_t kept = 0;
    if (!unfinished.count)
        return;
    accomp_check_lock();
    EACH_ITEM(each, unfinished)
        if (has_ended(each, given))
            accomp_check_wait(each->queue, ACCOMP_AT_ONCE);
        else
            unfinished.items[kept++] = *each;
    unfinished.count = kept;
    accomp_check_unlock();
}

static bool has_handle(const request *each, uint64_t wanted)
{
    return each->handle == wanted;
}

static bool is_any(const request *each, uint64_t unused)
{
    (void)each, (void)unused;
    return true;
}

static bool is_nulled(const request *each, uint64_t unused)
{
    (void)unused;
    return each->slot && handle_at(each->slot, each->bytes) == null_request(each->role);
}

void accomp_check_before_completion(uintptr_t requests, size_t bytes, long count)
{
    awaited.count = 0;
    awaited.array = requests;
    awaited.bytes = bytes;
    for (long i = 0; requests && i < count; i++)
        APPEND(awaited, handle_at(requests + (size_t)i * bytes, bytes));
}

static void forget_persistent(uint64_t freed)
{
    accomp_check_lock();
    persistent *kept = accomp_check_look_up(&persistents, freed, 0);
    if (kept) {
        PMPI_Type_free(&kept->message.type);
        accomp_check_take_out(&persistents, kept);
    }
    accomp_check_unlock();
}

void accomp_check_after_completion(int has_ended, const int *positions, long count, int first)
{
    for (size_t i = 0; i < awaited.count; i++) {
        bool is_listed = !positions;
        for (long at = 0; positions && at < count; at++)
            is_listed |= (size_t)positions[at] == i + (size_t)first;
        bool has_changed = handle_at(awaited.array + i * awaited.bytes, awaited.bytes) != awaited.items[i];
        if (has_changed || (has_ended && is_listed))
            complete(has_handle, awaited.items[i]);
        if (has_changed && persistents)
            forget_persistent(awaited.items[i]);
    }
}

void accomp_check_complete_all_messages(void)
{
    complete(is_any, 0);
}

void accomp_check_find_completed_requests(void)
{
    if (!accomp_check_side)
        complete(is_nulled, 0);
}

void accomp_check_forget_requests(uintptr_t start, size_t bytes)
{
    if (!unfinished.count)
        return;
    accomp_check_lock();
    EACH_ITEM(each, unfinished)
        each->slot = each->slot - start < bytes ? 0 : each->slot;
    accomp_check_unlock();
}
