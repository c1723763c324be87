/* MPI's requests. Each uses its buffers until the library ends it.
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

typedef struct request {
    uintptr_t key;  /* its handle */
    uintptr_t slot; /* where the program had that put, or 0 */
    size_t bytes;
    int role, queue;
    accomp_part *parts;
    size_t position; /* among the unfinished */
} request;

typedef struct {
    uintptr_t key; /* its handle */
    uintptr_t buffer;
    accomp_message message;
    accomp_site *site;
} persistent;

/* Those that use any memory, in a list and by their handles, and the bounds of their slots. */
static struct {
    request **items;
    size_t count;
    void *tree;
    uintptr_t low, high;
} unfinished;
static void *persistents;
static _Thread_local request latest, *registered;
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
    handle given = for_library(made->key, made->role);
    int has_ended = 0;
    if (made->role & (ACCOMP_MPI_RECEIVES | ACCOMP_MPI_PERSISTENT) || !made->slot ||
        PMPI_Request_get_status(given, &has_ended, (status){0}) || !has_ended)
        return;
    PMPI_Wait(&given, (status){0});
    made->key = for_program(new_ended_request(), made->role);
    memcpy((void *)made->slot, &made->key, made->bytes);
}

void accomp_check_request(uintptr_t address, size_t bytes, int role)
{
    uint64_t given = address ? handle_at(address, bytes) : 0;
    latest = (request){given, address, bytes, role, ACCOMP_AT_ONCE, NULL, 0};
    registered = NULL;
}

static request *latest_request(void)
{
    if (registered)
        return registered;
    make_distinct(&latest);
    registered = accomp_check_look_up(&unfinished.tree, latest.key, sizeof *registered);
    if (registered->bytes)
        return registered;
    *registered = latest;
    registered->position = unfinished.count;
    bool is_first = !unfinished.count;
    unfinished.low = is_first || latest.slot < unfinished.low ? latest.slot : unfinished.low;
    unfinished.high = is_first || latest.slot > unfinished.high ? latest.slot : unfinished.high;
    APPEND(unfinished, registered);
    return registered;
}

int accomp_check_queue_of_request(void)
{
    request *own = latest_request();
    return own->queue == ACCOMP_AT_ONCE ? own->queue = accomp_check_message_queue() : own->queue;
}

bool accomp_check_request_failed(void)
{
    return latest.key == null_request(latest.role);
}

accomp_part **accomp_check_parts_of_request(void)
{
    return &latest_request()->parts;
}

/* The program may free the datatype before it starts the request. */
void accomp_check_keep_buffer(uintptr_t buffer, const accomp_message *message, accomp_site *site)
{
    accomp_check_lock();
    persistent *kept = accomp_check_look_up(&persistents, latest.key, sizeof *kept);
    *kept = (persistent){latest.key, buffer, *message, site};
    kept->message.role ^= ACCOMP_MPI_PERSISTENT | ACCOMP_MPI_NONBLOCKING;
    kept->message.role |= accomp_check_is_lent(buffer) ? ACCOMP_MPI_WAS_LENT : 0;
    kept->message.type = 0;
    PMPI_Type_dup(message->type, &kept->message.type);
    accomp_check_unlock();
}

void accomp_check_start_requests(uintptr_t requests, size_t bytes, long count, accomp_site *site)
{
    accomp_check_lock();
    for (long i = 0; i < count; i++) {
        accomp_check_request(requests + (size_t)i * bytes, bytes, ACCOMP_MPI_PERSISTENT);
        persistent *kept = accomp_check_look_up(&persistents, latest.key, 0);
        if (kept && accomp_check_message(kept->buffer, (uintptr_t)&kept->message, kept->site))
            accomp_check_describe_at(site);
    }
    accomp_check_unlock();
}

static void complete(request *ended)
{
    if (ended->queue != ACCOMP_AT_ONCE)
        accomp_check_wait(ended->queue, ACCOMP_AT_ONCE);
    accomp_check_end_parts(ended->parts);
    (unfinished.items[ended->position] = unfinished.items[--unfinished.count])->position =
        ended->position;
    accomp_check_take_out(&unfinished.tree, ended);
}

static void complete_handle(uint64_t own)
{
    accomp_check_lock();
    request *found = accomp_check_look_up(&unfinished.tree, own, 0);
    if (found)
        complete(found);
    accomp_check_unlock();
}

/* A handle that is an int has lost its sign among the others. */
void accomp_check_complete_request(int64_t own)
{
    complete_handle(own < 0 ? (uint32_t)own : (uint64_t)own);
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
    for (long at = 0; has_ended && positions && at < count; at++)
        if ((size_t)(positions[at] - first) < awaited.count)
            complete_handle(awaited.items[positions[at] - first]);
    for (size_t i = 0; i < awaited.count; i++) {
        bool has_changed =
            handle_at(awaited.array + i * awaited.bytes, awaited.bytes) != awaited.items[i];
        if (has_changed || (has_ended && !positions))
            complete_handle(awaited.items[i]);
        if (has_changed && persistents)
            forget_persistent(awaited.items[i]);
    }
}

void accomp_check_complete_all_messages(void)
{
    accomp_check_lock();
    while (unfinished.count)
        complete(unfinished.items[0]);
    accomp_check_unlock();
}

/* A long list is searched only after a call that was given some of it. */
void accomp_check_find_completed_requests(const volatile void *argument)
{
    enum { SHORT_LIST = 256 };
    if (!unfinished.count || accomp_check_side)
        return;
    accomp_check_lock();
    uintptr_t at = (uintptr_t)argument;
    bool is_near = unfinished.low < at + PAGE_BYTES && at <= unfinished.high;
    for (size_t i = is_near || unfinished.count <= SHORT_LIST ? unfinished.count : 0; i--;) {
        request *each = unfinished.items[i];
        if (each->slot && handle_at(each->slot, each->bytes) == null_request(each->role))
            complete(each);
    }
    accomp_check_unlock();
}

void accomp_check_forget_requests(uintptr_t start, size_t bytes)
{
    if (!unfinished.count)
        return;
    accomp_check_lock();
    if (start <= unfinished.high && unfinished.low < start + bytes)
        EACH_ITEM(each, unfinished)
            (*each)->slot = (*each)->slot - start < bytes ? 0 : (*each)->slot;
    accomp_check_unlock();
}
