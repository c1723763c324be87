/* The threads of all teams take turns at the history of accesses, so that it needs no locks.
 *
 * A thread gives up its turn where it may have to wait for another. If it blocks or spins anywhere
 * else, the next in line takes the turn from it.
 */
#ifndef ACCOMP_CHECK_TURNS_H
#define ACCOMP_CHECK_TURNS_H

#include <stdbool.h>

#include "accomp_check.h"

enum { BETWEEN_USES, IN_USE, SEEN_IDLE };

typedef struct {
    unsigned char state;
    bool is_own;
    bool was_given; /* and not given up since, though it may have been taken */
    uintptr_t *glance_key;
} accomp_turn;

extern ACCOMP_THREAD_STATE accomp_turn accomp_check_turn;
void accomp_check_wait_for_turn(void);

/* False if the thread must wait for its turn. Whoever takes a turn away supplies the fence. */
static inline bool try_to_use_history(void)
{
    __atomic_store_n(&accomp_check_turn.state, IN_USE, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return __atomic_load_n(&accomp_check_turn.is_own, __ATOMIC_RELAXED);
}

/* The caller must not hold the brief lock, which the turn's owner may need before it can stop. */
static inline void use_history(void)
{
    while (!try_to_use_history())
        accomp_check_wait_for_turn();
}

static inline void leave_history(void)
{
    __atomic_store_n(&accomp_check_turn.state, BETWEEN_USES, __ATOMIC_RELEASE);
}

#endif
