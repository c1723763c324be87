/* The checks that nearly all of a kernel's accesses pass, inline.
 *
 * They do what accomp_check_access.c would do, where no conflict is possible, and else call it.
 */
#ifndef ACCOMP_CHECK_QUICK_H
#define ACCOMP_CHECK_QUICK_H

#include "accomp_check.h"

typedef struct {
    uint32_t written, read;  /* when the device's copy last was, by `accomp_run.clock` */
    uint16_t writer, reader; /* sites */
    uint16_t state;
    union {
        uint16_t clause; /* the site that last mapped or transferred it */
        struct {
            uint8_t own_levels; /* a LOCAL's: the outer loops whose iterations do not share it */
            uint8_t own_grain;
        };
    };
} accomp_cell;

/* A cell covers 1 << shift bytes: the page, until something uses a part of it, and then as many as
 * its smallest access so far. */
typedef struct accomp_page {
    unsigned shift;
    int is_valid; /* all of it is known to be mapped, and valid on the device */
    _Alignas(16) accomp_cell cells[];
} accomp_page;

enum { ACCOMP_MAX_LEVELS = 16 };

typedef struct {
    uint32_t start, iteration;
    int grain;
    accomp_site *site;
} accomp_level;

/* The clock ticks as each transfer, region, parallel loop and iteration begins. */
typedef struct {
    uint32_t clock;
    uint32_t start;   /* of the region or transfer */
    uint32_t horizon; /* all that came earlier is known to have ended */
    uint32_t innermost; /* the start of the innermost running loop, or else of the region */
    uint32_t share; /* the iteration's number, in a gang loop that is not its region's only one */
    int device, depth;
    int team, teams; /* if the teams take turns */
    int every_gang; /* the code outside the gang loops is what each of several gangs runs */
    int exclusive;  /* the locks that are held */
    int unjudged;   /* reasons why no two accesses count as a race */
    int identified; /* the region has asked for a thread's or a team's number */
    int displaces;  /* some cell has a read in place of one that may still be going on */
    int detours; /* reasons why the inline checks will not do */
    accomp_level levels[ACCOMP_MAX_LEVELS];
    accomp_site *region;
    uint64_t own_sources; /* as accomp_check_own_sources, for the region's own code */
    accomp_strand *launcher; /* the host's strand that starts the region, if it is in a team */
    uintptr_t queue_key;     /* as a lock's: one queue runs one region at a time */
    unsigned long operations;
} accomp_run_state;

extern accomp_run_state accomp_run;
void accomp_check_restart_clock(void);

/* Sums of the states in accomp_check_state.h. */
enum {
    ACCOMP_CELL_MAPPED = 0x10,
    ACCOMP_CELL_LOCAL = 0x20,
    ACCOMP_CELL_SCALAR = 0x40,
    ACCOMP_CELL_UNSET = 0x8,
    ACCOMP_CELL_UNUSUAL = 0x80c,
    ACCOMP_CELL_OVERWRITTEN = 0x48f,
    ACCOMP_CELL_WRITTEN = 0x201,
    ACCOMP_CELL_ATTACHED = 0xf000
};

#ifdef __OPTIMIZE__
#define ACCOMP_QUICK __attribute__((always_inline)) static inline
#else
#define ACCOMP_QUICK static inline
#endif
#define ACCOMP_USUALLY(test) __builtin_expect(!!(test), 1)

/* The one cell of an access, if it is on the device and no other iteration or queue wrote it. */
ACCOMP_QUICK accomp_cell *accomp_check_own_cell(uintptr_t address, size_t bytes, accomp_site *site)
{
    accomp_page *page = accomp_check_page(address);
    if (!ACCOMP_USUALLY(page && bytes <= 8 && page->shift == (unsigned)__builtin_ctzl(bytes) &&
                        !((address | bytes) & (bytes - 1)) && site->id && !accomp_run.detours))
        return NULL;
    accomp_cell *cell = &page->cells[address % (1 << ACCOMP_PAGE_BITS) / bytes];
    if (cell->written < accomp_run.horizon)
        return ACCOMP_USUALLY(cell->state & ACCOMP_CELL_MAPPED) ? cell : NULL;
    int own = cell->written == accomp_run.clock;
    return own && cell->state & (ACCOMP_CELL_MAPPED | ACCOMP_CELL_LOCAL) ? cell : NULL;
}

ACCOMP_QUICK int accomp_check_quick_read(uintptr_t address, size_t bytes, accomp_site *site)
{
    accomp_cell *cell = accomp_check_side ? accomp_check_own_cell(address, bytes, site) : NULL;
    if (ACCOMP_USUALLY(cell && !(cell->state & ACCOMP_CELL_UNUSUAL))) {
        const accomp_level *outermost = accomp_run.levels;
        uint32_t read = cell->read;
        if (read < accomp_run.horizon) {
            cell->read = accomp_run.clock;
            cell->reader = site->id;
            return 0;
        }
        if (read >= accomp_run.innermost ||
            (read < outermost->iteration && read >= outermost->start))
            return 0;
    }
    return accomp_check_read(address, bytes, site);
}

ACCOMP_QUICK void accomp_check_note_write(accomp_cell *cell, uint32_t time, uint16_t site)
{
    int written = cell->state & ACCOMP_CELL_MAPPED ? ACCOMP_CELL_WRITTEN : 0;
    cell->state = (uint16_t)((cell->state & ~ACCOMP_CELL_OVERWRITTEN) | written);
    cell->written = time;
    cell->writer = site;
}

ACCOMP_QUICK int accomp_check_quick_write(uintptr_t address, size_t bytes, accomp_site *site)
{
    accomp_cell *cell = accomp_check_side ? accomp_check_own_cell(address, bytes, site) : NULL;
    if (!ACCOMP_USUALLY(cell && (cell->read < accomp_run.horizon ||
                                 (cell->read == accomp_run.clock && !accomp_run.displaces))))
        return accomp_check_write(address, bytes, site);
    accomp_check_note_write(cell, accomp_run.clock, site->id);
    return 0;
}

ACCOMP_QUICK int accomp_check_quick_through(uintptr_t address, uintptr_t slot, accomp_site *site)
{
    const accomp_page *page = accomp_check_page(slot);
    int state = page ? page->cells[slot % (1 << ACCOMP_PAGE_BITS) >> page->shift].state : 0;
    int sound = state & ACCOMP_CELL_ATTACHED && !(state & ACCOMP_CELL_UNUSUAL);
    int doubtful = (state & ACCOMP_CELL_MAPPED && !sound) || accomp_run.device;
    return doubtful && accomp_check_through(address, slot, site);
}

ACCOMP_QUICK accomp_cell accomp_check_fresh_cell(int sharing)
{
    int state = ACCOMP_CELL_LOCAL | (sharing & ACCOMP_IS_SCALAR ? ACCOMP_CELL_SCALAR : 0) |
                (sharing & ACCOMP_STARTS_UNSET ? ACCOMP_CELL_UNSET : 0);
    accomp_cell fresh = {accomp_run.clock, 0, 0, 0, (uint16_t)state, {0}};
    fresh.own_levels = (uint8_t)(accomp_run.depth + !!(sharing & ACCOMP_FOR_NEXT_LOOP));
    fresh.own_grain = sharing & ACCOMP_PER_LANE;
    return fresh;
}

/* A kernel makes a variable for each expression that it passes to a Fortran routine. */
ACCOMP_QUICK void accomp_check_born_scalar(const volatile void *data, size_t bytes, int sharing)
{
    uintptr_t address = (uintptr_t)data;
    accomp_page *page = accomp_check_side ? accomp_check_page(address) : NULL;
    if (page && (size_t)1 << page->shift == bytes && !(address & (bytes - 1)) &&
        !accomp_run.detours) {
        accomp_cell *cell = &page->cells[address % (1 << ACCOMP_PAGE_BITS) / bytes];
        if (ACCOMP_USUALLY(!(cell->state & ACCOMP_CELL_MAPPED))) {
            *cell = accomp_check_fresh_cell(sharing);
            return;
        }
    }
    accomp_check_born(data, bytes, sharing);
}

ACCOMP_QUICK void accomp_check_iteration(int level)
{
    if (level < 0 || accomp_check_side != ACCOMP_ON_DEVICE)
        return;
    if (!ACCOMP_USUALLY(accomp_run.clock != UINT32_MAX))
        accomp_check_restart_clock();
    accomp_run.levels[level].iteration = ++accomp_run.clock;
}

#define ACCOMP_QUICK_READ(...) ACCOMP_CHECK(accomp_check_quick_read, 1, __VA_ARGS__)
#define ACCOMP_READ_IN(start, size, address, bytes, ...)                                          \
    ACCOMP_CHECK(accomp_check_quick_read,                                                         \
                 !ACCOMP_USUALLY(ACCOMP_IN_WINDOW(start, size, accomp_at, bytes)), address, bytes, \
                 __VA_ARGS__)
#define ACCOMP_QUICK_WRITE(...) ACCOMP_CHECK(accomp_check_quick_write, 1, __VA_ARGS__)
#define ACCOMP_THROUGH(...) \
    ACCOMP_CHECK(accomp_check_quick_through, accomp_check_where(), __VA_ARGS__)

#endif
