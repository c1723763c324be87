/* The checks of a whole loop nest, from the first address and the strides of each of its accesses.
 *
 * Arithmetic shows that no two parallel iterations meet. Their order then does not matter.
 */
#include "accomp_check_nests.h"

#include "accomp_check_strands.h"

enum { LEAST_ACCESSES = 16, MOST_LISTED = 1 << 14 };

static _Thread_local struct {
    accomp_nest_access *items;
    size_t count, room;
    stream *streams;
    bool leaves_history;
} listed;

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
    return accomp_check_side ? accomp_check_nest_on_device(&all, total)
                             : accomp_check_nest_on_host(&all, listed.leaves_history);
}
