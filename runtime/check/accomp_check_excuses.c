/* Why two accesses that nothing orders may still not be a race. */
#include "accomp_check_history.h"

typedef accomp_access access;
typedef accomp_earlier_access earlier_access;

/* In a vector, each statement runs for all lanes before the next does, and reads come first. */
static bool keeps_order_in_lanes(const access *now, const accomp_site *earlier)
{
    return earlier->line < now->site->line || (earlier->line == now->site->line && now->writes);
}

/* Whether the thread, had it run both, would have waited for a task of an earlier iteration. */
static bool may_follow_task(const access *now, const accomp_strand *share, accomp_time time)
{
    return time >> COUNT_BITS == share->begun >> COUNT_BITS || share->has_waited ||
           accomp_times_contain(&share->gathered, time) || now->strand->task->record;
}

/* Whether it is a write of what the loop's iterations have so far written before they read. */
static bool is_scratch(const access *now, const accomp_strand *loop, accomp_place cell)
{
    accomp_stamp written = written_at(cell.sheet, cell.index);
    return now->writes && written >= loop->member->floor &&
           !accomp_times_contain(&loop->base, time_of(written));
}

/* Whether an access that is not ordered still cannot be simultaneous with this one. */
static bool is_excused(const access *now, const earlier_access *other, accomp_place cell)
{
    accomp_time time = other->time;
    accomp_mark both = mark_of(now->stamp) & other->mark;
    uintptr_t address = now->address;
    if (knows(now->strand, time)) {
        const accomp_member *member =
            accomp_check_ordered_by_chance(now->strand, time, other->mark);
        bool is_direct = member == now->strand->member && clock_of(time) == clock_of(member->now);
        return is_threads_own(now->strand, member, address, is_direct ? both : 0, cell);
    }
    for (const accomp_strand *each = now->strand; each; each = each->outer) {
        const accomp_member *member = each->member;
        bool earlier = precedes(time, each->fresh);
        bool in_loop = (earlier && !precedes(time, each->begun)) ||
                       accomp_times_contain(&each->gathered, time);
        if (earlier && is_in_stack(now->strand, member, address, each->stack_top))
            return true; /* It was another variable then. */
        if (each->kind == ACCOMP_LANES && in_loop)
            return keeps_order_in_lanes(now, accomp_check_site_of_mark(other->mark)) ||
                   (now->site->flags & ACCOMP_SITE_SCALAR && is_scratch(now, each, cell));
        if (each->kind == ACCOMP_CONCURRENT && in_loop)
            return now->site->flags & ACCOMP_SITE_ANY_ORDER ||
                   (!(now->site->flags & ACCOMP_SITE_LISTED_SHARED) && is_scratch(now, each, cell));
        if (each != member->share)
            continue;
        accomp_mark common = clock_of(time) != clock_of(member->now) ? MARK_ANY_THREAD
                             : member == now->strand->member         ? both
                                                                     : 0;
        if (is_threads_own(now->strand, member, address, common, cell) &&
            (in_loop ? may_follow_task(now, each, time)
                     : accomp_times_contain(&each->outer->known, time)))
            return true;
    }
    /* A thread runs one task at a time, so its tasks may share data that is that thread's. */
    return now->strand->member->identified_in_task &&
           !((now->stamp | other->mark) & (MARK_ANY_THREAD | MARK_ANY_RUNNER)) &&
           clock_of(time) == clock_of(now->strand->begun);
}

accomp_site *accomp_check_site_of_mark(accomp_mark mark)
{
    static accomp_site nowhere = {.file = "", .name = "", .flags = ACCOMP_SITE_LOOKED_UP};
    accomp_site *site = site_of((uint16_t)mark);
    return site ? site : &nowhere;
}

bool accomp_check_conflicts(const access *now, earlier_access other, accomp_place cell)
{
    accomp_strand *strand = now->strand;
    if (is_reported(now->site, RACE) || is_excused(now, &other, cell))
        return false;
    if (now->only_asks)
        return true;
    while (strand->kind == ACCOMP_GROUP ||
           (is_own_loop(strand->kind) && !precedes(strand->begun, other.time + 1)))
        strand = strand->outer;
    accomp_use here = {now->site, now->writes, now->guard != 0};
    accomp_use there = {accomp_check_site_of_mark(other.mark), other.writes, other.is_guarded};
    accomp_finding finding = accomp_check_team_race(here, there, strand->site);
    if (strand->kind == ACCOMP_CONCURRENT)
        finding.fix = CONCURRENT_FIX;
    else if (knows(now->strand, other.time))
        finding.fix = "another thread may take one of the two: put a barrier between them, or "
                      "give both loops a static schedule and one length";
    else if (now->doubts)
        finding.fix = "the task may run after its maker has released the lock: wait for it first, "
                      "or take the lock in the task";
    finding.holding = now->holding;
    finding.time = now->strand->member->now;
    return accomp_check_raise(finding);
}
