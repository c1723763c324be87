/* A loop nest's accesses, and the memory that each covers. */
#ifndef ACCOMP_CHECK_NESTS_H
#define ACCOMP_CHECK_NESTS_H

#include "accomp_check_state.h"

enum { DEPTH = ACCOMP_NEST_DEPTH };
/* The nest's own variables are given addresses that no memory has. */
enum { OWN_VARIABLE_SHIFT = 48 };

typedef struct {
    const accomp_nest_access *given;
    ptrdiff_t stride[DEPTH];
    size_t trips[DEPTH];
    uintptr_t low, end;
    ptrdiff_t row_stride; /* for the history, the innermost stride that leaves gaps */
    size_t row_trips;
    bool needs_earlier_write; /* it reads something that is not valid when the nest begins */
} stream;

typedef struct {
    const accomp_nest_loop *loops;
    stream *items;
    size_t count;
} nest;

/* Each gives true if it has checked all of a nest that has no race. `total` counts its uses. */
bool accomp_check_nest_on_device(const nest *all, double total);
bool accomp_check_nest_on_host(const nest *all, bool leaves_history);

static inline ptrdiff_t magnitude(ptrdiff_t value)
{
    return value < 0 ? -value : value;
}

static inline bool writes(const stream *access)
{
    return access->given->verb == ACCOMP_WRITES;
}

static inline bool is_access(const stream *access)
{
    accomp_verb verb = access->given->verb;
    return writes(access) || verb == ACCOMP_READS || verb == ACCOMP_READS_POINTER;
}

/* How often it runs in one iteration of its first `outer` loops. */
static inline double count_runs(const stream *access, int outer)
{
    double runs = 1;
    for (int d = outer; d < access->given->depth; d++)
        runs *= (double)access->trips[d];
    return runs;
}

/* Is given each run of bytes in turn, and gives false to stop. */
typedef bool visitor(uintptr_t at, size_t bytes, const stream *access);

/* Visits what the access covers from `first`, as its outermost `depth` loops run. */
static inline bool visit_footprint(const stream *access, uintptr_t first, int depth, visitor *visit)
{
    struct {
        size_t stride, trips, done;
    } axes[DEPTH], *axis = axes, *end = axes;
    for (int d = 0; d < depth; d++) {
        size_t stride = (size_t)magnitude(access->stride[d]);
        if (access->stride[d] < 0)
            first -= stride * (access->trips[d] - 1);
        if (!stride)
            continue;
        __typeof__(axis) place = end++;
        for (; place > axes && place[-1].stride > stride; place--)
            place[0] = place[-1];
        *place = (__typeof__(*place)){stride, access->trips[d], 0};
    }
    size_t bytes = access->given->bytes;
    for (; axis < end && axis->stride <= bytes; axis++)
        bytes += axis->stride * (axis->trips - 1);
    while (visit(first, bytes, access)) {
        __typeof__(axis) each = axis;
        for (; each < end && ++each->done == each->trips; each++) {
            first -= each->stride * (each->trips - 1);
            each->done = 0;
        }
        if (each == end)
            return true;
        first += each->stride;
    }
    return false;
}

static inline bool visit_all(const stream *access, visitor *visit)
{
    return visit_footprint(access, access->given->first, access->given->depth, visit);
}

#endif
