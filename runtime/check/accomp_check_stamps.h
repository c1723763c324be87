/* A stamp is one word that says when and where an element was used.
 *
 * From the top, it has the number of a block, a time's offset in that block, and a mark. Blocks are
 * handed out in order, so one comparison shows that a stamp is from before the last barrier.
 */
#ifndef ACCOMP_CHECK_STAMPS_H
#define ACCOMP_CHECK_STAMPS_H

#include "accomp_check_times.h"

typedef uint64_t accomp_stamp;

/* A mark is a site's number, and what is known of this use of it. */
typedef uint32_t accomp_mark;
enum {
    MARK_ANY_THREAD = 1 << 16,
    MARK_ANY_RUNNER = 1 << 17,
    MARK_SEVERAL = 1 << 18, /* it stands for reads in several pieces of the thread's shares */
    MARK_BITS = 19,
    MARK_ALL = (1 << MARK_BITS) - 1,
    MARK_IS_PLAIN = 1 << MARK_BITS /* only in a site: it is not atomic */
};
enum { BLOCK_SHIFT = 32, BLOCK_TIMES = 1 << (BLOCK_SHIFT - MARK_BITS), LIVE_BLOCKS = 1 << 22 };

/* Of each site, by its number. */
extern int accomp_check_lines[UINT16_MAX + 1];

typedef struct {
    accomp_time first;
    accomp_stamp stamp;  /* of `first` */
    accomp_time unbroken; /* the times from this one on have successive stamps */
} accomp_block;

/* In the stamp of a cell's write: the cell has a crowd. */
#define CROWDED ((accomp_stamp)1 << 63)

/* An outermost team. The stamps below its floor are known to all of its work. */
typedef struct accomp_epoch {
    accomp_stamp floor;
    struct accomp_epoch *next;
} accomp_epoch;

void accomp_check_open_epoch(accomp_epoch *epoch);
void accomp_check_close_epoch(accomp_epoch *epoch);
/* All that has been stamped so far is known to the team. */
void accomp_check_raise_floor(accomp_epoch *epoch);
void accomp_check_next_block(accomp_block *block, accomp_time first);

extern accomp_time accomp_check_block_times[LIVE_BLOCKS];

/* For a stamp that is not below the floor. */
static inline accomp_time time_of(accomp_stamp stamp)
{
    return accomp_check_block_times[(stamp >> BLOCK_SHIFT) % LIVE_BLOCKS] +
           ((uint32_t)stamp >> MARK_BITS);
}

static inline accomp_mark mark_of(accomp_stamp stamp)
{
    return stamp & MARK_ALL;
}

static inline accomp_stamp with_no_site(accomp_stamp stamp)
{
    return stamp & ~(accomp_stamp)(MARK_SEVERAL - 1);
}

static inline bool have_one_time(accomp_stamp a, accomp_stamp b)
{
    return !((a ^ b) >> MARK_BITS);
}

#endif
