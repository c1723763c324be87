/* The uses of many elements at one time. Neighbours with one history are judged once. */
#include "accomp_check_history.h"

enum { LEAST_IN_PAGE = 12 };

typedef struct {
    accomp_place first;
    size_t count;
    ptrdiff_t step;
} cells;

typedef struct {
    accomp_access now;
    accomp_stamp floor;
    accomp_stamp harmless_write, harmless_read;
    accomp_stamp reads_before[2], reads_after[2]; /* what this read makes of a cell's own two */
} sweep;

typedef accomp_stamp pair __attribute__((vector_size(16), aligned(8), may_alias));

/* How many stamps in a row equal the first. */
HOT size_t run_of_equals(const accomp_stamp *first, size_t count, ptrdiff_t step)
{
    size_t length = 0;
    const pair both = {*first, *first};
    for (; step == 1 && length + 8 <= count; length += 8) {
        const pair *at = (const pair *)&first[length];
        pair differing = (at[0] ^ both) | (at[1] ^ both) | (at[2] ^ both) | (at[3] ^ both);
        if (differing[0] | differing[1])
            break;
    }
    while (length < count && first[(ptrdiff_t)length * step] == both[0])
        length++;
    return length;
}

HOT void fill(accomp_stamp *first, size_t count, ptrdiff_t step, accomp_stamp stamp)
{
    const pair both = {stamp, stamp};
    for (; step == 1 && count >= 8; count -= 8, first += 8) {
        pair *at = (pair *)first;
        at[0] = at[1] = at[2] = at[3] = both;
    }
    for (; count; count--, first += step)
        *first = stamp;
}

HOT void pass_over(cells *all, size_t count)
{
    all->count -= count;
    all->first.index += count * (size_t)all->step;
}

HOT bool are_harmless(const sweep *state, const accomp_stamp *layer, cells all, bool writes,
                      accomp_stamp *judged)
{
    while (all.count) {
        const accomp_stamp *first = &layer[all.first.index];
        if (*first >= state->floor && *first != *judged &&
            meets(&state->now, *judged = *first, writes, all.first))
            return false;
        pass_over(&all, run_of_equals(first, all.count, all.step));
    }
    return true;
}

/* False if a cell has no room for the read. */
HOT bool record_reads(sweep *state, cells all)
{
    accomp_sheet *sheet = all.first.sheet;
    unsigned layer = state->now.strand->member->layer;
    accomp_stamp floor = state->floor, stamp = state->now.stamp;
    bool is_unread = sheet->latest_reads[layer] < floor;
    accomp_stamp *reads = reads_for(sheet, layer, stamp);
    accomp_stamp *before = state->reads_before, *after = state->reads_after;
    for (size_t length; all.count; pass_over(&all, length)) {
        accomp_stamp *first = &reads[all.first.index], second = 0;
        length = is_unread ? all.count : run_of_equals(first, all.count, all.step);
        if (is_unread || *first < floor) {
            fill(first, length, all.step, stamp);
            continue;
        }
        if (*first == stamp)
            continue;
        if (sheet->latest_reads[layer + 1] >= floor) {
            const accomp_stamp *others = &sheet->reads[layer + 1][all.first.index];
            length = run_of_equals(others, length, all.step);
            second = *others;
        }
        if (*first != before[0] || second != before[1]) {
            before[0] = after[0] = *first;
            before[1] = after[1] = second;
            if (!accomp_check_keep_read(&state->now, after, all.first))
                return false;
        }
        if (after[0] != before[0])
            fill(first, length, all.step, after[0]);
        if (after[1] != before[1])
            fill(&reads_for(sheet, layer + 1, after[1])[all.first.index], length, all.step,
                 after[1]);
    }
    return true;
}

static bool use_one_by_one(const sweep *state, cells all)
{
    for (; all.count; all.count--, all.first.index += (size_t)all.step)
        if (accomp_check_use_cell(&state->now, all.first))
            return false;
    return true;
}

static bool have_crowds(cells all)
{
    for (; all.count; all.count--, all.first.index += (size_t)all.step)
        if (all.first.sheet->crowds[all.first.index])
            return true;
    return false;
}

HOT bool use_cells(sweep *state, cells all)
{
    accomp_sheet *sheet = all.first.sheet;
    if (state->now.guard || (sheet->crowds && have_crowds(all)))
        return use_one_by_one(state, all);
    if (sheet->latest_write >= state->floor &&
        !are_harmless(state, sheet->writes, all, true, &state->harmless_write))
        return false;
    if (!state->now.writes && record_reads(state, all))
        return true;
    if (!state->now.writes) {
        state->reads_before[0] = 0;
        return use_one_by_one(state, all);
    }
    EACH_READ_LAYER(reads, sheet, state->floor)
        if (!are_harmless(state, reads, all, false, &state->harmless_read))
            return false;
    accomp_stamp stamp = state->now.stamp;
    fill(&writes_for(sheet, stamp)[all.first.index], all.count, all.step, stamp);
    return true;
}

/* Whether it has so few elements in each page that a glance at each is quicker. */
static inline bool is_sparse_stream(ptrdiff_t stride, size_t count)
{
    return count < LEAST_IN_PAGE || (stride < 0 ? -stride : stride) > PAGE_BYTES / LEAST_IN_PAGE;
}

__attribute__((noinline)) static bool sweep_pages(uintptr_t at, size_t bytes, ptrdiff_t stride,
                                                  size_t count, accomp_site *site, bool writes)
{
    const accomp_member *member = accomp_check_strand->member;
    sweep state;
    state.now = access_at(accomp_check_strand, at, site, writes);
    state.floor = member->floor;
    state.harmless_write = state.harmless_read = state.reads_before[0] = 0;
    state.now.only_asks = true;
    bool is_clear = true;
    bool is_sparse = is_sparse_stream(stride, count);
    use_history();
    for (at = in_space(at, member->space); count && is_clear;) {
        size_t here = count_in_page(at, stride, count);
        accomp_sheet *sheet = fitting_sheet(at, at + bytes);
        size_t width = bytes >> sheet->shift;
        cells all = {{sheet, cell_index(sheet, at)}, here, stride >> sheet->shift};
        if (stride == (ptrdiff_t)bytes || !stride)
            all.count *= width, all.step = 1, width = 1;
        for (; width && is_clear; width--, all.first.index++)
            is_clear = use_cells(&state, all);
        if (is_sparse && is_clear && !state.now.guard)
            accomp_check_open_glance(at, writes);
        at += (uintptr_t)stride * here;
        count -= here;
    }
    leave_history();
    return is_clear;
}

HOT bool glance_at_each(uintptr_t at, size_t bytes, ptrdiff_t stride, size_t count,
                        accomp_site *site, bool writes)
{
    for (; count; count--, at += (uintptr_t)stride)
        if (!glance(at, bytes, site, writes) && !glance_at_cells(at, bytes, site, writes) &&
            !sweep_pages(at, bytes, 0, 1, site, writes))
            return false;
    return true;
}

bool accomp_check_sweep_history(uintptr_t at, size_t bytes, ptrdiff_t stride, size_t count,
                                accomp_site *site, bool writes)
{
    if (!is_sparse_stream(stride, count))
        return sweep_pages(at, bytes, stride, count, site, writes);
    if (stride == (ptrdiff_t)bytes && glance_at_cells(at, bytes * count, site, writes))
        return true;
    return writes ? glance_at_each(at, bytes, stride, count, site, true)
                  : glance_at_each(at, bytes, stride, count, site, false);
}
