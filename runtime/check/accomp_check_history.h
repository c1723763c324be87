/* The judgement of a use of one cell against its history. */
#ifndef ACCOMP_CHECK_HISTORY_H
#define ACCOMP_CHECK_HISTORY_H

#include "accomp_check_sheets.h"
#include "accomp_check_turns.h"

typedef struct {
    accomp_strand *strand;
    accomp_site *site;
    uintptr_t address;
    accomp_guard guard;
    accomp_stamp stamp;
    bool writes;
    bool only_asks; /* a race is not raised */
    bool doubts;    /* it looks for the races that only a borrowed lock prevents */
    accomp_time holding; /* the one that such a race depends on */
} accomp_access;

typedef struct {
    accomp_time time;
    accomp_mark mark;
    bool writes, is_guarded;
} accomp_earlier_access;

typedef struct {
    accomp_sheet *sheet;
    size_t index;
} accomp_place;

HOT accomp_access access_at(accomp_strand *strand, uintptr_t at, accomp_site *site, bool writes)
{
    const accomp_member *member = strand->member;
    accomp_guard guard = member->held.guard;
    guard |= site->flags & (ACCOMP_SITE_ATOMIC | ACCOMP_SITE_COMBINED) ? ATOMIC_BIT : 0;
    site_id(site);
    accomp_stamp stamp = member->stamp | mark_as_called(site);
    return (accomp_access){strand, site, at, guard, stamp, .writes = writes};
}

/* The site of a recorded use. A program may have more than there are numbers for. */
accomp_site *accomp_check_site_of_mark(accomp_mark mark);

/* Whether a use with the first mark has no excuse that one with the second would lack. */
HOT bool is_as_telling(accomp_mark kept, accomp_mark other, const accomp_strand *loop)
{
    return !has_more_excuses(kept, other) &&
           !(loop->kind == ACCOMP_LANES && has_earlier_line(kept, other));
}

/* Whether an earlier use comes first in every schedule. */
static inline bool is_ordered(const accomp_strand *strand, accomp_time time, accomp_mark mark)
{
    return knows(strand, time) && !accomp_check_ordered_by_chance(strand, time, mark);
}

/* Raises a race with an access that is not ordered, unless it has an excuse. */
bool accomp_check_conflicts(const accomp_access *now, accomp_earlier_access other,
                            accomp_place cell);
/* The same for any stamp of the cell that is not below the floor. */
bool accomp_check_meets_stamp(const accomp_access *now, accomp_stamp other, bool writes,
                              accomp_place cell);

/* Whether an address lies below `top` in the stack of the strand's thread, or of one around it. */
HOT bool is_in_stack(const accomp_strand *strand, const accomp_member *member, uintptr_t address,
                     uintptr_t top)
{
    bool is_running = member == strand->member;
    return (is_running ? (uintptr_t)__builtin_frame_address(0) : member->forked_at) <= address &&
           address < top;
}

/* Whether another thread, had it taken the member's work, might have used data of its own.
 * `both` has the marks that the two uses have in common. */
HOT bool is_threads_own(const accomp_strand *strand, const accomp_member *member, uintptr_t address,
                        accomp_mark both, accomp_place cell)
{
    return is_in_stack(strand, member, address, member->root->stack_top) ||
           (member->identified && !(both & MARK_ANY_THREAD)) ||
           owner_of_cell(cell.sheet, cell.index) == as_owner(member->now);
}

/* Whether it takes no more than a glance to see that an earlier use is no race. */
HOT bool is_plainly_harmless(const accomp_strand *strand, uintptr_t address, accomp_mark mark,
                             accomp_stamp other, accomp_place cell)
{
    accomp_member *member = strand->member;
    if (other < member->floor || with_no_site(other) == member->stamp)
        return true;
    const accomp_ordered_pair *pair = ordered_pair_for(member, other);
    if (pair->earlier == with_no_site(other) && pair->later == member->stamp)
        return true;
    const accomp_strand *share = member->share;
    return share && is_in_earlier_iteration(share, time_of(other)) &&
           is_threads_own(strand, member, address, mark & (accomp_mark)other, cell);
}

HOT bool meets(const accomp_access *now, accomp_stamp other, bool writes, accomp_place cell)
{
    return !is_plainly_harmless(now->strand, now->address, mark_of(now->stamp), other, cell) &&
           accomp_check_meets_stamp(now, other, writes, cell);
}

/* Gives true if it races. If it only asks, it then records nothing. */
bool accomp_check_use_cell(const accomp_access *now, accomp_place cell);
/* Changes the stamps of the thread's two layers for a read. False if they have no room for it. */
bool accomp_check_keep_read(const accomp_access *now, accomp_stamp kept[2], accomp_place cell);

bool accomp_check_meets_crowd(const accomp_access *now, accomp_place cell);
void accomp_check_join_crowd(const accomp_access *now, accomp_crowd **crowd);
/* What the strand learns from a use under its locks. This comes before the other two. */
void accomp_check_learn_from_crowd(const accomp_access *now, accomp_crowd **crowd);
bool accomp_check_is_settled(const accomp_crowd *crowd, accomp_stamp floor);

#endif
