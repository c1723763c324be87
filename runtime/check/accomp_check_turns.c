/* The queue for the turn. */
#define _GNU_SOURCE
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "accomp_check_glance.h"
#include "accomp_check_turns.h"

/* In nanoseconds. The pauses between looks at the owner double, up to the longest. */
enum { FIRST_PAUSE = 200000, LONGEST_PAUSE = 3200000, LONGEST_TURN = 10000000 };
enum { SECOND = 1000000000 };

typedef struct waiter {
    accomp_turn *turn;
    pthread_cond_t called;
    struct waiter *next;
} waiter;

ACCOMP_THREAD_STATE accomp_turn accomp_check_turn;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static accomp_turn *owner;
static bool is_waking; /* the owner has yet to leave the queue */
static waiter *first, **last = &first;
static pthread_key_t at_thread_exit;

static void give_to(accomp_turn *turn)
{
    owner = turn;
    turn->is_own = turn->was_given = true;
    is_waking = true;
}

static void pass_to_first(void)
{
    owner = NULL;
    if (!first)
        return;
    give_to(first->turn);
    pthread_cond_signal(&first->called);
    if (!(first = first->next))
        last = &first;
}

void accomp_check_give_up_turn(void)
{
    accomp_turn *turn = &accomp_check_turn;
    if (!turn->was_given)
        return;
    close_glance();
    pthread_mutex_lock(&queue_lock);
    turn->is_own = turn->was_given = false;
    if (owner == turn)
        pass_to_first();
    pthread_mutex_unlock(&queue_lock);
}

static void end_thread(void *unused)
{
    (void)unused;
    accomp_check_give_up_turn();
    accomp_check_free_glance();
}

__attribute__((constructor)) static void prepare_turns(void)
{
    pthread_key_create(&at_thread_exit, end_thread);
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
}

/* Whether the owner has not used the history since this was last asked. */
static bool is_idle(void)
{
    unsigned char seen = BETWEEN_USES;
    __atomic_compare_exchange_n(&owner->state, &seen, SEEN_IDLE, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    return seen == SEEN_IDLE;
}

static void take_from_owner(void)
{
    __atomic_store_n(&owner->is_own, false, __ATOMIC_SEQ_CST);
    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
    while (__atomic_load_n(&owner->state, __ATOMIC_ACQUIRE) == IN_USE)
        sched_yield();
    __atomic_store_n(owner->glance_key, NO_KEY, __ATOMIC_SEQ_CST);
    pass_to_first();
}

static void pause_in_queue(waiter *self, long nanoseconds)
{
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec += (end.tv_nsec + nanoseconds) / SECOND;
    end.tv_nsec = (end.tv_nsec + nanoseconds) % SECOND;
    pthread_cond_timedwait(&self->called, &queue_lock, &end);
}

static void stand_in_queue(accomp_turn *turn)
{
    waiter self = {turn, PTHREAD_COND_INITIALIZER, NULL};
    *last = &self;
    last = &self.next;
    for (long pause = FIRST_PAUSE, as_first = 0; !turn->was_given;) {
        as_first += first == &self ? pause : 0;
        pause_in_queue(&self, pause);
        if (first == &self && !is_waking && (is_idle() || as_first > LONGEST_TURN))
            take_from_owner();
        pause = pause < LONGEST_PAUSE ? 2 * pause : pause;
    }
    pthread_cond_destroy(&self.called);
}

void accomp_check_wait_for_turn(void)
{
    accomp_turn *turn = &accomp_check_turn;
    leave_history();
    accomp_check_forget_pages();
    turn->glance_key = &accomp_check_glance.key;
    pthread_setspecific(at_thread_exit, turn);
    pthread_mutex_lock(&queue_lock);
    turn->was_given = false;
    if (owner)
        stand_in_queue(turn);
    else
        give_to(turn);
    is_waking = false;
    pthread_mutex_unlock(&queue_lock);
}
