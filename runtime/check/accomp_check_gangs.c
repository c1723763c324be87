/* Conflicts between the parts of one region, which no barrier separates.
 *
 * Iterations with the same number in two gang loops are taken to go to the same gang, as programs
 * expect. Code outside those loops is run by every gang.
 */
#include "accomp_check_state.h"

#define EVERY_GANG UINT32_MAX
enum { UNKNOWN = 0, ARGUMENT_SOURCES = 32 };

static struct share {
    uint32_t start, number;
} *shares;
static size_t count, room;

static void begin_share(uint32_t number)
{
    if (count && shares[0].start < accomp_run.start)
        count = 0;
    if (count == room) {
        room = 2 * room + 256;
        shares = accomp_check_resize(shares, room * sizeof *shares);
    }
    shares[count++] = (struct share){accomp_run.clock, accomp_run.share = number};
}

void accomp_check_visit_gang_times(void (*visit)(uint32_t *))
{
    for (size_t i = 0; i < count; i++)
        visit(&shares[i].start);
}

static void leave_loops(void)
{
    accomp_check_tick();
    begin_share(accomp_run.every_gang ? EVERY_GANG : UNKNOWN);
    accomp_check_detour(accomp_run.every_gang);
}

void accomp_check_every_gang(void)
{
    if (accomp_check_side != ACCOMP_ON_DEVICE || accomp_run.depth)
        return;
    accomp_run.every_gang = true;
    leave_loops();
}

ACCOMP_THREAD_STATE uint64_t accomp_check_own_sources;
/* A bit for the latest call's result, and then for each argument. */
static ACCOMP_THREAD_STATE uint64_t own_outputs;

static uint64_t own_sources_for(uint64_t sources)
{
    return sources & ACCOMP_IN_REGION ? accomp_run.own_sources : accomp_check_own_sources;
}

/* A bit for each of the sums that has one of the sources. */
static uint64_t which_differ(const uint64_t *sums, size_t count, uint64_t own)
{
    uint64_t found = 0;
    for (size_t i = 0; i < count && i < ARGUMENT_SOURCES; i++)
        found |= sums[i] & own ? (uint64_t)1 << i : 0;
    return found;
}

uint64_t accomp_check_begin_gang_call(const uint64_t *sources, size_t count)
{
    uint64_t outer = accomp_check_own_sources;
    uint64_t given = which_differ(sources, count, own_sources_for(*sources));
    accomp_check_own_sources = given & 1 || !accomp_check_side ? 0 : given | 1;
    own_outputs = given != 0; /* for a callee that does not say */
    return outer;
}

void accomp_check_gang_outputs(const uint64_t *sources, size_t count)
{
    own_outputs = which_differ(sources, count, accomp_check_own_sources);
}

void accomp_check_end_gang_call(uint64_t outer, const uint64_t *sources, size_t count)
{
    uint64_t added = 0;
    for (size_t i = 1; accomp_check_own_sources && i < count && i <= ARGUMENT_SOURCES; i++)
        added |= own_outputs >> (i - 1) & 1 ? sources[i] : 0;
    if (*sources & ACCOMP_IN_REGION)
        __atomic_fetch_or(&accomp_run.own_sources, added, __ATOMIC_RELAXED);
    accomp_check_own_sources = *sources & ACCOMP_IN_REGION ? outer : outer | added;
}

/* Whether all gangs make it in one place, each with a value of its own. */
static bool stores_own_value(const accomp_site *site)
{
    uint64_t own = site->flags & ACCOMP_SITE_GANG_STORE ? own_sources_for(site->place_sources) : 0;
    return site->value_sources & own && !(site->place_sources & own);
}

bool accomp_check_stores_same_value(const accomp_site *site)
{
    uint64_t own = site->flags & ACCOMP_SITE_GANG_STORE ? own_sources_for(site->place_sources) : 0;
    bool is_openmp = accomp_run.region->flags & ACCOMP_SITE_OPENMP;
    return own && !(site->value_sources & own) && !(is_openmp && site->place_sources & own);
}

void accomp_check_gang_loop(int level)
{
    if (level != 0 || !accomp_run.every_gang)
        return;
    accomp_check_detour(-1);
    begin_share(UNKNOWN + 1);
}

void accomp_check_gang_iteration(int level)
{
    if (level == 0)
        begin_share(accomp_run.share + 1);
}

void accomp_check_gang_loop_end(int level)
{
    if (level == 0)
        leave_loops();
}

int accomp_check_if_every_gang(int level)
{
    return level == 0 && accomp_run.every_gang ? level : -1;
}

void accomp_check_unnumbered_loop(int change)
{
    static int nesting;
    if (accomp_check_side != ACCOMP_ON_DEVICE || accomp_run.depth || !accomp_run.every_gang)
        return;
    nesting += change;
    if (!nesting) {
        leave_loops();
    } else if (nesting == change) {
        accomp_check_tick();
        begin_share(UNKNOWN);
    }
    /* Its accesses still need the full check, against the code around it. */
    accomp_check_detour(nesting ? 0 : -1);
}

void accomp_check_play_team(int level, int number, int count)
{
    if (level < 0)
        return;
    accomp_run.team = number;
    accomp_run.teams = count;
}

int accomp_check_team_num(int answer)
{
    if (accomp_check_side && accomp_run.teams)
        return accomp_run.team;
    accomp_check_identified();
    return answer;
}

int accomp_check_num_teams(int answer)
{
    return accomp_check_side && accomp_run.teams ? accomp_run.teams : answer;
}

void accomp_check_may_know_team(void)
{
    if (!accomp_check_side || accomp_run.share == EVERY_GANG)
        accomp_check_identified();
}

static uint32_t share_at(uint32_t time)
{
    if (time < shares[0].start || time > accomp_run.clock)
        return UNKNOWN;
    size_t low = 0, high = count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(shares[middle].start <= time ? &low : &high) = middle;
    }
    return shares[low].number;
}

static bool is_iteration(uint32_t share)
{
    return share != UNKNOWN && share != EVERY_GANG;
}

bool accomp_check_by_other_gang(uint32_t time)
{
    uint32_t share = share_at(time);
    return is_iteration(share) && is_iteration(accomp_run.share) && share != accomp_run.share;
}

bool accomp_check_by_every_gang(uint32_t time)
{
    return accomp_run.every_gang && share_at(time) == EVERY_GANG;
}

/* Every gang may write the same value, and go on to read it. */
bool accomp_check_gangs_meet(const accomp_cell *cell, accomp_site *site, bool writes, bool atomic)
{
    uint32_t wrote = atomic && cell->state & ATOMIC_WRITE ? UNKNOWN : share_at(cell->written);
    bool is_read_safe = !writes || (atomic && cell->state & ATOMIC_READ);
    uint32_t read = is_read_safe ? UNKNOWN : share_at(cell->read);
    bool repeated = accomp_run.share == EVERY_GANG;
    bool differs = stores_own_value(site) && !(site->flags & ACCOMP_SITE_ATOMIC);
    if (repeated && writes && (read == EVERY_GANG || differs))
        return accomp_check_gang_race(site);
    if (repeated ? is_iteration(wrote) : writes && wrote == EVERY_GANG)
        return accomp_check_unshared_race(site, site_of(cell->writer), repeated);
    if (repeated ? is_iteration(read) : read == EVERY_GANG)
        return accomp_check_unshared_race(site, site_of(cell->reader), repeated);
    return false;
}
