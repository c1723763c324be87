/* The queued work that a strand has waited for. To those that do not know that, it may still run.
 *
 * Each such wait has a time of its own, which any strand learns that waits for the same queue.
 */
#include "accomp_check_strands.h"

/* In the order of their starts, since the last barrier. */
static struct {
    accomp_awaited *items;
    size_t count;
    accomp_stamp latest;
} awaited_in_team;

/* The times of the waits for a queue, or for any of a group. */
typedef struct {
    uintptr_t key;
    accomp_stamp latest;
    accomp_times times;
} ends;

static void *ends_by_queue;

static const accomp_strand *host_strand(void)
{
    return accomp_check_side ? accomp_run.launcher : accomp_check_strand;
}

static void forget_settled_waits(void)
{
    const accomp_strand *strand = host_strand();
    if (!strand || awaited_in_team.latest < strand->member->floor)
        awaited_in_team.count = 0;
}

static void keep_in_order(accomp_awaited added, accomp_stamp stamp)
{
    forget_settled_waits();
    APPEND(awaited_in_team, added);
    accomp_awaited *place = &awaited_in_team.items[awaited_in_team.count - 1];
    for (; place > awaited_in_team.items && place[-1].start > added.start; place--)
        place[0] = place[-1];
    *place = added;
    awaited_in_team.latest = stamp > awaited_in_team.latest ? stamp : awaited_in_team.latest;
}

static void announce(uintptr_t key, const accomp_member *member)
{
    ends *found = accomp_check_look_up(&ends_by_queue, key, sizeof *found);
    if (found->latest < member->floor)
        accomp_times_clear(&found->times);
    found->latest = member->stamp > found->latest ? member->stamp : found->latest;
    accomp_times_add(&found->times, member->now, member->now);
}

void accomp_check_note_wait(accomp_awaited work, int group, int direction, uintptr_t data,
                            size_t bytes)
{
    const accomp_member *member = accomp_check_strand->member;
    end_stretch(accomp_check_strand);
    EACH_CELL(each, data, bytes, false)
        if (each.cell->state & IN_FLIGHT)
            accomp_check_note_end_of_transfer(each.at, each.step, work.site,
                                              direction == ACCOMP_FROM);
    work.time = member->now;
    /* A lock may have been held since the work began. Other regions are judged by that. */
    if (!member->held.count)
        keep_in_order(work, member->stamp);
    announce((uintptr_t)-group, member);
    if (work.key)
        announce(work.key, member);
    end_stretch(accomp_check_strand);
}

void accomp_check_learn_of_ends(uintptr_t key, int group)
{
    accomp_strand *strand = accomp_check_strand;
    key = key ? key : (uintptr_t)-group;
    const ends *found = strand ? accomp_check_look_up(&ends_by_queue, key, 0) : NULL;
    if (found && found->latest >= strand->member->floor) {
        learn(strand, &found->times);
        accomp_check_note_release(strand->member, true);
    }
}

uint32_t accomp_check_horizon_of_team(uint32_t horizon)
{
    forget_settled_waits();
    bool is_earlier = awaited_in_team.count && awaited_in_team.items->start < horizon;
    return is_earlier ? awaited_in_team.items->start : horizon;
}

accomp_site *accomp_check_awaited_by_another(uint32_t time, uintptr_t present_key)
{
    const accomp_awaited *found = LAST_UP_TO(awaited_in_team, start, time);
    const accomp_strand *strand = host_strand();
    if (!found || !strand || time > found->end || (found->key && found->key == present_key))
        return NULL;
    /* Another iteration's wait counts, since the data may be the thread's own. */
    for (const accomp_strand *each = strand; each; each = each->member->team->outer)
        if (clock_of(found->time) == clock_of(each->begun))
            return NULL;
    return knows(strand, found->time) ? NULL : found->site;
}

void accomp_check_visit_awaited_times(void (*visit)(uint32_t *))
{
    EACH_ITEM(each, awaited_in_team) {
        visit(&each->start);
        visit(&each->end);
    }
}
