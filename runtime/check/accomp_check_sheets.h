/* The history of each page that a team has used. Only the thread whose turn it is may touch it.
 *
 * A page's sheet has layers of stamps, with one for each cell: a layer for the last plain write,
 * and two for each thread's plain reads. Other reads that may still matter, and all uses under a
 * lock or by an atomic, go to the cell's crowd.
 */
#ifndef ACCOMP_CHECK_SHEETS_H
#define ACCOMP_CHECK_SHEETS_H

#include "accomp_check_strands.h"

typedef struct accomp_crowd accomp_crowd;

enum { READ_LAYERS = 2 * THREAD_SLOTS };

typedef struct {
    uintptr_t at;
    unsigned shift;  /* a cell covers 1 << shift bytes */
    uint16_t owner;  /* the thread that allocated the page, if there are no `owners` */
    uint16_t layers; /* a bit for each of `reads` that exists */
    accomp_stamp *writes; /* accomp_check_blank until there is one */
    /* Each is below a floor only if all of its layer is. */
    accomp_stamp latest_write, latest_reads[READ_LAYERS];
    accomp_crowd **crowds;
    uint16_t *owners;
    accomp_stamp *reads[READ_LAYERS];
} accomp_sheet;

/* Histories of one address lie apart, with a number above the address. */
enum { HOST_SPACE, DEVICE_TEAM_SPACE, FIRST_COPY_SPACE, SPACES = 2 + ACCOMP_MAX_DEVICES };
enum { SPACE_SHIFT = 48 };

extern accomp_sheet **accomp_check_sheets[SPACES * ACCOMP_TABLES];
extern accomp_stamp accomp_check_blank[PAGE_BYTES];

static inline uintptr_t in_space(uintptr_t address, unsigned space)
{
    return address % ((uintptr_t)1 << SPACE_SHIFT) + ((uintptr_t)space << SPACE_SHIFT);
}

static inline accomp_sheet *sheet_at(uintptr_t at)
{
    accomp_sheet **table = accomp_check_sheets[at >> (ACCOMP_PAGE_BITS + ACCOMP_TABLE_BITS)];
    return table ? table[(at >> ACCOMP_PAGE_BITS) % TABLE_PAGES] : NULL;
}

accomp_sheet *accomp_check_refine_sheet(uintptr_t at, unsigned shift);

/* The sheet of a range within one page, with cells that fit the range. */
static inline accomp_sheet *fitting_sheet(uintptr_t at, uintptr_t stop)
{
    unsigned shift = (unsigned)__builtin_ctzl(at | stop | 1 << WIDEST_SHIFT);
    accomp_sheet *sheet = sheet_at(at);
    return sheet && sheet->shift <= shift ? sheet : accomp_check_refine_sheet(at, shift);
}

static inline size_t cell_index(const accomp_sheet *sheet, uintptr_t at)
{
    return at % PAGE_BYTES >> sheet->shift;
}

accomp_stamp *accomp_check_new_layer(const accomp_sheet *sheet);

/* These give the layer that a stamp is about to go to. */
static inline accomp_stamp *writes_for(accomp_sheet *sheet, accomp_stamp stamp)
{
    if (sheet->writes == accomp_check_blank)
        sheet->writes = accomp_check_new_layer(sheet);
    sheet->latest_write = stamp > sheet->latest_write ? stamp : sheet->latest_write;
    return sheet->writes;
}

static inline accomp_stamp *reads_for(accomp_sheet *sheet, unsigned layer, accomp_stamp stamp)
{
    if (!sheet->reads[layer]) {
        sheet->reads[layer] = accomp_check_new_layer(sheet);
        sheet->layers |= 1u << layer;
    }
    if (layer % 2)
        accomp_check_forget_page(sheet->at); /* A glance looks at only the first of the two. */
    if (stamp > sheet->latest_reads[layer])
        sheet->latest_reads[layer] = stamp;
    return sheet->reads[layer];
}

static inline accomp_stamp written_at(const accomp_sheet *sheet, size_t index)
{
    return sheet->writes[index] & ~CROWDED;
}

/* Those that have a stamp at `floor` or above. */
#define EACH_READ_LAYER(name, sheet, floor)                                      \
    for (unsigned left_ = (sheet)->layers; left_; left_ &= left_ - 1)           \
        if ((sheet)->latest_reads[__builtin_ctz(left_)] + 1 > (floor))          \
            for (accomp_stamp *name = (sheet)->reads[__builtin_ctz(left_)]; name; name = NULL)

static inline uint16_t owner_of_cell(const accomp_sheet *sheet, size_t index)
{
    return sheet->owners ? sheet->owners[index] : sheet->owner;
}

static inline uint16_t as_owner(accomp_time time)
{
    return (uint16_t)(clock_of(time) % UINT16_MAX + 1);
}

static inline bool has_crowd(const accomp_sheet *sheet, size_t index)
{
    return sheet->writes[index] & CROWDED;
}

/* The caller must put a crowd there, if there is none. */
accomp_crowd **accomp_check_crowd_of(accomp_sheet *sheet, size_t index);
void accomp_check_drop_crowd(accomp_sheet *sheet, size_t index);
accomp_crowd *accomp_check_copy_crowd(const accomp_crowd *crowd);
void accomp_check_free_crowd(accomp_crowd *crowd);

#endif
