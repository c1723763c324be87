/* The checks of a whole inner loop, as one sweep over the shadow for each of its accesses.
 *
 * The first sweeps change nothing, and give up at whatever might lead to a finding. The second ones
 * leave the shadow as the hooks would have.
 */
#include "accomp_check_state.h"

/* Past these limits, the hooks are quicker. */
enum { LEAST_TRIPS = 4, LEAST_TRIPS_OF_PART = 12, LONGEST_STRIDE = 256 };
/* A loop outside any region may have these, and still run on a device. */
enum { HOSTS_TRAITS = ACCOMP_SITE_ATOMIC | ACCOMP_SITE_COMBINED | ACCOMP_SITE_BIT_FIELD };

typedef struct {
    /* No access conflicts with this loop if it came before `settled`, or in the own stretch. */
    uint32_t settled, own_start, own_length;
    uint32_t first_time, tick; /* of its first iteration; 1 if its iterations are parallel */
    size_t trips;
} strip;

/* The part of a stream that lies in one page. */
typedef struct {
    uintptr_t at;
    ptrdiff_t stride, step;
    size_t left, count;
    accomp_cell *cells;
} piece;

static inline bool is_harmless(const strip *loop, uint32_t time)
{
    return (time < loop->settled) | (time - loop->own_start < loop->own_length);
}

static inline ptrdiff_t stride_of(const accomp_stream *stream, const strip *loop)
{
    ptrdiff_t reach = (ptrdiff_t)(stream->last - stream->first), steps = (ptrdiff_t)loop->trips - 1;
    if (!reach || reach == steps * (ptrdiff_t)stream->bytes)
        return reach ? (ptrdiff_t)stream->bytes : 0; /* The usual ones need no division. */
    return reach / steps;
}

static inline piece before_start(const accomp_stream *stream, const strip *loop)
{
    ptrdiff_t stride = stride_of(stream, loop);
    return (piece){stream->first, stride, stride >> __builtin_ctzl(stream->bytes | 1 << 30),
                   stride ? loop->trips : 1, 0, NULL};
}

/* False at the end, or where an element has no cell of its own; `left` then tells which. */
static inline bool next_piece(piece *part, size_t bytes)
{
    part->at += (uintptr_t)part->stride * part->count;
    part->left -= part->count;
    accomp_page *page = part->left ? page_at(part->at) : NULL;
    if (page && (size_t)1 << page->shift > bytes)
        page = accomp_check_split_cells(part->at, (unsigned)__builtin_ctzl(bytes));
    if (!page || (size_t)1 << page->shift != bytes)
        return false;
    part->count = count_in_page(part->at, part->stride, part->left);
    part->cells = &page->cells[part->at % PAGE_BYTES >> page->shift];
    return true;
}

/* `unusual` has the states that would lead to a finding. */
static bool is_clear(const accomp_stream *stream, const strip *shared, unsigned unusual)
{
    const strip loop = *shared;
    piece part = before_start(stream, &loop);
    if ((stream->first | (uintptr_t)part.stride | stream->bytes) & (stream->bytes - 1))
        return false;
    bool writes = stream->verb == ACCOMP_WRITES;
    while (next_piece(&part, stream->bytes)) {
        const accomp_cell *cell = part.cells;
        for (size_t left = part.count; left; left--, cell += part.step) {
            uint32_t read = writes ? cell->read : 0;
            if (ACCOMP_USUALLY((cell->state & (MAPPED | unusual)) == MAPPED &&
                               (cell->written > read ? cell->written : read) < loop.settled))
                continue;
            if (!is_on_device(cell) || cell->state & unusual ||
                !is_harmless(&loop, cell->written) || !is_harmless(&loop, read))
                return false;
        }
    }
    return !part.left;
}

static void note_writes(const accomp_stream *stream, const strip *loop)
{
    uint32_t time = loop->first_time, tick = loop->tick;
    uint16_t id = site_id(stream->site);
    for (piece part = before_start(stream, loop); next_piece(&part, stream->bytes);) {
        accomp_cell *cell = part.cells;
        for (size_t left = part.count; left; left--, cell += part.step, time += tick)
            accomp_check_note_write(cell, time, id);
    }
}

static void note_reads(const accomp_stream *stream, const strip *loop)
{
    uint32_t time = loop->first_time, tick = loop->tick, settled = loop->settled;
    uint32_t innermost = accomp_run.innermost;
    uint16_t id = site_id(stream->site);
    for (piece part = before_start(stream, loop); next_piece(&part, stream->bytes);) {
        accomp_cell *cell = part.cells;
        for (size_t left = part.count; left; left--, cell += part.step, time += tick)
            if (cell->read < settled) {
                cell->read = time;
                cell->reader = id;
            } else if (cell->read < innermost) {
                uintptr_t at = part.at + (uintptr_t)part.stride * (part.count - left);
                accomp_check_note_read(cell, at, time, id);
            }
    }
}

static bool is_same(const accomp_stream *a, const accomp_stream *b)
{
    return a->first == b->first && a->last == b->last && a->bytes == b->bytes;
}

static uintptr_t lowest(const accomp_stream *stream)
{
    return stream->first < stream->last ? stream->first : stream->last;
}

static uintptr_t end_of(const accomp_stream *stream)
{
    return (stream->first < stream->last ? stream->last : stream->first) + stream->bytes;
}

/* Whether two streams have no byte in common, as two columns or two members have not. */
static bool are_apart(const accomp_stream *a, const accomp_stream *b, const strip *loop)
{
    if (end_of(a) <= lowest(b) || end_of(b) <= lowest(a))
        return true;
    if (a->last - a->first != b->last - b->first || a->first == a->last)
        return false;
    ptrdiff_t stride = stride_of(a, loop), period = stride < 0 ? -stride : stride;
    size_t gap = (size_t)(((ptrdiff_t)(b->first - a->first) % period + period) % period);
    return gap >= a->bytes && gap + b->bytes <= (size_t)period;
}

/* The cell's own read may be this work's, and hide another's. */
static bool meets_displaced_read(const accomp_stream *stream, const strip *loop)
{
    for (piece part = before_start(stream, loop); next_piece(&part, stream->bytes);)
        for (size_t i = 0; i < part.count; i++)
            if (accomp_check_unordered_reader(part.cells + (ptrdiff_t)i * part.step,
                                              part.at + (uintptr_t)part.stride * i, false))
                return true;
    return false;
}

/* Whether the order of the sweeps does not matter to it, and no parallel iterations meet in it. */
static bool keeps_apart(const accomp_stream *stream, const accomp_stream *all, size_t count,
                        const strip *loop)
{
    bool writes = stream->verb == ACCOMP_WRITES;
    if (writes && loop->tick && end_of(stream) - lowest(stream) < loop->trips * stream->bytes)
        return false;
    for (const accomp_stream *other = all; other < all + count; other++)
        if (other->verb == ACCOMP_WRITES && !is_same(stream, other) && (loop->tick || writes) &&
            !are_apart(stream, other, loop))
            return false;
    return true;
}

static bool may_pass(const accomp_stream *stream, const accomp_stream *all, size_t count,
                     const strip *loop)
{
    bool writes = stream->verb == ACCOMP_WRITES;
    unsigned unusual = writes ? 0 : ACCOMP_CELL_UNUSUAL;
    if (!keeps_apart(stream, all, count, loop) ||
        (writes && accomp_run.displaces && meets_displaced_read(stream, loop)))
        return false;
    for (const accomp_stream *other = all; other < stream; other++)
        if (other->verb == ACCOMP_WRITES && is_same(stream, other))
            unusual &= ~(unsigned)DEVICE_STATUS;
    return is_clear(stream, loop, unusual);
}

static strip describe(size_t trips, bool is_parallel)
{
    const accomp_run_state *run = &accomp_run;
    int outer = run->depth - is_parallel;
    uint32_t outermost = run->depth ? run->levels[0].start : run->start;
    uint32_t own_start = outer ? run->levels[outer - 1].iteration : outermost;
    uint32_t own_end = is_parallel ? run->levels[outer].start : UINT32_MAX;
    bool is_alone = run->horizon == run->start && !run->share;
    return (strip){is_alone ? outermost : run->horizon, own_start, own_end - own_start,
                   run->clock + is_parallel, is_parallel, trips};
}

/* Whether the host's use of a stream can lead to no finding about a device's copy. */
static bool is_clear_on_host(const accomp_stream *stream, const strip *loop, bool *has_shadow)
{
    if (!accomp_check_shadow_pages)
        return true;
    unsigned unusual = stream->verb == ACCOMP_WRITES ? IN_FLIGHT : IN_FLIGHT | HOST_STATUS;
    for (piece part = before_start(stream, loop); part.left; part.left -= part.count) {
        const accomp_page *page = accomp_check_page(part.at);
        part.count = count_in_page(part.at, part.stride, part.left);
        uintptr_t last = part.at + (uintptr_t)part.stride * (part.count - 1);
        uintptr_t low = (last < part.at ? last : part.at) % PAGE_BYTES;
        uintptr_t high = (last < part.at ? part.at : last) % PAGE_BYTES + stream->bytes - 1;
        part.at = last + (uintptr_t)part.stride;
        if (!page)
            continue;
        if (accomp_check_device_total > 1 || accomp_check_has_exposed_data)
            return false;
        *has_shadow = true;
        size_t step = (size_t)(part.stride < 0 ? -part.stride : part.stride) >> page->shift;
        step = stream->bytes >> page->shift > 1 || !step ? 1 : step;
        if (part.stride % (1 << page->shift))
            step = 1;
        for (size_t i = low >> page->shift; i <= high >> page->shift; i += step)
            if (page->cells[i].state & unusual)
                return false;
    }
    return true;
}

static void note_host_writes(const accomp_stream *stream, const strip *loop)
{
    piece part = before_start(stream, loop);
    if (end_of(stream) - lowest(stream) == part.left * stream->bytes)
        accomp_check_note_host_write(lowest(stream), part.left * stream->bytes, stream->site);
    else
        for (; part.left; part.left--, part.at += (uintptr_t)part.stride)
            accomp_check_note_host_write(part.at, stream->bytes, stream->site);
}

/* All of the loop is in one strand, so the order of its accesses does not matter. If it gives up,
 * it has only recorded what the hooks will record again. */
static bool sweep_on_host(size_t trips, const accomp_stream *streams, size_t count, bool is_part)
{
    if (accomp_check_holds_locks())
        return false;
    const strip loop = {.trips = trips};
    bool has_shadow = false;
    for (const accomp_stream *each = streams; each < streams + count; each++) {
        piece part = before_start(each, &loop);
        if (each->verb == ACCOMP_SKIPS)
            continue;
        if (each->bytes - 1 >= PAGE_BYTES ||
            (part.at | (uintptr_t)part.stride | each->bytes) & (each->bytes - 1))
            return false;
        if (each->verb != ACCOMP_READS_POINTER && !is_clear_on_host(each, &loop, &has_shadow))
            return false;
        if (accomp_check_strand &&
            !accomp_check_sweep_history(part.at, each->bytes, part.stride, part.left, each->site,
                                        each->verb == ACCOMP_WRITES))
            return false;
    }
    if (has_shadow && is_part)
        return false; /* What a device's copy holds does depend on the order. */
    for (const accomp_stream *each = streams; has_shadow && each < streams + count; each++)
        if (each->verb == ACCOMP_WRITES)
            note_host_writes(each, &loop);
    return true;
}

/* Iterations that have no element in common might as well be one. */
static bool sweep_as_one(size_t trips, accomp_strand *strand, const accomp_stream *streams,
                         size_t count)
{
    const strip loop = {.tick = 1, .trips = trips};
    for (size_t i = 0; i < count; i++)
        if (!keeps_apart(&streams[i], streams, count, &loop))
            return false;
    if (strand && !accomp_check_step_as_one(strand))
        return false;
    bool passes = sweep_on_host(trips, streams, count, false);
    if (strand && !passes)
        accomp_check_retrace(strand, trips);
    return passes;
}

static bool is_checked(const accomp_stream *stream)
{
    return stream->verb == ACCOMP_READS || stream->verb == ACCOMP_WRITES;
}

int accomp_check_strip(size_t trips, int level, accomp_strand *strand, accomp_strip_kind kind,
                       const accomp_stream *streams, size_t count)
{
    bool apart = kind == ACCOMP_STRANDLESS;
    if (kind == ACCOMP_PART_OF_LOOP)
        return !accomp_check_side && trips >= LEAST_TRIPS_OF_PART &&
               sweep_on_host(trips, streams, count, true);
    if (trips < 2 || (trips < LEAST_TRIPS && (accomp_check_side || !apart)))
        return 0;
    if (!accomp_check_side)
        return strand || apart ? sweep_as_one(trips, strand, streams, count)
                               : sweep_on_host(trips, streams, count, false);
    if (accomp_check_side != ACCOMP_ON_DEVICE || accomp_run.detours || strand ||
        (apart && level < 0) || trips >= UINT32_MAX - accomp_run.clock)
        return 0;
    for (const accomp_stream *each = streams; each < streams + count; each++)
        if (is_checked(each) && (end_of(each) - lowest(each) > trips * LONGEST_STRIDE ||
                                 each->bytes - 1 >= 8 || each->site->flags & HOSTS_TRAITS))
            return 0;
    const strip loop = describe(trips, level >= 0);
    for (size_t i = 0; i < count; i++)
        if (is_checked(&streams[i]) && !may_pass(&streams[i], streams, count, &loop))
            return 0;
    for (size_t i = 0; i < count; i++)
        if (is_checked(&streams[i]))
            (streams[i].verb == ACCOMP_WRITES ? note_writes : note_reads)(&streams[i], &loop);
    if (level >= 0)
        accomp_run.levels[level].iteration = accomp_run.clock += (uint32_t)trips;
    return 1;
}
