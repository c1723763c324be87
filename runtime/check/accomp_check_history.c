/* The check of each use that a team makes against the history of its cells. */
#include "accomp_check_history.h"

#include <malloc.h>

typedef accomp_access access;

bool accomp_check_meets_stamp(const access *now, accomp_stamp other, bool writes, accomp_place cell)
{
    accomp_member *member = now->strand->member;
    accomp_time time = time_of(other);
    if (!is_ordered(now->strand, time, mark_of(other))) {
        accomp_earlier_access earlier = {time, mark_of(other), writes, false};
        return accomp_check_conflicts(now, earlier, cell);
    }
    *ordered_pair_for(member, other) = (accomp_ordered_pair){with_no_site(other), member->stamp};
    return false;
}

HOT bool meets_earlier(const access *now, accomp_place cell)
{
    const accomp_sheet *sheet = cell.sheet;
    if ((has_crowd(sheet, cell.index) && accomp_check_meets_crowd(now, cell)) ||
        meets(now, written_at(sheet, cell.index), true, cell))
        return true;
    if (now->writes)
        EACH_READ_LAYER(reads, sheet, now->strand->member->floor)
            if (meets(now, reads[cell.index], false, cell))
                return true;
    return false;
}

/* Whether the first read stands for the second, in a loop around the strand's own. */
static bool are_alike(const accomp_strand *strand, accomp_stamp first, accomp_stamp second)
{
    for (; strand != strand->task; strand = strand->outer)
        if (is_in_quiet_iteration(strand, time_of(first)) &&
            is_in_quiet_iteration(strand, time_of(second)))
            return is_as_telling(mark_of(first), mark_of(second), strand);
    return false;
}

/* Whether a read that is kept, and not below the floor, makes it needless to keep this one. */
HOT bool stands_for(accomp_stamp kept, accomp_stamp read, const accomp_strand *strand)
{
    return (have_one_time(kept, read) || is_in_quiet_iteration(strand, time_of(kept))) &&
           is_as_telling(mark_of(kept), mark_of(read), strand);
}

/* What is kept, once it stands for a read that is made now as well. One quiet iteration is as good
 * as another, and a glance knows only the recent ones. */
static accomp_stamp standing_for_both(accomp_stamp kept, const accomp_strand *strand)
{
    const accomp_member *member = strand->member;
    const accomp_strand *share = member->share;
    if (share && share->goes_on && precedes(time_of(kept), share->fresh))
        kept |= MARK_SEVERAL;
    accomp_stamp recent = recent_stamp(member, strand->quiet);
    bool is_remote = kept < recent && is_in_quiet_iteration(strand, time_of(kept)) &&
                     is_in_quiet_iteration(strand, time_of(recent));
    return is_remote && (kept & MARK_SEVERAL || !(share && share->goes_on)) ? recent | mark_of(kept)
                                                                            : kept;
}

bool accomp_check_keep_read(const access *now, accomp_stamp kept[2], accomp_place cell)
{
    const accomp_strand *strand = now->strand;
    const accomp_member *member = strand->member;
    const accomp_strand *share = member->share;
    if (kept[0] >= member->floor && share && share != strand && share->task == strand->task &&
        is_in_earlier_iteration(share, time_of(kept[0]))) {
        /* The thread's own data can meet only a lane. Any other meets the earlier read too. */
        accomp_mark marks = mark_of(kept[0]), mark = mark_of(now->stamp);
        if (is_threads_own(strand, member, now->address, marks | mark, cell)) {
            kept[0] = now->stamp;
            return true;
        }
        if (!is_threads_own(strand, member, now->address, marks & mark, cell) &&
            stands_for(kept[0], now->stamp, share)) {
            kept[0] = standing_for_both(kept[0], share);
            return true;
        }
    }
    for (int i = 0; i < 2; i++)
        if (kept[i] >= member->floor && stands_for(kept[i], now->stamp, strand)) {
            kept[i] = standing_for_both(kept[i], strand);
            return true;
        }
    for (int i = 0; i < 2; i++) {
        accomp_stamp old = kept[i];
        if (old < member->floor) {
            kept[i] = now->stamp;
            return true;
        }
        /* A lane's later statements come after what other lanes read at earlier ones. */
        if (strand->kind == ACCOMP_LANES && is_in_quiet_iteration(strand, time_of(old)) &&
            !has_more_excuses(old, now->stamp)) {
            kept[i] = now->stamp | (old & MARK_SEVERAL);
            return true;
        }
        if (knows(strand, time_of(old))) {
            bool is_another = accomp_check_ordered_by_chance(strand, time_of(old), mark_of(old)) &&
                              (old & MARK_ANY_THREAD || !member->identified);
            kept[i] = now->stamp | (is_another ? MARK_SEVERAL : 0);
            return true;
        }
    }
    if (!are_alike(strand, kept[0], kept[1]))
        return false;
    kept[0] = standing_for_both(kept[0], strand);
    kept[1] = now->stamp;
    return true;
}

/* What would race with the read races with the write, if the strand has only just made that. */
HOT bool follows_own_write(accomp_stamp read, accomp_stamp written, const accomp_strand *strand)
{
    return have_one_time(read, written) && is_as_telling(mark_of(written), mark_of(read), strand);
}

static bool record_read(const access *now, accomp_place cell)
{
    if (follows_own_write(now->stamp, written_at(cell.sheet, cell.index), now->strand))
        return true;
    unsigned layer = now->strand->member->layer;
    accomp_stamp *const *own = &cell.sheet->reads[layer];
    accomp_stamp kept[2] = {own[0] ? own[0][cell.index] : 0, own[1] ? own[1][cell.index] : 0};
    if (!accomp_check_keep_read(now, kept, cell))
        return false;
    for (unsigned i = 0; i < 2 && kept[i]; i++)
        reads_for(cell.sheet, layer + i, kept[i])[cell.index] = kept[i];
    return true;
}

bool accomp_check_use_cell(const access *now, accomp_place cell)
{
    accomp_sheet *sheet = cell.sheet;
    const accomp_member *member = now->strand->member;
    if (has_crowd(sheet, cell.index) && !now->guard &&
        accomp_check_is_settled(sheet->crowds[cell.index], member->floor))
        accomp_check_drop_crowd(sheet, cell.index);
    bool found = false;
    if (now->guard && member->held.count) {
        if (has_crowd(sheet, cell.index) && accomp_check_borrows_lock(now->strand)) {
            access doubting = *now;
            doubting.doubts = true;
            found = accomp_check_meets_crowd(&doubting, cell);
        }
        accomp_check_learn_from_crowd(now, accomp_check_crowd_of(sheet, cell.index));
    }
    found |= meets_earlier(now, cell);
    if (found && now->only_asks)
        return true;
    if (now->guard || !(now->writes || record_read(now, cell))) {
        accomp_check_join_crowd(now, accomp_check_crowd_of(sheet, cell.index));
    } else if (now->writes) {
        accomp_stamp *written = &writes_for(sheet, now->stamp)[cell.index];
        *written = now->stamp | (*written & CROWDED);
        /* What would race with the crowd races with this write too. */
        if (!found && has_crowd(sheet, cell.index) && !is_reported(now->site, RACE))
            accomp_check_drop_crowd(sheet, cell.index);
    }
    return found;
}

/* The caller is using the history. */
HOT bool use_range(const access *now, unsigned space, size_t bytes)
{
    bool found = false;
    uintptr_t at = in_space(now->address, space);
    for (uintptr_t end = at + bytes, stop; at < end; at = stop) {
        stop = end_in_page(at, end);
        accomp_sheet *sheet = fitting_sheet(at, stop);
        for (size_t i = cell_index(sheet, at); at < stop; at += 1u << sheet->shift, i++)
            found |= accomp_check_use_cell(now, (accomp_place){sheet, i});
    }
    return found;
}

__attribute__((noinline)) static int use(uintptr_t at, size_t bytes, accomp_site *site, bool writes)
{
    const access now = access_at(accomp_check_strand, at, site, writes);
    use_history();
    bool found = use_range(&now, now.strand->member->space, bytes);
    if (!now.guard)
        accomp_check_open_glance(at, writes);
    leave_history();
    return found;
}

int accomp_check_read_in_team(uintptr_t at, size_t bytes, accomp_site *site)
{
    const uint32_t update = ACCOMP_SITE_ATOMIC | ACCOMP_SITE_ACCUMULATES;
    if ((site->flags & update) == update && !accomp_check_strand->member->held.count)
        return false; /* The write that follows races with all that this would. */
    return glance_at_cells(at, bytes, site, false) ? 0 : use(at, bytes, site, false);
}

int accomp_check_write_in_team(uintptr_t at, size_t bytes, accomp_site *site)
{
    return glance_at_cells(at, bytes, site, true) ? 0 : use(at, bytes, site, true);
}

bool accomp_check_among_regions(uintptr_t at, size_t bytes, accomp_site *site, bool writes)
{
    access now = access_at(accomp_run.launcher, at, site, writes);
    if (accomp_run.queue_key)
        now.guard = accomp_check_add_lock(now.guard, accomp_run.queue_key);
    use_history();
    bool found = use_range(&now, FIRST_COPY_SPACE + (unsigned)accomp_check_device, bytes);
    leave_history();
    return found;
}

void accomp_check_note_end_of_transfer(uintptr_t address, size_t bytes, accomp_site *site,
                                       bool writes)
{
    accomp_strand *strand = accomp_check_strand;
    access now = access_at(strand, address, site, writes);
    now.only_asks = true;
    use_history();
    use_range(&now, HOST_SPACE, bytes);
    leave_history();
}

bool accomp_check_freeing_in_team(uintptr_t block, accomp_site *site)
{
    const access now = access_at(accomp_check_strand, block, site, true);
    uintptr_t at = in_space(block, now.strand->member->space);
    uintptr_t end = at + malloc_usable_size((void *)block);
    bool found = false;
    use_history();
    for (uintptr_t stop; at < end && !found; at = stop) {
        stop = end_in_page(at, end);
        accomp_sheet *sheet = sheet_at(at);
        for (; sheet && at < stop && !found; at += 1u << sheet->shift)
            found = meets_earlier(&now, (accomp_place){sheet, cell_index(sheet, at)});
    }
    leave_history();
    return found;
}
