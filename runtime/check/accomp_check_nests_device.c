/* A device's nest that has no race, against the shadow, which is visited in the order of memory.
 *
 * Nothing is changed until all that might lead to a finding has been ruled out.
 */
#include <stdlib.h>

#include "accomp_check_nests.h"

/* One iteration is rehearsed only if it is this short, or a small part of the nest. */
enum { SHORT_REHEARSAL = 4096, LONGEST_REHEARSAL = 1 << 20, REHEARSED_PART = 16 };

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

bool accomp_check_nest_on_device(const nest *all, double total)
{
    if (!may_pass(all, total))
        return false;
    accomp_check_tick();
    EACH_ITEM(each, *all) {
        const accomp_nest_access *given = each->given;
        if (given->home || !(writes(each) || is_timed()))
            continue;
        site_id(given->site);
        if (writes(each))
            visit_all(each, note_writes);
        else
            visit_all(each, note_reads);
    }
    return true;
}
