/* How strands order each other through atomics, flushes, `ordered` and the C library. */
#define _GNU_SOURCE
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "accomp_check_strands.h"

/* What comes before the present value of a variable. */
typedef struct {
    uintptr_t key;
    accomp_times times;
    uint32_t storer; /* the thread that last gave it a value of its own */
    uint64_t sinks;  /* for `depend(source)`: those that are yet to wait for it */
} channel;

static void *variables;

/* It is held across each atomic operation, so that the value and its channel change together. */
static pthread_mutex_t atomic_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static channel *channel_of(const volatile void *address, bool creates)
{
    return accomp_check_look_up(&variables, (uintptr_t)address, creates ? sizeof(channel) : 0);
}

static bool acquires(int order)
{
    return order != ACCOMP_RELAXED && order != ACCOMP_RELEASE;
}

static bool releases(int order)
{
    return order >= ACCOMP_RELEASE;
}

void accomp_check_fence(int order)
{
    accomp_strand *strand = accomp_check_strand;
    if (strand && acquires(order)) {
        learn(strand, &strand->member->glimpsed);
        accomp_times_clear(&strand->member->glimpsed);
    }
    if (strand && releases(order)) {
        seal(strand);
        accomp_times_copy(&strand->member->flushed, &strand->known);
    }
}

void accomp_check_poll(void)
{
    if (accomp_check_strand)
        note_poll(accomp_check_strand->member, true);
}

void accomp_check_begin_atomic(void)
{
    if (accomp_check_strand)
        pthread_mutex_lock(&atomic_lock);
}

static void read_variable(accomp_strand *strand, const volatile void *address, int order)
{
    const channel *found = channel_of(address, false);
    note_ticket(strand);
    if (found)
        accomp_check_note_acquire(strand->member);
    if (found && acquires(order))
        learn(strand, &found->times);
    else if (found)
        accomp_times_join(&strand->member->glimpsed, &found->times);
}

static void write_variable(accomp_strand *strand, const volatile void *address, int how, int order)
{
    if (releases(order))
        seal(strand);
    const accomp_times *sent = releases(order) ? &strand->known : &strand->member->flushed;
    channel *found = channel_of(address, accomp_times_exist(sent));
    if (!found || (how & ACCOMP_INITIALIZES && found->storer))
        return;
    uint32_t thread = clock_of(strand->member->now);
    if (how & ACCOMP_STORES && found->storer != thread)
        accomp_times_clear(&found->times);
    found->storer = how & ACCOMP_UPDATES && found->storer ? found->storer : thread;
    accomp_times_join(&found->times, sent);
    if (accomp_times_exist(sent))
        accomp_check_note_release(strand->member, how != ACCOMP_UPDATES);
}

void accomp_check_end_atomic(const volatile void *address, int how, int order)
{
    accomp_strand *strand = accomp_check_strand;
    if (!strand)
        return;
    if (how & ACCOMP_LOADS)
        read_variable(strand, address, order);
    if (how & ~ACCOMP_LOADS)
        write_variable(strand, address, how, order);
    pthread_mutex_unlock(&atomic_lock);
    note_poll(strand->member, how == ACCOMP_LOADS);
}

void accomp_check_relaxed_update(const volatile void *address)
{
    if (!accomp_check_strand || !accomp_times_exist(&accomp_check_strand->member->flushed))
        return;
    accomp_check_begin_atomic();
    accomp_check_end_atomic(address, ACCOMP_UPDATES, ACCOMP_RELAXED);
}

void accomp_check_signal(const volatile void *object)
{
    accomp_check_begin_atomic();
    accomp_check_end_atomic(object, ACCOMP_UPDATES, ACCOMP_RELEASE);
    if (accomp_check_strand)
        accomp_check_note_release(accomp_check_strand->member, true);
}

void accomp_check_receive(const volatile void *object)
{
    accomp_check_begin_atomic();
    accomp_check_end_atomic(object, ACCOMP_LOADS, ACCOMP_ACQUIRE);
}

static char unseen_heap;

void accomp_check_gives_up_memory(void)
{
    accomp_check_signal(&unseen_heap);
}

void accomp_check_gets_memory(void)
{
    accomp_check_receive(&unseen_heap);
}

/* Of the loop that the thread is in, which is the same for each thread of the team. */
static channel *source_of(uint64_t key, bool creates)
{
    accomp_member *member = accomp_check_strand->member;
    key += member->shared_constructs * 0x9e3779b97f4a7c15u;
    return accomp_check_look_up(&member->team->sources, key, creates ? sizeof(channel) : 0);
}

void accomp_check_source(uint64_t key, uint64_t sinks)
{
    accomp_strand *strand = accomp_check_strand;
    if (!strand)
        return;
    seal(strand);
    accomp_check_note_release(strand->member, true);
    accomp_check_lock_briefly();
    channel *found = source_of(key, true);
    accomp_times_join(&found->times, &strand->known);
    found->sinks = sinks;
    accomp_check_unlock_briefly();
}

void accomp_check_will_sink(uint64_t key)
{
    if (!accomp_check_strand)
        return;
    accomp_check_lock_briefly();
    bool is_ready = source_of(key, false);
    accomp_check_unlock_briefly();
    if (!is_ready)
        accomp_check_give_up_turn();
}

void accomp_check_sink(uint64_t key, uint64_t sink)
{
    accomp_strand *strand = accomp_check_strand;
    if (!strand)
        return;
    note_ticket(strand);
    accomp_check_lock_briefly();
    channel *found = source_of(key, false);
    if (found)
        learn(strand, &found->times);
    if (found && !(found->sinks &= ~sink)) {
        accomp_times_free(&found->times);
        accomp_check_take_out(&strand->member->team->sources, found);
    }
    accomp_check_unlock_briefly();
}

static void free_channel(void *record)
{
    accomp_times_free(&((channel *)record)->times);
    free(record);
}

void accomp_check_free_sources(accomp_team *team)
{
    tdestroy(team->sources, free_channel);
}
