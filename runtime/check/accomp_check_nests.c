/* The checks of a whole loop nest, from the first address and the strides of each of its accesses.
 *
 * Arithmetic shows that no two parallel iterations meet. The order of the iterations then does not
 * matter to the shadow, which is visited in the order of memory. Nothing is changed until all that
 * might lead to a finding has been ruled out.
 */
#include <stdlib.h>

#include "accomp_check_strands.h"

enum { DEPTH = ACCOMP_NEST_DEPTH, LEAST_ACCESSES = 16, MOST_LISTED = 1 << 14 };
/* The nest's own variables are given addresses that no memory has. */
enum { OWN_VARIABLE_SHIFT = 48 };
/* One iteration is rehearsed only if it is this short, or a small part of the nest. */
enum { SHORT_REHEARSAL = 4096, LONGEST_REHEARSAL = 1 << 20, REHEARSED_PART = 16 };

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

static _Thread_local struct {
    accomp_nest_access *items;
    size_t count, room;
    stream *streams;
    bool leaves_history;
} listed;

static ptrdiff_t magnitude(ptrdiff_t value)
{
    return value < 0 ? -value : value;
}

static bool writes(const stream *access)
{
    return access->given->verb == ACCOMP_WRITES;
}

static bool is_access(const stream *access)
{
    accomp_verb verb = access->given->verb;
    return writes(access) || verb == ACCOMP_READS || verb == ACCOMP_READS_POINTER;
}

static stream measure(const accomp_nest_access *given, const accomp_nest_loop *loops)
{
    stream made = {.given = given, .low = given->first, .end = given->first + given->bytes};
    for (int d = 0; d < given->depth; d++) {
        made.trips[d] = loops[given->loops[d]].trips;
        if (!given->last[d] || made.trips[d] == 1)
            continue;
        ptrdiff_t reach = (ptrdiff_t)(given->last[d] - given->first);
        made.stride[d] = reach / (ptrdiff_t)(made.trips[d] - 1);
        *(reach < 0 ? &made.low : &made.end) += (uintptr_t)reach;
    }
    return made;
}

/* How often it runs in one iteration of its first `outer` loops. */
static double count_runs(const stream *access, int outer)
{
    double runs = 1;
    for (int d = outer; d < access->given->depth; d++)
        runs *= (double)access->trips[d];
    return runs;
}

static bool is_well_formed(const stream *access)
{
    const accomp_nest_access *given = access->given;
    size_t bytes = given->bytes, bits = given->first | bytes;
    if (!accomp_check_side && !listed.leaves_history)
        return access->low < access->end; /* No cells are visited, so they need not fit. */
    for (int d = 0; d < given->depth; d++)
        bits |= (size_t)access->stride[d];
    uintptr_t array = given->first - given->offset;
    bool is_inside = !given->limit || (given->offset < given->limit && access->low >= array &&
                                       access->end <= array + given->limit);
    bool is_aligned = !(bits & (bytes - 1)) && bytes - 1 < PAGE_BYTES;
    return is_aligned && access->low < access->end && is_inside;
}

/* Races */

static ptrdiff_t common_divisor(ptrdiff_t a, ptrdiff_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* Whether two accesses are sure to miss each other in different iterations of the loop at `depth`,
 * and the same ones of the loops around it. Inner strides that are longer than the loop's own are
 * multiples of a period, and so vanish modulo that. The others must stay within one stride. */
static bool miss_each_other(const stream *a, const stream *b, int depth)
{
    for (int d = 0; d <= depth; d++)
        if (a->stride[d] != b->stride[d])
            return false;
    ptrdiff_t stride = magnitude(a->stride[depth]), period = 0;
    /* The least and the most that a byte of `a` lies above one of `b`. */
    ptrdiff_t least = (ptrdiff_t)(a->given->first - b->given->first), most = least;
    least -= (ptrdiff_t)b->given->bytes - 1;
    most += (ptrdiff_t)a->given->bytes - 1;
    for (int side = 0; side < 2; side++) {
        const stream *each = side ? b : a;
        for (int d = depth + 1; d < each->given->depth; d++) {
            ptrdiff_t reach = each->stride[d] * (ptrdiff_t)(each->trips[d] - 1) * (side ? -1 : 1);
            if (magnitude(each->stride[d]) > stride)
                period = common_divisor(magnitude(each->stride[d]), period);
            else
                *(reach < 0 ? &least : &most) += reach;
        }
    }
    if (period) {
        if (period < stride * (ptrdiff_t)a->trips[depth])
            return false;
        ptrdiff_t above = ((least + stride - 1) % period + period) % period;
        most += above - (stride - 1) - least;
        least = above - (stride - 1);
    }
    ptrdiff_t span = stride * (ptrdiff_t)(a->trips[depth] - 1);
    bool are_far = least > span && (!period || most < period - span);
    return (-stride < least && most < stride) || are_far || (!period && most < -span);
}

static bool may_race(const nest *all, const stream *a, const stream *b)
{
    if (a->end <= b->low || b->end <= a->low)
        return false;
    for (int d = a->given->home; d < a->given->depth && d < b->given->depth; d++) {
        int loop = a->given->loops[d];
        if (loop != b->given->loops[d])
            break;
        if (all->loops[loop].is_parallel && a->trips[d] > 1 && !miss_each_other(a, b, d))
            return true;
    }
    return false;
}

/* Footprints */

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

static inline bool is_by_other_queue(uint32_t time)
{
    return time - accomp_run.horizon < accomp_run.start - accomp_run.horizon;
}

/* Whether all cells are on the device, have no `unusual` state, and no other queue uses them. */
static inline bool are_clear(uintptr_t at, size_t bytes, unsigned unusual, bool is_write)
{
    bool is_alone = accomp_run.horizon == accomp_run.start;
    for (uintptr_t end = at + bytes, stop; at < end; at = stop) {
        accomp_page *page = accomp_check_page(at);
        stop = end_in_page(at, end);
        if (!page)
            return false;
        if (is_alone && page->is_valid)
            continue;
        const accomp_cell *cell = &page->cells[at % PAGE_BYTES >> page->shift];
        const accomp_cell *last = &page->cells[(stop - 1) % PAGE_BYTES >> page->shift];
        unsigned in_all = MAPPED, in_any = 0;
        for (; cell <= last; cell++) {
            if (!is_on_device(cell) || cell->state & unusual ||
                (!is_alone && (is_by_other_queue(cell->written) ||
                               (is_write && is_by_other_queue(cell->read)))))
                return false;
            in_all &= cell->state;
            in_any |= cell->state;
        }
        page->is_valid |= stop - at == PAGE_BYTES && in_all && !(in_any & DEVICE_STATUS);
    }
    return true;
}

static bool is_valid(uintptr_t at, size_t bytes, const stream *access)
{
    (void)access;
    return are_clear(at, bytes, DEVICE_STATUS, false);
}

static bool is_usable(uintptr_t at, size_t bytes, const stream *access)
{
    return are_clear(at, bytes, 0, writes(access));
}

/* The time of a use matters only to work on other queues. */
static bool is_timed(void)
{
    return !accomp_check_runs_alone();
}

static bool note_writes(uintptr_t at, size_t bytes, const stream *access)
{
    uint16_t id = access->given->site->id;
    uint32_t now = accomp_run.clock;
    for (uintptr_t end = at + bytes, stop; at < end; at = stop) {
        accomp_page *page = accomp_check_page(at);
        stop = end_in_page(at, end);
        if ((at | stop) & ((1u << page->shift) - 1)) {
            accomp_cell changed = page->cells[0];
            accomp_check_note_write(&changed, now, id);
            if (page->shift == ACCOMP_PAGE_BITS && changed.state == page->cells->state &&
                id == page->cells->writer && !is_timed())
                continue;
            unsigned shift = (unsigned)__builtin_ctzl(at | stop | 1 << WIDEST_SHIFT);
            page = accomp_check_split_cells(at, shift);
        }
        accomp_cell *cell = &page->cells[at % PAGE_BYTES >> page->shift];
        for (size_t left = (stop - at) >> page->shift; left; left--)
            accomp_check_note_write(cell++, now, id);
    }
    return true;
}

static bool note_reads(uintptr_t at, size_t bytes, const stream *access)
{
    EACH_CELL(each, at, bytes, false)
        if (each.cell->read != accomp_run.clock)
            accomp_check_note_read(each.cell, each.at, accomp_run.clock, access->given->site->id);
    return true;
}

/* Reads of what the nest itself writes
 *
 * One iteration of the outer loops is rehearsed. If a write comes before a read there, and the two
 * have the same strides in those loops, then it does in every iteration.
 */

typedef struct {
    int outer;
    size_t index[DEPTH];
    struct written {
        uintptr_t address;
        const stream *writer;
        size_t step;
    } *table;
    size_t mask, step;
} rehearsal;

static struct written *entry_of(const rehearsal *run, uintptr_t address)
{
    size_t at = address * 0x9e3779b97f4a7c15u >> 32;
    while (run->table[at &= run->mask].address && run->table[at].address != address)
        at++;
    return &run->table[at];
}

/* Where the last birth of the variable that an address lies in is noted. */
static uintptr_t birth_key(uintptr_t address)
{
    return address | (((uintptr_t)1 << OWN_VARIABLE_SHIFT) - 1);
}

static bool rehearse_access(rehearsal *run, const stream *access)
{
    const accomp_nest_access *given = access->given;
    uintptr_t address = given->verb == ACCOMP_UNSETS ? birth_key(given->first) : given->first;
    for (int d = run->outer; d < given->depth; d++)
        address += (uintptr_t)access->stride[d] * run->index[d];
    struct written *entry = entry_of(run, address);
    if (given->verb == ACCOMP_UNSETS || (writes(access) && given->is_certain))
        *entry = (struct written){address, access, ++run->step};
    if (!access->needs_earlier_write)
        return true;
    bool is_set = entry->address && entry->writer->given->bytes >= given->bytes;
    for (int d = 0; is_set && d < run->outer; d++)
        is_set = entry->writer->stride[d] == access->stride[d];
    if (given->home)
        return is_set && entry->step > entry_of(run, birth_key(address))->step;
    return is_set || visit_footprint(access, address, run->outer, is_valid);
}

/* Runs the accesses from `each` to before `end`, which have `depth` loops in common. */
static bool rehearse(rehearsal *run, const stream *each, const stream *end, int depth)
{
    while (each < end) {
        if (each->given->depth == depth) {
            if (!rehearse_access(run, each++))
                return false;
            continue;
        }
        const stream *first = each;
        while (each < end && each->given->depth > depth &&
               each->given->loops[depth] == first->given->loops[depth])
            each++;
        for (size_t *index = &run->index[depth], i = 0; i < first->trips[depth]; i++)
            if (*index = i, !rehearse(run, first, each, depth + 1))
                return false;
    }
    return true;
}

/* The outermost loops that are around every access. */
static int common_depth(const nest *all)
{
    int depth = all->items->given->depth;
    EACH_ITEM(each, *all) {
        int same = 0;
        while (same < depth && same < each->given->depth &&
               each->given->loops[same] == all->items->given->loops[same])
            same++;
        depth = same;
    }
    return depth;
}

static bool writes_come_first(const nest *all, double total)
{
    for (int outer = common_depth(all); outer >= 0; outer--) {
        double steps = 0;
        EACH_ITEM(each, *all)
            steps += count_runs(each, outer);
        if (steps > LONGEST_REHEARSAL ||
            (steps > SHORT_REHEARSAL && steps > total / REHEARSED_PART))
            return false;
        size_t room = 16;
        while ((double)room < 2 * steps)
            room *= 2;
        rehearsal run = {.outer = outer, .mask = room - 1};
        run.table = accomp_check_zeroed(room * sizeof *run.table);
        bool passes = rehearse(&run, all->items, all->items + all->count, outer);
        free(run.table);
        if (passes)
            return true;
    }
    return false;
}

static bool starts_unset(const nest *all, const stream *access)
{
    EACH_ITEM(each, *all)
        if (each->given->verb == ACCOMP_UNSETS && birth_key(each->low) == birth_key(access->low))
            return true;
    return false;
}

/* Whether it stays inside its variable, if that is the nest's own. */
static bool stays_at_home(const nest *all, const stream *access)
{
    EACH_ITEM(each, *all)
        if (!is_access(each) && each->low <= access->low && access->end <= each->end)
            return true;
    return !access->given->home;
}

static bool is_free_of_races(const nest *all, double total)
{
    bool is_parallel = false;
    EACH_ITEM(each, *all) {
        if (is_access(each) && !is_well_formed(each))
            return false;
        for (int d = 0; d < each->given->depth; d++)
            is_parallel |= all->loops[each->given->loops[d]].is_parallel;
    }
    /* The accesses are compared in pairs, which must cost less than their hooks would. */
    if ((is_parallel || accomp_check_side) && 4 * total < (double)all->count * (double)all->count)
        return false;
    EACH_ITEM(each, *all)
        if (is_parallel && writes(each))
            EACH_ITEM(other, *all)
                if (is_access(other) && may_race(all, other, each))
                    return false;
    return true;
}

/* The host */

static bool sweep_row(uintptr_t at, size_t bytes, const stream *access)
{
    size_t size = access->given->bytes;
    return accomp_check_sweep_history(at, size, access->row_stride ? access->row_stride : (ptrdiff_t)size,
                                      access->row_stride ? access->row_trips : bytes / size,
                                      access->given->site, writes(access));
}

static bool sweep_rows(stream access)
{
    int least = -1;
    for (int d = 0; d < access.given->depth; d++)
        if (access.stride[d] &&
            (least < 0 || magnitude(access.stride[d]) < magnitude(access.stride[least])))
            least = d;
    if (least >= 0 && (size_t)magnitude(access.stride[least]) > access.given->bytes) {
        access.row_stride = access.stride[least];
        access.row_trips = access.trips[least];
        access.stride[least] = 0;
    }
    return visit_all(&access, sweep_row);
}

/* All of it is in one strand. If it gives up, it has only recorded what the hooks will again. */
static bool sweep_history(const nest *all)
{
    EACH_ITEM(each, *all)
        if (is_access(each) && !each->given->home && !sweep_rows(*each))
            return false;
    return true;
}

/* Whether none of it has ever been on a device. */
static bool lacks_shadow(const nest *all)
{
    EACH_ITEM(each, *all) {
        bool is_made_up = each->low >> OWN_VARIABLE_SHIFT;
        if (!accomp_check_shadow_pages || is_made_up)
            continue;
        if ((each->end - each->low) / PAGE_BYTES > count_runs(each, 0))
            return false;
        for (uintptr_t at = each->low; at < each->end; at = end_in_page(at, each->end))
            if (accomp_check_page(at))
                return false;
    }
    return true;
}

/* The device */

static bool may_pass(const nest *all, double total)
{
    EACH_ITEM(each, *all) {
        if (!is_access(each))
            continue;
        /* A read that may not happen must leave no trace. */
        if (!stays_at_home(all, each) ||
            (!each->given->is_certain && !each->given->home && is_timed()))
            return false;
    }
    bool reads_own_writes = false;
    EACH_ITEM(each, *all) {
        const accomp_nest_access *given = each->given;
        if (given->home)
            each->needs_earlier_write = given->verb == ACCOMP_READS && starts_unset(all, each);
        else if (!writes(each))
            each->needs_earlier_write = !visit_all(each, is_valid);
        if (!given->home && (writes(each) || each->needs_earlier_write) &&
            !visit_all(each, is_usable))
            return false;
        reads_own_writes |= each->needs_earlier_write;
    }
    return !reads_own_writes || writes_come_first(all, total);
}

int accomp_check_open_nest(int level)
{
    if (accomp_check_side != ACCOMP_ON_DEVICE)
        return 0;
    listed.count = 0;
    return !accomp_run.detours && !accomp_run.share && !accomp_run.displaces &&
           accomp_run.depth == (level >= 0);
}

int accomp_check_open_host_nest(int is_teams_work)
{
    const accomp_strand *strand = accomp_check_strand;
    listed.count = 0;
    listed.leaves_history = strand && !is_teams_work;
    if (accomp_check_side || accomp_check_has_exposed_data || accomp_check_holds_locks())
        return false;
    return !is_teams_work || (strand && !strand->outer && strand->member->team->pretends);
}

void accomp_check_nest_access(const accomp_nest_access *access)
{
    if (listed.count == listed.room && listed.room < MOST_LISTED) {
        listed.room = listed.room ? 2 * listed.room : LEAST_ACCESSES;
        listed.items = accomp_check_resize(listed.items, listed.room * sizeof *listed.items);
        listed.streams = accomp_check_resize(listed.streams, listed.room * sizeof *listed.streams);
    }
    if (listed.count++ < listed.room)
        listed.items[listed.count - 1] = *access;
}

int accomp_check_nest(const accomp_nest_loop *loops)
{
    if (listed.count > MOST_LISTED)
        return 0;
    const nest all = {loops, listed.streams, listed.count};
    double total = 0;
    for (size_t i = 0; i < listed.count; i++) {
        all.items[i] = measure(&listed.items[i], loops);
        total += count_runs(&all.items[i], 0);
    }
    if (total < LEAST_ACCESSES || !is_free_of_races(&all, total))
        return 0;
    if (!accomp_check_side)
        return lacks_shadow(&all) && (!listed.leaves_history || sweep_history(&all));
    if (!may_pass(&all, total))
        return 0;
    accomp_check_tick();
    EACH_ITEM(each, all) {
        const accomp_nest_access *given = each->given;
        if (given->home || !(writes(each) || is_timed()))
            continue;
        site_id(given->site);
        if (writes(each))
            visit_all(each, note_writes);
        else
            visit_all(each, note_reads);
    }
    return 1;
}
