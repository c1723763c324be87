/* The uses of an element that do not fit in its cell. None is dropped while it could still race.
 *
 * They are grouped by site and thread, and a group's times are kept as arithmetic progressions, so
 * a regular loop takes the same room however long it is.
 */
#include <stdlib.h>

#include "accomp_check_history.h"

#define MIXED_GUARDS (~(accomp_guard)0)
enum { MOST_SERIES = 1 << 26 };

typedef struct {
    accomp_time first;
    uint32_t stride, count;
    accomp_guard guard;
} series;

typedef struct {
    uint32_t clock;
    accomp_mark mark;
    bool writes;
    bool by_task;       /* a task has made one under its maker's lock */
    accomp_guard guard; /* that of all its series, if they agree */
    series *items;
    size_t count;
} group;

struct accomp_crowd {
    group *items;
    size_t count;
    accomp_protections protected;
    accomp_stamp latest;
    bool has_plain; /* some of its uses are not atomic */
};

/* Those beyond the first of each group. */
static long further_series;

static void count_series(long change)
{
    if (__atomic_add_fetch(&further_series, change, __ATOMIC_RELAXED) > MOST_SERIES)
        accomp_check_exceeded("more than 2^26 uses of shared data that nothing has ordered yet");
}

static void shorten(group *uses, size_t count)
{
    size_t kept = count ? count : 1;
    if (uses->count > kept)
        count_series(-(long)(uses->count - kept));
    uses->count = count;
}

static inline accomp_time last_of(const series *times)
{
    return times->first + (accomp_time)times->stride * (times->count - 1);
}

/* Whether one span of the set has all of the series. */
static bool lies_in(const series *times, const accomp_times *set)
{
    unsigned at = accomp_times_search(set, last_of(times));
    return at < set->count && set->spans[at].first <= times->first;
}

static void drop_settled(group *uses, const accomp_times *settled)
{
    size_t count = 0;
    if (!uses->count || !accomp_times_contain(settled, uses->items->first))
        return;
    EACH_ITEM(each, *uses)
        if (!lies_in(each, settled))
            uses->items[count++] = *each;
    shorten(uses, count);
}

/* A lock that is only borrowed counts, except when the access is looking for such cases. */
static accomp_apart apart(const accomp_access *now, const group *uses, accomp_guard guard,
                          accomp_time time)
{
    if (!now->guard || guard == MIXED_GUARDS)
        return (accomp_apart){NOT_APART, 0};
    accomp_apart found =
        accomp_check_guards_meet(now->strand, now->guard, guard, time, uses->by_task);
    if (now->doubts)
        found.how = found.holding ? NOT_APART : found.how == NOT_APART ? APART : found.how;
    return found;
}

static bool meets_series(const accomp_access *now, const group *uses, const series *times,
                         accomp_place cell)
{
    accomp_time time = last_of(times);
    if (lies_in(times, &now->strand->known) && is_ordered(now->strand, time, uses->mark) &&
        is_ordered(now->strand, times->first, uses->mark))
        return false;
    for (uint32_t left = times->count; left; left--, time -= times->stride) {
        accomp_apart found = apart(now, uses, times->guard, time);
        if (found.how == APART_WITH_EARLIER)
            return false;
        if (found.how == APART || is_ordered(now->strand, time, uses->mark))
            continue;
        accomp_access judged = *now;
        judged.holding = found.holding;
        accomp_earlier_access other = {time, uses->mark, uses->writes, times->guard != 0};
        if (accomp_check_conflicts(&judged, other, cell))
            return true;
        /* An excuse holds for the rest of what this thread did in the loop, as does a silence. */
        if (uses->clock == clock_of(now->strand->begun) && now->strand->kind != ACCOMP_LANES)
            return false;
    }
    return false;
}

/* How many of its first series one guard keeps apart, if all have the same. */
static size_t count_apart(const accomp_access *now, const group *uses)
{
    size_t count = now->guard && uses->guard && uses->guard != MIXED_GUARDS ? uses->count : 0;
    while (count && apart(now, uses, uses->guard, last_of(&uses->items[count - 1])).how !=
                        APART_WITH_EARLIER)
        count--;
    return count;
}

bool accomp_check_meets_crowd(const accomp_access *now, accomp_place cell)
{
    accomp_crowd *crowd = cell.sheet->crowds[cell.index];
    if (is_reported(now->site, RACE) || (now->guard & ATOMIC_BIT && !crowd->has_plain))
        return false;
    EACH_ITEM(uses, *crowd) {
        if (!(now->writes || uses->writes))
            continue;
        size_t first = count_apart(now, uses);
        if (!first)
            drop_settled(uses, now->strand->member->settled);
        for (size_t i = first; i < uses->count; i++)
            if (meets_series(now, uses, &uses->items[i], cell))
                return true;
    }
    return false;
}

static accomp_crowd *made(accomp_crowd **crowd)
{
    return *crowd ? *crowd : (*crowd = accomp_check_zeroed(sizeof **crowd));
}

static group *group_of(const accomp_access *now, accomp_crowd *crowd)
{
    const group wanted = {
        .clock = clock_of(now->strand->begun), .mark = mark_of(now->stamp), .writes = now->writes};
    EACH_ITEM(each, *crowd)
        if (each->clock == wanted.clock && each->mark == wanted.mark && each->writes == now->writes)
            return each;
    EACH_ITEM(each, *crowd) {
        drop_settled(each, now->strand->member->settled);
        if (!each->count) {
            free(each->items);
            *each = wanted;
            return each;
        }
    }
    APPEND(*crowd, wanted);
    return &crowd->items[crowd->count - 1];
}

void accomp_check_join_crowd(const accomp_access *now, accomp_crowd **crowd)
{
    group *uses = group_of(now, made(crowd));
    const accomp_member *member = now->strand->member;
    accomp_time time = member->now;
    (*crowd)->latest = now->stamp > (*crowd)->latest ? now->stamp : (*crowd)->latest;
    (*crowd)->has_plain |= !(now->guard & ATOMIC_BIT);
    uses->by_task |= member->held.count && accomp_check_borrows_lock(now->strand);
    series *last = uses->count ? &uses->items[uses->count - 1] : NULL;
    if (last && last->guard == now->guard) {
        accomp_time before = last_of(last);
        /* What follows `nowait` may stay on the thread of one iteration, but not of two. */
        bool needs_two = member->share && member->share->goes_on && last->count == 1;
        if (before == time || (is_in_quiet_iteration(now->strand, before) && !needs_two))
            return;
        /* Whatever would race with a use that came before this one would race with this too. */
        if (is_ordered(now->strand, before, uses->mark) && !--last->count) {
            *last = (series){time, 0, 1, now->guard};
            return;
        }
        accomp_time step = time - last_of(last);
        if (step <= UINT32_MAX && last->count < UINT32_MAX &&
            (last->count == 1 || step == last->stride)) {
            last->stride = (uint32_t)step;
            last->count++;
            return;
        }
    }
    drop_settled(uses, member->settled);
    uses->guard = !uses->count || uses->guard == now->guard ? now->guard : MIXED_GUARDS;
    if (uses->count)
        count_series(1);
    APPEND(*uses, (series){time, 0, 1, now->guard});
}

void accomp_check_learn_from_crowd(const accomp_access *now, accomp_crowd **crowd)
{
    int read = now->site->flags & ACCOMP_SITE_ACCUMULATES ? ONLY_ACCUMULATES : READS_VALUE;
    accomp_check_use_protected(&made(crowd)->protected, now->strand,
                               now->writes ? WRITES_VALUE : read);
}

bool accomp_check_is_settled(const accomp_crowd *crowd, accomp_stamp floor)
{
    return crowd->latest < floor;
}

accomp_crowd *accomp_check_copy_crowd(const accomp_crowd *crowd)
{
    if (!crowd)
        return NULL;
    accomp_crowd *copy = accomp_check_zeroed(sizeof *copy);
    copy->protected = accomp_check_share_protected(&crowd->protected);
    copy->latest = crowd->latest;
    copy->has_plain = crowd->has_plain;
    EACH_ITEM(uses, *crowd) {
        group same = {uses->clock, uses->mark, uses->writes, uses->by_task, uses->guard, NULL, 0};
        EACH_ITEM(each, *uses)
            APPEND(same, *each);
        count_series(same.count ? (long)same.count - 1 : 0);
        APPEND(*copy, same);
    }
    return copy;
}

void accomp_check_free_crowd(accomp_crowd *crowd)
{
    if (!crowd)
        return;
    EACH_ITEM(uses, *crowd) {
        shorten(uses, 0);
        free(uses->items);
    }
    accomp_check_drop_protected(&crowd->protected);
    free(crowd->items);
    free(crowd);
}
