/* The order that OpenMP promises between the parts of a team's work.
 *
 * A strand is a piece of work that runs in order: a thread's own code, an iteration, a section or
 * a task. A thread runs its strands one inside another, tasks as soon as they are made, and gives
 * each a stretch of its own clock. A strand knows the times that must come before it in every
 * schedule; an access at any other time could have been simultaneous.
 */
#ifndef ACCOMP_CHECK_STRANDS_H
#define ACCOMP_CHECK_STRANDS_H

#include <sched.h>

#include "accomp_check_glance.h"

/* From the top, a time has the thread and team that counted it, a track and a count. A task runs
 * on the track after its maker's, so that the maker's times make one span, and its tasks' too. */
enum { TICK_BITS = 36, COUNT_BITS = 34, TRACKS = 1 << (TICK_BITS - COUNT_BITS) };

static inline uint32_t clock_of(accomp_time time)
{
    return (uint32_t)(time >> TICK_BITS);
}

static inline accomp_time count_of(accomp_time time)
{
    return time & (((accomp_time)1 << COUNT_BITS) - 1);
}

/* Whether one thread counted both, and `time` first. */
static inline bool precedes(accomp_time time, accomp_time other)
{
    return clock_of(time) == clock_of(other) && count_of(time) < count_of(other);
}

/* What protects an access: the address of a set of locks, which is 0 for none, and this bit. */
typedef uintptr_t accomp_guard;
enum { ATOMIC_BIT = 1 };

/* The locks and critical sections that a thread is in. */
typedef struct {
    struct accomp_held *items;
    size_t count;
    accomp_guard guard;
} accomp_held_locks;

typedef struct {
    accomp_task **items;
    size_t count;
} accomp_tasks;

/* What is kept of the tasks that one task has made. */
typedef struct {
    accomp_times done;
    accomp_tasks deferred;
    void *dependences;
} accomp_children;

/* A thread's shares of work since it last handed anything over: see accomp_check_shares.c. */
typedef struct {
    accomp_time released, handed_over; /* counts */
    struct {
        struct accomp_run_of_pieces *items;
        size_t count;
    } runs;
    struct {
        struct accomp_nested {
            uint32_t clock;
            accomp_time count;
        } *items;
        size_t count;
    } nested; /* the threads of the teams that it has started */
} accomp_shares;

typedef struct {
    accomp_stamp earlier, later;
} accomp_ordered_pair;
enum { ORDERED_PAIRS = 8 };

/* A thread of a team. */
typedef struct {
    accomp_team *team;
    accomp_strand *root;
    accomp_strand *share; /* the worksharing construct that it is in */
    accomp_time now, unused[TRACKS];
    accomp_stamp stamp, floor; /* of `now`, with no mark; and its outermost team's */
    accomp_block blocks[TRACKS];
    unsigned space, layer; /* where its history goes */
    uintptr_t forked_at; /* how far its stack reached when it last started a team */
    accomp_ordered_pair ordered[ORDERED_PAIRS]; /* the latest that it has looked into */
    accomp_shares past;
    accomp_times flushed, glimpsed; /* known at its last flush; to be learned at its next */
    accomp_times at_barrier; /* what every thread of the team knows */
    const accomp_times *settled; /* what every thread of the outermost team knows */
    unsigned barriers, shared_constructs;
    unsigned polls; /* its sections and atomics in a row that only read */
    uintptr_t league_key; /* a lock holds within one team of a league, so this goes into its key */
    int outer_personal_calls;
    bool is_first;   /* thread 0 */
    bool is_polling; /* its last section wrote nothing */
    bool identified; /* it can tell itself from the others, so may keep to data of its own */
    bool identified_in_task;
    accomp_held_locks held;
} accomp_member;

struct accomp_team {
    accomp_strand *outer;
    accomp_site *site;
    accomp_times before, after, arrived[2];
    accomp_tasks deferred, deferred_at[2]; /* they end with the team, or in a barrier */
    void *sources;                         /* of its `ordered` directives */
    accomp_time first_time;
    accomp_epoch epoch;
    uint64_t number; /* a deferred task's is that of its maker's team */
    unsigned barriers;
    uintptr_t stack_top;
    const void *first_thread;
    int side, device, working;
    bool pretends; /* one thread runs it in place of several */
    bool is_task;  /* it stands for a deferred task */
};

struct accomp_strand {
    accomp_strand *outer;
    accomp_strand *task;   /* the task or thread that it is part of */
    accomp_strand *parent; /* the same, or the iteration that any thread might have taken */
    accomp_member *member;
    accomp_site *site;
    int kind;
    long size, left;
    long shape;      /* of a worksharing construct, as accomp_check_describe_shares has it */
    uint64_t number; /* of its present iteration or chunk, among this thread's */
    size_t skipped; /* the coming steps that stay in the present iteration */
    accomp_time begun, fresh; /* when the construct began, and its present iteration */
    accomp_time quiet;        /* no iteration from this time on has told anyone of its work */
    accomp_time start;        /* it knows the times from this one on, and those in `known` */
    accomp_times known;
    uintptr_t stack_top; /* the stack below this is its own */
    bool learned;        /* `known` is more than `base` */
    bool stands_alone;   /* a `simd` loop or a DO CONCURRENT outside any team */
    bool goes_on;        /* no barrier follows it */
    bool has_waited;     /* its present iteration has had a `taskwait` */
    accomp_times base, gathered; /* what each iteration starts with; what earlier ones learned */
    accomp_children children, earlier_children; /* the second are other iterations' */
    accomp_times descendants;
    accomp_tasks deferred;
    accomp_task *record; /* if it has dependences itself */
};

/* Whether it is a loop that one thread runs, though not in order. */
static inline bool is_own_loop(int kind)
{
    return kind == ACCOMP_LANES || kind == ACCOMP_CONCURRENT;
}

static inline bool is_shared_out(int kind)
{
    return kind == ACCOMP_FIXED_SHARES || kind == ACCOMP_ANY_SHARES;
}

static inline accomp_ordered_pair *ordered_pair_for(accomp_member *member, accomp_stamp earlier)
{
    return &member->ordered[(earlier >> MARK_BITS ^ earlier >> BLOCK_SHIFT) % ORDERED_PAIRS];
}

static inline accomp_time set_time(accomp_member *member, accomp_time time)
{
    accomp_block *block = &member->blocks[(time >> COUNT_BITS) % TRACKS];
    if (!ACCOMP_USUALLY(time - block->first < BLOCK_TIMES))
        accomp_check_next_block(block, time);
    member->stamp = block->stamp + ((time - block->first) << MARK_BITS);
    close_glance();
    return member->now = time;
}

/* The stamp of a time on the present track, or else the nearest that follows on without a break. */
static inline accomp_stamp recent_stamp(const accomp_member *member, accomp_time time)
{
    accomp_time unbroken = member->blocks[(member->now >> COUNT_BITS) % TRACKS].unbroken;
    time = time > member->now ? member->now : time < unbroken ? unbroken : time;
    return member->stamp - ((member->now - time) << MARK_BITS);
}

static inline bool knows(const accomp_strand *strand, accomp_time time)
{
    return time - strand->start <= strand->member->now - strand->start ||
           accomp_times_contain(&strand->known, time);
}

/* A thread that takes a ticket outside any shared-out work can tell itself from the others. */
static inline void note_ticket(accomp_strand *strand)
{
    strand->member->identified |= strand == strand->member->root;
}

/* A thread that waits in a loop should leave its turn to the one that it waits for. */
static inline void note_poll(accomp_member *member, bool only_read)
{
    member->polls = only_read ? member->polls + 1 : 0;
    if (member->polls && member->polls % 16 == 0) {
        accomp_check_give_up_turn();
        sched_yield();
    }
}

static inline void learn(accomp_strand *strand, const accomp_times *times)
{
    accomp_times_join(&strand->known, times);
    strand->learned = true;
}

/* Ends the present stretch of time, so that `known` has all that the strand has done. */
static inline void end_stretch(accomp_strand *strand)
{
    accomp_times_add(&strand->known, strand->start, strand->member->now);
    strand->start = set_time(strand->member, strand->member->now + 1);
    strand->learned = true;
}

#define NEVER UINT64_MAX

/* The same, before other strands are told what it knows. */
static inline void seal(accomp_strand *strand)
{
    end_stretch(strand);
    for (; strand != strand->task; strand = strand->outer)
        strand->quiet = NEVER;
}

static inline bool is_in_earlier_iteration(const accomp_strand *loop, accomp_time time)
{
    return loop->begun <= time && time < loop->fresh;
}

/* Whether it is a time of an earlier iteration that others learn of only with the whole loop. An
 * access at that time races with whatever the same access would if it were made now. */
static inline bool is_in_quiet_iteration(const accomp_strand *loop, accomp_time time)
{
    return loop->quiet <= time && time < loop->fresh;
}

/* The threads that start from now on count from this time or later. */
accomp_time accomp_check_first_unused_time(void);

/* Shares */

void accomp_check_begin_shares(accomp_strand *strand);
/* An iteration has begun, in a construct that no barrier follows. */
void accomp_check_note_piece(const accomp_strand *strand);
void accomp_check_end_shares(const accomp_strand *strand);
/* The count from which all of the thread's work would stay on one thread. */
accomp_time accomp_check_start_of_piece(const accomp_member *member);
void accomp_check_note_nested(const accomp_member *inner);
/* Others may learn of all that the thread has done. With `hands_over`, that is the purpose. */
void accomp_check_note_release(accomp_member *member, bool hands_over);
void accomp_check_note_acquire(accomp_member *member);
void accomp_check_free_shares(accomp_shares *past);
/* For a time that the strand knows: the thread that ran both, if two threads might have. */
const accomp_member *accomp_check_ordered_by_chance(const accomp_strand *strand, accomp_time time,
                                                    accomp_mark mark);

/* Locks */

/* Whether two guards keep an access apart from the one at `time`, and from that thread's earlier
 * ones too. `by_task` says that a task may have made those under its maker's lock. */
typedef struct {
    enum { NOT_APART, APART, APART_WITH_EARLIER } how;
    accomp_time holding; /* if that rests on a lock that the strand's task may outlive */
} accomp_apart;
accomp_apart accomp_check_guards_meet(const accomp_strand *strand, accomp_guard now,
                                      accomp_guard earlier, accomp_time time, bool by_task);
bool accomp_check_borrows_lock(const accomp_strand *strand);
/* The thread begins work that another could have taken, with a holding of its own. */
void accomp_check_start_holdings(accomp_member *member);
accomp_guard accomp_check_add_lock(accomp_guard guard, uintptr_t key);
/* A thread of a nested team holds what the strand that started it does. */
void accomp_check_inherit_locks(accomp_member *member, const accomp_strand *outer);
/* A task that may be deferred has ended, while its maker holds its locks. */
void accomp_check_note_borrower(const accomp_strand *task);
/* A deferred task borrows those of its maker's locks that are still held when it starts. */
void accomp_check_offer_locks(accomp_held_locks *offered, const accomp_strand *maker);
void accomp_check_borrow_locks(accomp_member *member, accomp_held_locks *offered);
/* The thread has ended, with these still held. */
void accomp_check_free_locks(accomp_held_locks *held, const accomp_strand *root);

/* For each lock under which an element has been used: what its users pass on through it. */
typedef struct accomp_protected accomp_protected;
/* A hash table, since a shared scalar may be read under each of a million locks. */
typedef struct {
    accomp_protected **slots;
    unsigned count, room;
} accomp_protections;
enum { ONLY_ACCUMULATES = 1, READS_VALUE = 2, WRITES_VALUE = 4 };
void accomp_check_use_protected(accomp_protections *table, accomp_strand *strand, int how);
accomp_protections accomp_check_share_protected(const accomp_protections *table);
void accomp_check_drop_protected(accomp_protections *table);

/* Tasks */

void accomp_check_move_tasks(accomp_tasks *to, accomp_tasks *from);
/* Adds what the tasks and all their descendants have done, and empties the list. */
void accomp_check_collect_tasks(accomp_times *set, accomp_tasks *tasks);
/* The strand is about to end. */
void accomp_check_unlock_task(accomp_strand *strand);
/* It has ended: tells later tasks that depend on it, and frees what it knew of its own tasks. */
void accomp_check_end_dependences(accomp_strand *strand);
/* An iteration of `loop` has ended. The next might have been another thread's, with other tasks. */
void accomp_check_set_children_aside(accomp_strand *loop);
void accomp_check_free_sources(accomp_team *team);

#endif
