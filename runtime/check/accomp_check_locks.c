/* Locks and critical sections: which accesses they keep apart, and which strands they order.
 *
 * The order in which two threads happened to take a lock promises nothing. It counts only if what
 * one reads under it depends on that order, or if one is known to have held it before the other
 * asked. It keeps one holding apart from the others, but not the work within one.
 */
#include <stdlib.h>

#include "accomp_check_strands.h"
#include "accomp_check_turns.h"

enum { KEPT_HANDOVERS = 4, MOST_TURNS_PASSED = 64 };

typedef struct {
    uintptr_t key;
    accomp_times released;
    const accomp_member *holder;
    /* The tasks that have been made under it in the present holdings. */
    struct {
        struct borrower {
            accomp_time holding, first, last; /* the times are 0 for one that is yet to start */
        } *items;
        size_t count;
    } borrowers;
    accomp_times outlived; /* those that could go on after a release */
    /* The latest times that it was held across other synchronisation. */
    struct {
        accomp_time since;
        accomp_times released;
    } handovers[KEPT_HANDOVERS];
    unsigned handover_count;
} lock;

/* A set is its last lock and the set of the others. Each is made once. */
typedef struct lock_set {
    uintptr_t key; /* the lock's address, and SHARED */
    const struct lock_set *others;
    void *larger;
} lock_set;

enum { SHARED = 1 };

struct accomp_protected {
    const lock *lock;
    accomp_times writers; /* all that came before the value */
    accomp_times readers, old_readers; /* the sections that have read it, or an older one */
    accomp_time used_at;  /* when it was last used, and how */
    int how;
    size_t position; /* in the list of the section that last used it */
    unsigned references;
    bool is_split;
};

typedef struct accomp_held {
    lock *lock;
    bool is_shared;
    bool is_borrowed;    /* by a task that this thread is part of */
    accomp_time since;   /* 0 if another thread took it */
    accomp_time holding; /* `since`, for the thread that did */
    /* This holding has the taker's times from `own_from`, and any thread's from `others_from`. */
    accomp_time own_from, others_from;
    struct accomp_held *outer; /* if the thread that started this one holds it */
    struct {
        struct use {
            accomp_protected *data;
            int how;
        } *items;
        size_t count;
    } uses;
} held_lock;

/* The lock that lies at an address now. */
typedef struct {
    uintptr_t key;
    lock *lock;
} place;

static void *places;
static size_t taken_count;

static lock *lock_of(uintptr_t key)
{
    place *found = accomp_check_look_up(&places, key, sizeof *found);
    if (!found->lock)
        (found->lock = accomp_check_zeroed(sizeof(lock)))->key = key;
    return found->lock;
}

/* The old lock is kept, since the uses under it name it. */
void accomp_check_new_lock(uintptr_t key)
{
    const accomp_strand *strand = accomp_check_strand;
    if (!strand)
        return;
    accomp_check_lock_briefly();
    place *found = accomp_check_look_up(&places, key ^ strand->member->league_key, 0);
    if (found)
        found->lock = NULL;
    accomp_check_unlock_briefly();
}

static const lock_set *set_of(accomp_guard guard)
{
    return (const lock_set *)(guard & ~(accomp_guard)ATOMIC_BIT);
}

static accomp_guard with_lock(accomp_guard guard, const lock *added, bool is_shared)
{
    static void *single;
    lock_set *others = (lock_set *)set_of(guard);
    lock_set *set = accomp_check_look_up(others ? &others->larger : &single,
                                         (uintptr_t)added | is_shared, sizeof *set);
    if (set->others != others)
        set->others = others;
    return (accomp_guard)set | (guard & ATOMIC_BIT);
}

accomp_guard accomp_check_add_lock(accomp_guard guard, uintptr_t key)
{
    accomp_check_lock_briefly();
    guard = with_lock(guard, lock_of(key), false);
    accomp_check_unlock_briefly();
    return guard;
}

/* For the time of a use under the lock. */
static bool is_in_holding(const accomp_held_locks *held, const lock *common, accomp_time time)
{
    EACH_ITEM(each, *held) {
        bool is_takers = clock_of(time) == clock_of(each->own_from);
        if (each->lock == common &&
            (is_takers ? !precedes(time, each->own_from) : time >= each->others_from))
            return true;
    }
    return false;
}

static int keeps_apart(const lock *common, accomp_time time, bool by_task)
{
    if (!by_task)
        return APART_WITH_EARLIER;
    accomp_check_lock_briefly();
    int found = !accomp_times_exist(&common->outlived)          ? APART_WITH_EARLIER
                : accomp_times_contain(&common->outlived, time) ? NOT_APART
                                                                : APART;
    accomp_check_unlock_briefly();
    return found;
}

static bool is_borrowed(const held_lock *held, const accomp_strand *strand)
{
    return held->is_borrowed || precedes(held->holding, strand->task->begun);
}

/* The longest holding of a lock, if the strand has it only through a task's maker. Otherwise 0. */
static accomp_time borrowed_holding(const accomp_strand *strand, const lock *common)
{
    accomp_time found = 0;
    EACH_ITEM(each, strand->member->held) {
        if (each->lock == common && !is_borrowed(each, strand))
            return 0;
        if (each->lock == common && (!found || precedes(each->holding, found)))
            found = each->holding;
    }
    return found;
}

accomp_apart accomp_check_guards_meet(const accomp_strand *strand, accomp_guard now,
                                      accomp_guard earlier, accomp_time time, bool by_task)
{
    accomp_apart best = {now & earlier & ATOMIC_BIT ? APART_WITH_EARLIER : NOT_APART, 0};
    for (const lock_set *one = set_of(now); one; one = one->others)
        for (const lock_set *other = set_of(earlier); other; other = other->others) {
            const lock *common = (const lock *)(one->key & ~(uintptr_t)SHARED);
            if ((one->key | SHARED) != (other->key | SHARED) || one->key & other->key & SHARED ||
                is_in_holding(&strand->member->held, common, time))
                continue;
            accomp_apart found = {keeps_apart(common, time, by_task),
                                  borrowed_holding(strand, common)};
            if (found.holding && keeps_apart(common, strand->member->now, true) == NOT_APART)
                continue;
            if (found.how && (!best.how || (best.holding && !found.holding) ||
                              (!best.holding == !found.holding && found.how > best.how)))
                best = found;
        }
    return best;
}

bool accomp_check_borrows_lock(const accomp_strand *strand)
{
    EACH_ITEM(each, strand->member->held)
        if (is_borrowed(each, strand))
            return true;
    return false;
}

void accomp_check_start_holdings(accomp_member *member)
{
    EACH_ITEM(each, member->held)
        if (each->since) {
            each->own_from = member->now;
            each->others_from = accomp_check_first_unused_time();
        }
}

static void renew_guard(accomp_held_locks *held)
{
    held->guard = 0;
    EACH_ITEM(each, *held)
        held->guard = with_lock(held->guard, each->lock, each->is_shared);
}

static held_lock passed_down(const held_lock *held, bool is_borrowed)
{
    return (held_lock){.lock = held->lock,
                       .is_shared = held->is_shared,
                       .is_borrowed = is_borrowed,
                       .holding = held->holding,
                       .own_from = held->own_from,
                       .others_from = held->others_from};
}

static struct borrower all_times_of(const accomp_member *member, const held_lock *held)
{
    accomp_time first = member->now >> TICK_BITS << TICK_BITS;
    return (struct borrower){held->holding, first, first + ((accomp_time)1 << TICK_BITS) - 1};
}

/* Whether the holding has had a borrower, and has not ended. */
static bool is_lent(const held_lock *held)
{
    for (size_t i = held->lock->borrowers.count; i--;)
        if (held->lock->borrowers.items[i].holding == held->holding)
            return true;
    return false;
}

void accomp_check_inherit_locks(accomp_member *member, const accomp_strand *outer)
{
    if (!outer->member->held.count)
        return;
    accomp_check_lock_briefly();
    EACH_ITEM(each, outer->member->held) {
        held_lock held = passed_down(each, is_borrowed(each, outer));
        held.outer = each;
        if (held.is_borrowed && !each->since && !is_lent(each))
            continue;
        if (held.is_borrowed)
            APPEND(held.lock->borrowers, all_times_of(member, each));
        APPEND(member->held, held);
    }
    renew_guard(&member->held);
    accomp_check_unlock_briefly();
}

void accomp_check_note_borrower(const accomp_strand *task)
{
    if (!task->member->held.count)
        return;
    accomp_check_lock_briefly();
    EACH_ITEM(each, task->member->held)
        if (each->since)
            APPEND(each->lock->borrowers,
                   (struct borrower){each->holding, task->begun, task->member->now});
    accomp_check_unlock_briefly();
}

void accomp_check_offer_locks(accomp_held_locks *offered, const accomp_strand *maker)
{
    accomp_check_lock_briefly();
    EACH_ITEM(each, maker->member->held) {
        APPEND(*offered, passed_down(each, true));
        if (!each->is_borrowed)
            APPEND(each->lock->borrowers, (struct borrower){.holding = each->holding});
    }
    accomp_check_unlock_briefly();
}

void accomp_check_borrow_locks(accomp_member *member, accomp_held_locks *offered)
{
    accomp_check_lock_briefly();
    EACH_ITEM(each, *offered)
        if (is_lent(each)) {
            APPEND(each->lock->borrowers, all_times_of(member, each));
            APPEND(member->held, *each);
        }
    renew_guard(&member->held);
    accomp_check_unlock_briefly();
}

/* The lock is being released. Unless it `stays_held`, the tasks that may go on lose it. */
static void end_lending(const held_lock *held, const accomp_strand *strand, bool stays_held)
{
    lock *given = held->lock;
    size_t kept = 0, count = given->borrowers.count;
    EACH_ITEM(each, given->borrowers)
        if (each->holding != held->holding)
            given->borrowers.items[kept++] = *each;
        else if (each->last && !stays_held && !accomp_times_contain(&strand->known, each->last))
            accomp_times_add(&given->outlived, each->first, each->last);
    given->borrowers.count = kept;
    if (kept != count)
        accomp_check_settle_findings(held->holding, &given->outlived);
}

static void release_protected(accomp_protected *data)
{
    if (--data->references)
        return;
    accomp_times_free(&data->writers);
    accomp_times_free(&data->readers);
    accomp_times_free(&data->old_readers);
    free(data);
}

void accomp_check_drop_protected(accomp_protections *table)
{
    if (!table->count)
        return;
    accomp_check_lock_briefly();
    for (unsigned i = 0; i < table->room; i++)
        if (table->slots[i])
            release_protected(table->slots[i]);
    accomp_check_unlock_briefly();
    free(table->slots);
}

static accomp_protected **slot_of(const accomp_protections *table, const lock *owner)
{
    size_t at = (uintptr_t)owner * 0x9e3779b97f4a7c15u >> 32;
    while (table->slots[at &= table->room - 1] && table->slots[at]->lock != owner)
        at++;
    return &table->slots[at];
}

static accomp_protections with_room(const accomp_protections *old, unsigned room)
{
    accomp_protections made = {accomp_check_zeroed(room * sizeof *made.slots), old->count, room};
    for (unsigned i = 0; i < old->room; i++)
        if (old->slots[i])
            *slot_of(&made, old->slots[i]->lock) = old->slots[i];
    return made;
}

static accomp_protected *protected_by(accomp_protections *table, const lock *owner)
{
    if (2 * table->count >= table->room) {
        accomp_protections old = *table;
        *table = with_room(&old, old.room ? 2 * old.room : 4);
        free(old.slots);
    }
    accomp_protected **slot = slot_of(table, owner);
    if (!*slot) {
        *slot = accomp_check_resize(NULL, sizeof **slot);
        **slot = (accomp_protected){.lock = owner, .references = 1};
        table->count++;
    }
    return *slot;
}

/* The parts of an element that is split go on sharing what is known of it. */
accomp_protections accomp_check_share_protected(const accomp_protections *table)
{
    accomp_check_lock_briefly();
    for (unsigned i = 0; i < table->room; i++)
        if (table->slots[i]) {
            table->slots[i]->references++;
            table->slots[i]->is_split = true;
        }
    accomp_check_unlock_briefly();
    return table->count ? with_room(table, table->room) : *table;
}

static void note_use(held_lock *held, accomp_protected *data, int how)
{
    if (data->position < held->uses.count && held->uses.items[data->position].data == data) {
        held->uses.items[data->position].how |= how;
        return;
    }
    data->references++;
    data->position = held->uses.count;
    APPEND(held->uses, (struct use){data, how});
}

/* What they read depends on their coming first. The value's writer followed the old ones. */
static void follow_readers(accomp_strand *strand, accomp_protected *data)
{
    learn(strand, &data->readers);
    if (!(data->how & READS_VALUE))
        learn(strand, &data->old_readers);
    accomp_times_join(&data->old_readers, &data->readers);
    accomp_times_clear(&data->readers);
}

void accomp_check_use_protected(accomp_protections *table, accomp_strand *strand, int how)
{
    accomp_time now = strand->member->now;
    accomp_check_lock_briefly();
    EACH_ITEM(held, strand->member->held) {
        accomp_protected *data = protected_by(table, held->lock);
        if (data->used_at == now && data->how & how)
            continue;
        data->how = (data->used_at == now ? data->how : 0) | how;
        data->used_at = now;
        if (how == READS_VALUE) {
            learn(strand, &data->writers);
            accomp_check_note_acquire(strand->member);
        } else if (how == WRITES_VALUE) {
            follow_readers(strand, data);
        }
        note_use(held, data, how);
    }
    accomp_check_unlock_briefly();
}

/* The strand has been sealed. */
static void pass_on(held_lock *held, const accomp_strand *strand)
{
    EACH_ITEM(each, held->uses) {
        accomp_protected *data = each->data;
        if (held->outer) { /* The rest of its team must not learn of it. */
            note_use(held->outer, data, each->how);
            release_protected(data);
            continue;
        }
        bool replaces = each->how == WRITES_VALUE && !data->is_split;
        if (each->how & WRITES_VALUE) {
            (replaces ? accomp_times_copy : accomp_times_join)(&data->writers, &strand->known);
            accomp_check_note_release(strand->member, !(each->how & ONLY_ACCUMULATES));
        }
        if (each->how & READS_VALUE && held->since >> COUNT_BITS == strand->start >> COUNT_BITS)
            accomp_times_add(&data->readers, held->since, strand->start - 1);
        release_protected(data);
    }
    free(held->uses.items);
}

void accomp_check_free_locks(accomp_held_locks *held, const accomp_strand *root)
{
    if (!held->items)
        return;
    accomp_check_lock_briefly();
    EACH_ITEM(each, *held) {
        pass_on(each, root);
        if (each->since) {
            end_lending(each, root, false);
            each->lock->holder = NULL;
            taken_count--;
        }
    }
    accomp_check_unlock_briefly();
    free(held->items);
}

static bool is_held_by_another(const accomp_member *member, uintptr_t key)
{
    if (!__atomic_load_n(&taken_count, __ATOMIC_RELAXED))
        return false;
    accomp_check_lock_briefly();
    const accomp_member *holder = lock_of(key ^ member->league_key)->holder;
    accomp_check_unlock_briefly();
    return holder && holder != member;
}

/* Threads that got locks without their turns would each stall the turn's owner. */
void accomp_check_will_acquire(uintptr_t key)
{
    for (int passed = 0; accomp_check_strand && passed < MOST_TURNS_PASSED; passed++) {
        use_history();
        leave_history();
        if (!is_held_by_another(accomp_check_strand->member, key))
            return;
        accomp_check_give_up_turn();
        sched_yield();
    }
}

/* Before OpenMP 5, taking or releasing a lock was a full flush, and programs count on that. */
static void acquire(uintptr_t key, bool is_shared)
{
    accomp_strand *strand = accomp_check_strand;
    accomp_check_exclusive(1);
    if (!strand)
        return;
    accomp_held_locks *held = &strand->member->held;
    note_ticket(strand);
    accomp_check_fence(ACCOMP_ACQ_REL);
    accomp_check_lock_briefly();
    lock *taken = lock_of(key ^ strand->member->league_key);
    for (int i = 0; i < KEPT_HANDOVERS && !is_shared; i++)
        if (taken->handovers[i].since && knows(strand, taken->handovers[i].since))
            learn(strand, &taken->handovers[i].released);
    taken->holder = is_shared ? NULL : strand->member;
    taken_count++;
    APPEND(*held, (held_lock){.lock = taken,
                              .is_shared = is_shared,
                              .since = strand->member->now,
                              .holding = strand->member->now,
                              .own_from = strand->member->now,
                              .others_from = accomp_check_first_unused_time()});
    held->guard = with_lock(held->guard, taken, is_shared);
    accomp_check_unlock_briefly();
}

void accomp_check_acquired(uintptr_t key)
{
    acquire(key, false);
}

void accomp_check_acquired_to_read(uintptr_t key)
{
    acquire(key, true);
}

/* Gives the time when it was taken, or 0 if that was before the team began. */
static accomp_time drop(accomp_strand *strand, lock *given)
{
    accomp_held_locks *held = &strand->member->held;
    size_t at = held->count;
    while (at && held->items[at - 1].lock != given)
        at--;
    if (!at--)
        return 0;
    accomp_time since = held->items[at].since;
    bool has_written = false;
    EACH_ITEM(each, held->items[at].uses)
        has_written |= each->how & WRITES_VALUE;
    strand->member->is_polling = !has_written;
    bool stays_held = false;
    EACH_ITEM(each, *held)
        stays_held |= each->lock == given && each != &held->items[at];
    pass_on(&held->items[at], strand);
    end_lending(&held->items[at], strand, stays_held);
    given->holder = stays_held ? given->holder : NULL;
    taken_count -= since != 0;
    held->items[at] = held->items[--held->count];
    renew_guard(held);
    return since;
}

void accomp_check_releasing(uintptr_t key)
{
    accomp_strand *strand = accomp_check_strand;
    accomp_check_exclusive(-1);
    if (!strand)
        return;
    accomp_time now = strand->member->now;
    accomp_check_fence(ACCOMP_ACQ_REL);
    accomp_check_lock_briefly();
    lock *given = lock_of(key ^ strand->member->league_key);
    accomp_time since = drop(strand, given);
    accomp_times_join(&given->released, &strand->known);
    if (since != now) {
        accomp_check_note_release(strand->member, false);
        unsigned slot = given->handover_count++ % KEPT_HANDOVERS;
        given->handovers[slot].since = since ? since : 1; /* which every strand knows */
        accomp_times_copy(&given->handovers[slot].released, &strand->known);
    }
    accomp_check_unlock_briefly();
}

void accomp_check_released(void)
{
    if (accomp_check_strand)
        note_poll(accomp_check_strand->member, accomp_check_strand->member->is_polling);
}

bool accomp_check_holds_locks(void)
{
    return accomp_check_strand && accomp_check_strand->member->held.count;
}

void accomp_check_unseen_use(void)
{
    accomp_strand *strand = accomp_check_strand;
    if (!accomp_check_holds_locks())
        return;
    accomp_check_lock_briefly();
    EACH_ITEM(each, strand->member->held)
        learn(strand, &each->lock->released);
    accomp_check_unlock_briefly();
}
