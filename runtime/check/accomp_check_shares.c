/* The order between a thread's shares of work that holds only because this thread took both.
 *
 * With another number of threads, the work after a `nowait` construct may go elsewhere. OpenMP
 * keeps on one thread only the iterations with one number in static loops of one length, and the
 * chunks with one number in those that have a chunk size.
 */
#include <stdlib.h>

#include "accomp_check_strands.h"

typedef struct {
    bool is_shared_out;
    long shape; /* 0 if any thread may take it */
    uint64_t number;
} piece;

/* Iterations that began at even steps of the thread's count. With none, its own code goes on. */
typedef struct accomp_run_of_pieces {
    accomp_time first;
    uint32_t step, count;
    long shape;
    uint64_t number;
} run;

void accomp_check_describe_shares(accomp_strand *strand, long shape, int goes_on)
{
    if (!strand)
        return;
    strand->shape = shape;
    strand->goes_on = goes_on;
}

void accomp_check_begin_shares(accomp_strand *strand)
{
    accomp_shares *past = &strand->member->past;
    strand->member->share = strand;
    strand->number = UINT64_MAX;
    if (past->runs.count && past->runs.items[past->runs.count - 1].first < past->handed_over)
        past->runs.count = 0;
    if (past->nested.count && past->nested.items[past->nested.count - 1].count < past->handed_over)
        past->nested.count = 0;
}

void accomp_check_note_piece(const accomp_strand *strand)
{
    accomp_shares *past = &strand->member->past;
    accomp_time now = count_of(strand->fresh);
    run *last = strand->number ? &past->runs.items[past->runs.count - 1] : NULL;
    if (last && last->count == 1 && now - last->first <= UINT32_MAX)
        last->step = (uint32_t)(now - last->first);
    if (last && last->count < UINT32_MAX && now == last->first + (uint64_t)last->step * last->count)
        last->count++;
    else
        APPEND(past->runs, (run){now, 0, 1, strand->shape, strand->number});
}

void accomp_check_end_shares(const accomp_strand *strand)
{
    accomp_member *member = strand->member;
    member->share = NULL;
    if (strand->goes_on)
        APPEND(member->past.runs, (run){.first = count_of(member->now)});
}

accomp_time accomp_check_start_of_piece(const accomp_member *member)
{
    const accomp_shares *past = &member->past;
    if (member->share)
        return count_of(member->share->fresh);
    return past->runs.count ? past->runs.items[past->runs.count - 1].first : 0;
}

static accomp_member *outer_member(const accomp_member *member)
{
    return member->team->outer ? member->team->outer->member : NULL;
}

void accomp_check_note_nested(const accomp_member *inner)
{
    for (accomp_member *each = outer_member(inner); each; each = outer_member(each))
        APPEND(each->past.nested,
               (struct accomp_nested){clock_of(inner->now), count_of(each->now)});
}

void accomp_check_note_release(accomp_member *member, bool hands_over)
{
    for (; member; member = outer_member(member)) {
        member->past.released = count_of(member->now) + 1;
        member->past.handed_over = hands_over ? member->past.released : member->past.handed_over;
    }
}

void accomp_check_note_acquire(accomp_member *member)
{
    for (; member; member = outer_member(member))
        if (member->past.released > member->past.handed_over)
            member->past.handed_over = member->past.released;
}

void accomp_check_free_shares(accomp_shares *past)
{
    free(past->runs.items);
    free(past->nested.items);
}

static int compare_clocks(const void *key, const void *item)
{
    uint32_t a = *(const uint32_t *)key, b = ((const struct accomp_nested *)item)->clock;
    return (a > b) - (a < b);
}

/* The thread's count at a time of its own, or of a team that it started. Otherwise NEVER. */
static accomp_time count_at(const accomp_member *member, accomp_time time)
{
    uint32_t clock = clock_of(time);
    if (clock == clock_of(member->now))
        return count_of(time);
    const accomp_shares *past = &member->past;
    const struct accomp_nested *found =
        past->nested.count
            ? bsearch(&clock, past->nested.items, past->nested.count, sizeof *found, compare_clocks)
            : NULL;
    return found ? found->count : NEVER;
}

static piece piece_at(const accomp_shares *past, accomp_time count)
{
    const run *found = LAST_UP_TO(past->runs, first, count);
    if (!found || !found->count)
        return (piece){0};
    uint64_t steps = found->step ? (count - found->first) / found->step : 0;
    return (piece){true, found->shape,
                   found->number + (steps < found->count ? steps : found->count - 1)};
}

static bool stay_together(const accomp_member *member, piece a, piece b)
{
    if (a.is_shared_out && b.is_shared_out)
        return a.shape && b.shape && a.number == b.number &&
               (a.shape == b.shape || (member->is_first && !a.number));
    piece shared = a.is_shared_out ? a : b;
    return !shared.is_shared_out || member->team->pretends ||
           (member->is_first && shared.shape && !shared.number);
}

const accomp_member *accomp_check_ordered_by_chance(const accomp_strand *strand, accomp_time time,
                                                    accomp_mark mark)
{
    const accomp_member *member = strand->member;
    accomp_time count = NEVER;
    while (member && (count = count_at(member, time)) == NEVER)
        member = outer_member(member);
    if (!member || count < member->past.handed_over)
        return NULL;
    if (mark & MARK_SEVERAL)
        return member;
    const accomp_strand *share = member->share;
    if (share && count >= count_of(share->begun))
        return NULL;
    piece here = share ? (piece){true, share->shape, share->number} : (piece){0};
    return stay_together(member, here, piece_at(&member->past, count)) ? NULL : member;
}
