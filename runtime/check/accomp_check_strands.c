/* Where strands begin and end: teams, barriers, worksharing, `simd` loops and tasks. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "accomp_check_sheets.h"
#include "accomp_check_turns.h"
#include "accomp_stop.h"

#define THIS_FRAME ((uintptr_t)__builtin_frame_address(0))

ACCOMP_THREAD_STATE accomp_strand *accomp_check_strand;
ACCOMP_THREAD_STATE int accomp_check_personal_calls;
static accomp_time next_clock = 1;

/* Enough for two workers beside a master, or two threads of each parity. */
enum { THREADS = 4 };

/* The findings are then the same on every machine. */
__attribute__((constructor)) static void fix_thread_count(void)
{
    omp_set_dynamic(0);
    omp_set_num_threads(THREADS);
    if (omp_get_thread_limit() < THREADS)
        accomp_failf("OMP_THREAD_LIMIT", "the checker needs %d threads to find races", THREADS);
}

/* Goes on to the next track, or back with -1. Gives the first time there that nothing has used. */
static accomp_time change_track(accomp_member *member, int step)
{
    unsigned old = (member->now >> COUNT_BITS) % TRACKS, next = (old + (unsigned)step) % TRACKS;
    member->unused[old] = count_of(member->now);
    accomp_time track = (member->now >> TICK_BITS << TICK_BITS) + ((accomp_time)next << COUNT_BITS);
    set_time(member, track + count_of(member->now));
    return track + member->unused[next];
}

static accomp_strand *push(accomp_member *member, accomp_strand *outer, const accomp_times *known)
{
    accomp_strand *strand = accomp_check_resize(NULL, sizeof *strand);
    accomp_time now = member->now;
    *strand = (accomp_strand){.outer = outer,
                              .task = strand,
                              .parent = strand,
                              .member = member,
                              .begun = now,
                              .fresh = now,
                              .quiet = NEVER,
                              .start = now};
    accomp_times_copy(&strand->known, known);
    return accomp_check_strand = strand;
}

static void discard(accomp_strand *strand)
{
    accomp_check_end_dependences(strand);
    accomp_times_free(&strand->known);
    accomp_times_free(&strand->base);
    accomp_times_free(&strand->gathered);
    accomp_times_free(&strand->descendants);
    free(strand);
}

accomp_time accomp_check_first_unused_time(void)
{
    return __atomic_load_n(&next_clock, __ATOMIC_RELAXED) << TICK_BITS;
}

uint64_t accomp_check_team_number(void)
{
    return accomp_check_strand ? accomp_check_strand->member->team->number : 0;
}

accomp_team *accomp_check_fork(accomp_site *site, int pretends)
{
    static uint64_t teams;
    accomp_team *team = accomp_check_resize(NULL, sizeof *team);
    accomp_strand *outer = accomp_check_strand;
    *team = (accomp_team){.outer = outer,
                          .site = site,
                          .number = __atomic_add_fetch(&teams, 1, __ATOMIC_RELAXED),
                          .first_time = accomp_check_first_unused_time(),
                          .stack_top = THIS_FRAME,
                          .first_thread = &accomp_check_strand,
                          .side = accomp_check_side,
                          .device = accomp_check_device,
                          .pretends = pretends && omp_get_max_threads() > 1 && !omp_in_parallel()};
    accomp_check_detour(1);
    if (outer) {
        seal(outer);
        accomp_times_copy(&team->before, &outer->known);
        team->epoch.floor = outer->member->floor;
        outer->member->forked_at = team->stack_top;
    } else {
        accomp_check_open_epoch(&team->epoch);
        accomp_times_add(&team->before, 0, team->first_time - 1);
    }
    return team;
}

/* Each thread keeps its reads in the same two layers, in whatever team. */
static unsigned own_layer(void)
{
    static unsigned threads;
    static ACCOMP_THREAD_STATE unsigned number;
    if (!number)
        number = __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED);
    return number % THREAD_SLOTS * 2;
}

static void start_clock(accomp_member *member)
{
    bool is_nested = member->team->outer;
    if (is_nested)
        use_history();
    accomp_time clock = __atomic_fetch_add(&next_clock, 1, __ATOMIC_RELAXED);
    if ((clock + 1) >> (64 - TICK_BITS))
        accomp_check_exceeded("more than 2^28 starts of a thread or a 'simd' loop");
    set_time(member, clock << TICK_BITS);
    if (is_nested) {
        accomp_check_note_nested(member);
        leave_history();
    }
}

void accomp_check_enter(accomp_team *team)
{
    accomp_member *member = accomp_check_resize(NULL, sizeof *member);
    static const accomp_times nothing;
    *member = (accomp_member){.team = team,
                              .floor = team->epoch.floor,
                              .space = team->side ? DEVICE_TEAM_SPACE : HOST_SPACE,
                              .layer = own_layer(),
                              .is_first = team->first_thread == &accomp_check_strand};
    start_clock(member);
    accomp_check_forget_pages();
    member->settled = team->outer     ? team->outer->member->settled
                      : team->is_task ? &nothing
                                      : &member->at_barrier;
    if (team->site->flags & ACCOMP_SITE_LEAGUE)
        member->league_key = (uintptr_t)as_owner(member->now) << 48;
    else if (team->outer)
        member->league_key = team->outer->member->league_key;
    member->outer_personal_calls = accomp_check_personal_calls;
    accomp_check_personal_calls = 0;
    if (team->outer)
        accomp_check_inherit_locks(member, team->outer);
    accomp_times_copy(&member->at_barrier, &team->before);
    accomp_strand *root = member->root = push(member, team->outer, &team->before);
    root->site = team->site;
    root->stack_top = member->is_first ? team->stack_top : accomp_check_measure_stack();
    __atomic_fetch_add(&team->working, 1, __ATOMIC_RELAXED);
    if (team->side)
        accomp_check_device = team->device;
    accomp_check_side = team->side ? ACCOMP_IN_DEVICE_TEAM : ACCOMP_ON_HOST;
}

/* Adds all that a thread and its tasks have done to a set of the team's. */
static void contribute(accomp_strand *root, accomp_times *set, accomp_tasks *deferred)
{
    seal(root);
    accomp_check_lock_briefly();
    accomp_times_join(set, &root->known);
    accomp_times_join(set, &root->descendants);
    accomp_check_move_tasks(deferred, &root->deferred);
    accomp_check_unlock_briefly();
    accomp_times_clear(&root->descendants);
    accomp_times_clear(&root->children.done);
}

void accomp_check_leave(void)
{
    accomp_member *member = accomp_check_strand->member;
    /* The rest of its clock too, so that the clocks of ended threads make one span. */
    member->now |= ((accomp_time)1 << TICK_BITS) - 1;
    contribute(member->root, &member->team->after, &member->team->deferred);
    __atomic_fetch_sub(&member->team->working, 1, __ATOMIC_RELAXED);
    accomp_check_personal_calls = member->outer_personal_calls;
    accomp_check_free_locks(&member->held, member->root);
    discard(member->root);
    accomp_times_free(&member->at_barrier);
    accomp_times_free(&member->flushed);
    accomp_times_free(&member->glimpsed);
    accomp_check_free_shares(&member->past);
    bool goes_on = member->is_first && member->team->outer && omp_get_num_threads() == 1;
    free(member);
    accomp_check_forget_pages();
    accomp_check_strand = NULL;
    if (!goes_on)
        accomp_check_give_up_turn();
}

void accomp_check_join_team(accomp_team *team)
{
    accomp_check_side = team->side;
    accomp_check_detour(-1);
    /* A thread that was cancelled has not said what it did. */
    if (team->working)
        accomp_times_add(&team->after, team->first_time, accomp_check_first_unused_time() - 1);
    accomp_check_collect_tasks(&team->after, &team->deferred);
    if ((accomp_check_strand = team->outer))
        learn(team->outer, &team->after);
    else
        accomp_check_close_epoch(&team->epoch);
    accomp_check_wait_for_tasks(team->number);
    accomp_check_free_sources(team);
    accomp_times_free(&team->before);
    accomp_times_free(&team->after);
    accomp_times_free(&team->arrived[0]);
    accomp_times_free(&team->arrived[1]);
    free(team);
}

/* A thread may reach the next barrier before another has left this one, so two sets take turns. */
void accomp_check_arrive(void)
{
    accomp_check_wait(ACCOMP_ALL_TASKS, ACCOMP_AT_ONCE);
    for (accomp_strand *each = accomp_check_strand; each; each = each->outer) {
        accomp_member *member = each->member;
        unsigned turn = member->barriers % 2;
        contribute(each, &member->team->arrived[turn], &member->team->deferred_at[turn]);
        if (each == member->root)
            break;
    }
    accomp_check_give_up_turn();
}

void accomp_check_depart(void)
{
    accomp_strand *strand = accomp_check_strand;
    if (!strand)
        return;
    accomp_member *member = strand->member;
    accomp_team *team = member->team;
    unsigned turn = member->barriers++ % 2;
    accomp_check_lock_briefly();
    accomp_check_collect_tasks(&team->arrived[turn], &team->deferred_at[turn]);
    accomp_times_copy(&member->at_barrier, &team->arrived[turn]);
    if (team->barriers != member->barriers && !team->outer && !team->is_task)
        accomp_check_raise_floor(&team->epoch);
    team->barriers = member->barriers;
    accomp_check_unlock_briefly();
    learn(strand, &member->at_barrier);
    member->past.handed_over = count_of(member->now);
    if (member->floor != team->epoch.floor) {
        member->floor = team->epoch.floor;
        memset(member->blocks, 0, sizeof member->blocks);
        set_time(member, member->now);
        accomp_check_forget_pages();
    }
}

static void check_count(const accomp_member *member)
{
    if (count_of(member->now) >> (COUNT_BITS - 4) == 15)
        accomp_check_exceeded("a thread through 16 billion iterations or tasks of one team");
}

accomp_strand *accomp_check_branch(accomp_site *site, int kind, long size)
{
    if (kind == ACCOMP_CHECKED)
        return NULL;
    bool alone = !accomp_check_strand;
    bool has_levels = accomp_check_side && (kind == ACCOMP_CONCURRENT || !size);
    if (alone && (!is_own_loop(kind) || has_levels))
        return NULL;
    if (alone)
        accomp_check_enter(accomp_check_fork(site, false));
    accomp_strand *outer = accomp_check_strand;
    accomp_member *member = outer->member;
    bool pretends = member->team->pretends;
    if (!is_own_loop(kind) && !pretends && omp_get_num_threads() == 1)
        return NULL;
    check_count(member);
    member->shared_constructs += is_shared_out(kind);
    (is_own_loop(kind) ? end_stretch : seal)(outer);
    /* Work that any thread may take cannot count on what this one has done since the barrier. */
    bool anywhere = kind == ACCOMP_ANY_SHARES && !pretends;
    accomp_time start = kind == ACCOMP_TASK ? change_track(member, 1) : member->now;
    accomp_strand *strand = push(member, outer, anywhere ? &member->at_barrier : &outer->known);
    strand->start = start;
    strand->site = site;
    strand->kind = kind;
    strand->size = kind == ACCOMP_TASK && omp_in_final() ? 0 : size;
    strand->stack_top = THIS_FRAME;
    strand->stands_alone = alone;
    if (kind != ACCOMP_TASK) {
        strand->task = outer->task;
        accomp_times_copy(&strand->base, &strand->known);
    }
    if (is_own_loop(kind) || kind == ACCOMP_GROUP)
        strand->parent = outer->parent;
    if (is_shared_out(kind))
        accomp_check_begin_shares(strand);
    return strand;
}

__attribute__((noinline)) static void take_step(accomp_strand *strand)
{
    if (strand->skipped) {
        strand->skipped--;
        strand->number++;
        set_time(strand->member, strand->member->now + 1);
        return;
    }
    bool ends_chunk = strand->size && !strand->left--;
    if (ends_chunk)
        strand->left = strand->size - 1;
    else if (strand->kind != ACCOMP_LANES)
        return;
    if (strand->learned)
        accomp_times_gather(&strand->gathered, &strand->known,
                            clock_of(strand->begun) % THREAD_SLOTS);
    if (strand->kind == ACCOMP_LANES && ends_chunk) {
        accomp_times_add(&strand->gathered, strand->begun, strand->member->now);
        accomp_times_join(&strand->base, &strand->gathered);
        strand->learned = true;
        strand->quiet = NEVER;
    }
    if (strand->learned)
        accomp_times_copy(&strand->known, &strand->base);
    accomp_member *member = strand->member;
    if (strand->learned && strand->parent == strand)
        accomp_check_set_children_aside(strand);
    strand->learned = false;
    check_count(member);
    strand->start = strand->fresh = set_time(member, member->now + 1);
    strand->number++;
    member->polls = 0;
    if (strand->quiet == NEVER)
        strand->quiet = strand->fresh;
    if (strand->goes_on)
        accomp_check_note_piece(strand);
    if (strand == member->share && member->held.count)
        accomp_check_start_holdings(member);
}

/* Most iterations have told nobody anything, and leave the glance as it was but for the time. */
void accomp_check_next_strand(accomp_strand *strand)
{
    accomp_member *member = strand->member;
    accomp_glance *view = &accomp_check_glance;
    accomp_stamp stamp = member->stamp + (1 << MARK_BITS);
    bool is_plain = strand->size == (strand->kind != ACCOMP_LANES) && strand->quiet != NEVER &&
                    strand->fresh == member->now && (uint32_t)stamp &&
                    !(strand->learned | strand->skipped | strand->goes_on | member->held.count);
    if (!is_plain) {
        take_step(strand);
        return;
    }
    strand->start = strand->fresh = ++member->now;
    strand->number++;
    member->polls = 0;
    member->stamp = view->now = stamp;
    if (strand == member->share) {
        view->shared.length = stamp - view->shared.first;
        view->quiet.length = stamp - view->quiet.first;
        view->known.length = 0;
    } else {
        view->lanes.length = stamp - view->lanes.first;
    }
    leave_history(); /* which shows that the thread is not idle */
}

/* What follows `nowait` must know which iteration made each use. */
bool accomp_check_step_as_one(accomp_strand *strand)
{
    if (strand->goes_on)
        return false;
    accomp_check_next_strand(strand);
    strand->number = UINT64_MAX; /* which matches no other loop's */
    return true;
}

void accomp_check_retrace(accomp_strand *strand, size_t trips)
{
    strand->skipped = trips;
}

void accomp_check_merge(accomp_strand *strand)
{
    if (!strand)
        return;
    accomp_check_unlock_task(strand);
    if (strand->kind == ACCOMP_TASK && strand->size)
        accomp_check_note_borrower(strand);
    accomp_strand *outer = accomp_check_strand = strand->outer;
    if (strand->kind != ACCOMP_TASK)
        strand->start = strand->begun;
    end_stretch(strand);
    if (is_shared_out(strand->kind))
        accomp_check_end_shares(strand);
    outer->start = strand->kind == ACCOMP_TASK ? change_track(strand->member, -1) : strand->start;
    accomp_times_join(&strand->known, &strand->gathered);
    if (strand->kind == ACCOMP_TASK && strand->size) {
        accomp_times_gather(&outer->parent->children.done, &strand->known, CHILDREN_SLOT);
        accomp_times_gather(&outer->descendants, &strand->known, DESCENDANTS_SLOT);
    } else {
        learn(outer, &strand->known);
    }
    if (strand->kind == ACCOMP_GROUP) {
        learn(outer, &strand->descendants);
        accomp_check_collect_tasks(&outer->known, &strand->deferred);
    } else {
        accomp_times_join(&outer->descendants, &strand->descendants);
        accomp_check_move_tasks(&outer->deferred, &strand->deferred);
    }
    accomp_team *own_team = strand->stands_alone ? outer->member->team : NULL;
    discard(strand);
    if (own_team) {
        accomp_check_leave();
        accomp_check_join_team(own_team);
    }
}

void accomp_check_identify_members(void)
{
    for (accomp_strand *each = accomp_check_strand; each; each = each->member->team->outer) {
        if (!each->member->identified)
            close_glance();
        each->member->identified = true;
        each->member->identified_in_task |=
            each->task->kind == ACCOMP_TASK || each->kind == ACCOMP_TASK_SHARES;
    }
}
