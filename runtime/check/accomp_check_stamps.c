/* Hands out blocks of stamps. A place in their table is reused once it is below every floor. */
#include "accomp_check_stamps.h"

#include "accomp_check_state.h"

accomp_time accomp_check_block_times[LIVE_BLOCKS];
static uint64_t next_block = 1, oldest_block = 1;
static accomp_epoch *epochs;

void accomp_check_raise_floor(accomp_epoch *epoch)
{
    epoch->floor = __atomic_load_n(&next_block, __ATOMIC_RELAXED) << BLOCK_SHIFT;
}

void accomp_check_open_epoch(accomp_epoch *epoch)
{
    accomp_check_lock_briefly();
    accomp_check_raise_floor(epoch);
    epoch->next = epochs;
    epochs = epoch;
    accomp_check_unlock_briefly();
}

void accomp_check_close_epoch(accomp_epoch *epoch)
{
    accomp_check_lock_briefly();
    accomp_epoch **link = &epochs;
    while (*link != epoch)
        link = &(*link)->next;
    *link = epoch->next;
    accomp_check_unlock_briefly();
}

static void make_room(uint64_t block)
{
    uint64_t oldest = block;
    accomp_check_lock_briefly();
    for (const accomp_epoch *each = epochs; each; each = each->next)
        oldest = each->floor >> BLOCK_SHIFT < oldest ? each->floor >> BLOCK_SHIFT : oldest;
    __atomic_store_n(&oldest_block, oldest, __ATOMIC_RELAXED);
    accomp_check_unlock_briefly();
    if (block - oldest >= LIVE_BLOCKS)
        accomp_check_exceeded("more than 4 million nested threads or deferred tasks, or 8 billion "
                              "iterations, between two barriers");
    if (block >= INT32_MAX - LIVE_BLOCKS)
        accomp_check_exceeded("threads through more than 2 billion barriers in all");
}

void accomp_check_next_block(accomp_block *block, accomp_time first)
{
    uint64_t number = __atomic_fetch_add(&next_block, 1, __ATOMIC_RELAXED);
    if (number - __atomic_load_n(&oldest_block, __ATOMIC_RELAXED) >= LIVE_BLOCKS)
        make_room(number);
    accomp_check_block_times[number % LIVE_BLOCKS] = first;
    bool goes_on =
        first == block->first + BLOCK_TIMES && number == (block->stamp >> BLOCK_SHIFT) + 1;
    *block = (accomp_block){first, number << BLOCK_SHIFT, goes_on ? block->unbroken : first};
}
