/* What an MPI call reads and writes. The program's MPI library says how a datatype is laid out. */
#include <stdlib.h>
#include <string.h>

#include "accomp_check_glance.h"
#include "accomp_check_mpi.h"

typedef accomp_handle handle;
typedef accomp_message message;
WEAK extern char ompi_mpi_comm_world;
WEAK extern int *MPI_F_STATUS_IGNORE;
WEAK int PMPI_Status_f2c(const int *, void *), PMPI_Get_count(const void *, handle, int *);
WEAK handle PMPI_Type_f2c(int), PMPI_Comm_f2c(int);
WEAK int PMPI_Comm_rank(handle, int *), PMPI_Comm_size(handle, int *);
WEAK int PMPI_Comm_test_inter(handle, int *), PMPI_Type_size(handle, int *);
WEAK int PMPI_Type_get_extent(handle, ptrdiff_t *, ptrdiff_t *);
WEAK int PMPI_Type_get_true_extent(handle, ptrdiff_t *, ptrdiff_t *);
WEAK int PMPI_Unpack(const void *, int, int *, void *, int, handle, handle);

enum { LARGEST_MASK = 1 << 30, NEVER_AN_ADDRESS = 4096 };

typedef struct {
    int size;
    ptrdiff_t extent, first, reach;
    unsigned char *mask; /* which of the `reach` bytes belong to it; NULL if all do */
} layout;

static _Thread_local message described;

uintptr_t accomp_check_describe_message(int role, long count, const void *counts,
                                        const void *displacements, intptr_t type,
                                        intptr_t communicator, int peer)
{
    /* MPICH converts a Fortran handle with a cast. */
    if (role & ACCOMP_MPI_FORTRAN && PMPI_Type_f2c && PMPI_Comm_f2c) {
        type = PMPI_Type_f2c((int)type);
        communicator = PMPI_Comm_f2c((int)communicator);
    }
    described = (message){role, peer, count, counts, displacements, type, communicator};
    return (uintptr_t)&described;
}

void accomp_check_describe_status(uintptr_t status)
{
    long converted[8];
    int count = -1;
    if (status < NEVER_AN_ADDRESS || !PMPI_Get_count)
        return;
    bool is_fortran = described.role & ACCOMP_MPI_FORTRAN;
    if (is_fortran && (!PMPI_Status_f2c || &MPI_F_STATUS_IGNORE == NULL ||
                       status == (uintptr_t)MPI_F_STATUS_IGNORE))
        return;
    if (is_fortran)
        PMPI_Status_f2c((const int *)status, converted);
    PMPI_Get_count(is_fortran ? converted : (const void *)status, described.type, &count);
    described.count = count >= 0 && count < described.count ? count : described.count;
}

static bool lay_out(const message *given, layout *type)
{
    ptrdiff_t lower;
    PMPI_Type_size(given->type, &type->size);
    PMPI_Type_get_extent(given->type, &lower, &type->extent);
    PMPI_Type_get_true_extent(given->type, &type->first, &type->reach);
    if (type->size <= 0 || type->size == type->reach)
        return type->size >= 0;
    if (type->reach > LARGEST_MASK || type->reach < type->size)
        return false;
    int position = 0;
    void *ones = memset(accomp_check_resize(NULL, (size_t)type->size), 0xff, (size_t)type->size);
    type->mask = accomp_check_zeroed((size_t)type->reach);
    void *origin = (void *)((uintptr_t)type->mask - (uintptr_t)type->first);
    PMPI_Unpack(ones, type->size, &position, origin, 1, given->type, given->communicator);
    free(ones);
    return true;
}

static bool use_bytes(uintptr_t at, size_t bytes, int role, accomp_site *site)
{
    bool writes = role & ACCOMP_MPI_WRITES;
    if (role & ACCOMP_MPI_NONBLOCKING && !accomp_check_side)
        return accomp_check_add_part(accomp_check_parts_of_request(), at, bytes, writes, site);
    return writes ? accomp_check_write(at, bytes, site) : accomp_check_read(at, bytes, site);
}

static bool use_items(uintptr_t at, long count, const layout *type, int role, accomp_site *site)
{
    at += (uintptr_t)type->first;
    if (!type->mask && type->extent == type->size)
        return count > 0 && use_bytes(at, (size_t)count * (size_t)type->size, role, site);
    bool found = false;
    for (; count > 0; count--, at += (uintptr_t)type->extent) {
        if (!type->mask)
            found |= use_bytes(at, (size_t)type->size, role, site);
        const unsigned char *end = type->mask ? type->mask + type->reach : NULL;
        for (const unsigned char *run = type->mask, *gap; run && run < end; run = gap) {
            if (!(run = memchr(run, 0xff, (size_t)(end - run))))
                break;
            gap = memchr(run, 0, (size_t)(end - run));
            gap = gap ? gap : end;
            found |= use_bytes(at + (uintptr_t)(run - type->mask), (size_t)(gap - run), role, site);
        }
    }
    return found;
}

static bool use_buffer(uintptr_t buffer, const message *given, int ranks, const layout *type,
                       accomp_site *site)
{
    long count = given->role & ACCOMP_MPI_FOR_EACH_RANK ? given->count * ranks : given->count;
    if (!given->counts)
        return use_items(buffer, count, type, given->role, site);
    bool found = false;
    for (int i = 0; i < ranks; i++)
        found |= use_items(buffer + (uintptr_t)(given->displacements[i] * type->extent),
                           given->counts[i], type, given->role, site);
    return found;
}

static bool check_buffer(uintptr_t buffer, const message *given, int ranks, const layout *type,
                         bool on_device, accomp_site *site)
{
    if (on_device) {
        bool is_queued = given->role & ACCOMP_MPI_NONBLOCKING;
        int queue = is_queued ? accomp_check_queue_of_request() : ACCOMP_AT_ONCE;
        accomp_check_begin(site, queue, 0, 0, 0);
        reset_run(site);
        close_glance();
    }
    accomp_strand *strand = accomp_check_strand;
    accomp_check_strand = on_device ? NULL : strand;
    accomp_check_side = on_device;
    bool found = use_buffer(buffer, given, ranks, type, site);
    accomp_check_side = ACCOMP_ON_HOST;
    accomp_check_strand = strand;
    return found;
}

/* MPI_ANY_SOURCE is -2 in MPICH, whose communicators are ints with this kind, and -1 elsewhere. */
static bool is_any_source(const message *given)
{
    enum { MPICH_KIND = 0x3c000000, MPICH_COMMUNICATOR = 0x04000000 };
    bool is_mpich =
        !&ompi_mpi_comm_world && (given->communicator & MPICH_KIND) == MPICH_COMMUNICATOR;
    return given->role & ACCOMP_MPI_RECEIVES && given->peer == (is_mpich ? -2 : -1);
}

int accomp_check_message(uintptr_t buffer, uintptr_t description, accomp_site *site)
{
    const message *given = (const message *)description;
    int role = given->role, rank = 0, ranks = 0, is_inter = 0;
    /* C's MPI_IN_PLACE and MPI_BOTTOM. */
    if (buffer + 1 < NEVER_AN_ADDRESS || accomp_check_side)
        return false;
    if (role & ACCOMP_MPI_NONBLOCKING && PMPI_Unpack && accomp_check_request_failed())
        return false;
    if (role & ACCOMP_MPI_PERSISTENT && PMPI_Unpack) {
        accomp_check_keep_buffer(buffer, given, site);
        return false;
    }
    /* The other negative peers are MPI_PROC_NULL, and MPI_ROOT of an intercommunicator. */
    bool known = PMPI_Unpack && (given->peer >= 0 || is_any_source(given));
    if (known) {
        PMPI_Comm_rank(given->communicator, &rank);
        PMPI_Comm_size(given->communicator, &ranks);
        PMPI_Comm_test_inter(given->communicator, &is_inter);
        known = !is_inter || role & ACCOMP_MPI_BETWEEN_TWO;
    }
    if (known && role & (rank == given->peer ? ACCOMP_MPI_NOT_AT_ROOT : ACCOMP_MPI_AT_ROOT))
        return false;
    layout type = {0};
    bool found = false;
    accomp_check_lock();
    const accomp_mapping *mapping = accomp_check_find(buffer, 1);
    /* Once the program has kept a device address, a pointer may be either side's. */
    bool on_device =
        mapping && (mapping->lent || mapping->device_only || role & ACCOMP_MPI_WAS_LENT);
    known &= !mapping || on_device || !mapping->exposed;
    if (known && lay_out(given, &type))
        found = check_buffer(buffer, given, ranks, &type, on_device, site);
    else if (role & ACCOMP_MPI_WRITES)
        accomp_check_foreign((const void *)buffer);
    accomp_check_unlock();
    free(type.mask);
    return found;
}
