/* Shared between the files of the checker's runtime. */
#ifndef ACCOMP_CHECK_STATE_H
#define ACCOMP_CHECK_STATE_H

#include <stdbool.h>

#include "accomp_check_quick.h"
#include "accomp_check_times.h"
#include "accomp_section.h"

#define HOT __attribute__((always_inline)) static inline

/* Devices */

/* The device whose shadow, present table and queues this thread is using. */
extern ACCOMP_THREAD_STATE int accomp_check_device;
extern int accomp_check_device_total;

/* Gives the device that was in use. */
static inline int switch_device(int device)
{
    int before = accomp_check_device;
    accomp_check_device = device;
    return before;
}

static inline void restore_device(const int *before)
{
    accomp_check_device = *before;
}

/* Until the end of the block. */
#define USE_DEVICE(device) \
    __attribute__((cleanup(restore_device))) const int device_before = switch_device(device)
#define EACH_DEVICE                                                                         \
    for (__attribute__((cleanup(restore_device))) const int device_before = switch_device(0); \
         accomp_check_device < accomp_check_device_total; accomp_check_device++)

/* The device that a directive or a routine means by this number, or ACCOMP_NO_DEVICE. */
int accomp_check_resolve(int device);

/* Shadow memory */

static inline accomp_page *page_at(uintptr_t address)
{
    return accomp_check_page_of(accomp_check_device, address);
}

/* What one side's copy of an element holds. */
enum {
    VALID,
    STALE, /* the other side has written since */
    UNSET, /* device memory that nothing wrote, or a copy of that */
    LOST   /* the newest value was overwritten or freed */
};

/* A cell's state. */
enum {
    HOST_STATUS = 3,
    DEVICE_SHIFT = 2,
    DEVICE_STATUS = 3 << DEVICE_SHIFT,
    MAPPED = 1 << 4,
    LOCAL = 1 << 5, /* a variable of the device code */
    SCALAR = 1 << 6,
    SENT = 1 << 7,      /* not written since it was last transferred */
    IN_FLIGHT = 1 << 8, /* an asynchronous transfer may still be using the host's copy */
    BY_DEVICE = 1 << 9, /* the device wrote last */
    ATOMIC_WRITE = 1 << 10,
    ATOMIC_READ = 1 << 11,
    ATTACHMENT = 1 << 12, /* the unit of a count, which sticks at its limit */
    ATTACHMENTS = 15 << 12
};

_Static_assert(ACCOMP_CELL_MAPPED == (int)MAPPED && ACCOMP_CELL_LOCAL == (int)LOCAL &&
                   ACCOMP_CELL_SCALAR == (int)SCALAR &&
                   ACCOMP_CELL_UNSET == UNSET << DEVICE_SHIFT &&
                   ACCOMP_CELL_UNUSUAL == (DEVICE_STATUS | ATOMIC_READ) &&
                   ACCOMP_CELL_OVERWRITTEN == (HOST_STATUS | DEVICE_STATUS | SENT | ATOMIC_WRITE) &&
                   ACCOMP_CELL_WRITTEN == (BY_DEVICE | STALE) &&
                   ACCOMP_CELL_ATTACHED == (int)ATTACHMENTS,
               "accomp_check_quick.h must agree");

/* A cell covers a whole page, or at most 1 << WIDEST_SHIFT bytes. */
enum { PAGE_BYTES = 1 << ACCOMP_PAGE_BITS, WIDEST_SHIFT = 3 };
enum { TABLE_PAGES = 1 << ACCOMP_TABLE_BITS };

static inline uintptr_t end_in_page(uintptr_t at, uintptr_t end)
{
    uintptr_t limit = (at | (PAGE_BYTES - 1)) + 1;
    return end < limit ? end : limit;
}

/* How many of `count` addresses, `stride` apart, lie in the page of the first. */
static inline size_t count_in_page(uintptr_t at, ptrdiff_t stride, size_t count)
{
    unsigned offset = at % PAGE_BYTES, room = stride < 0 ? offset : PAGE_BYTES - 1 - offset;
    size_t length = (size_t)(stride < 0 ? -stride : stride);
    if (length && length * (count - 1) <= room)
        return count;
    size_t fitting = length && length <= room ? room / (unsigned)length + 1 : 1;
    return fitting < count ? fitting : count;
}

typedef struct {
    uintptr_t at, end;
    bool creates;
    unsigned step;
    accomp_cell *cell, *last;
} accomp_cursor;

bool accomp_check_next_page(accomp_cursor *cursor);

static inline bool accomp_check_next(accomp_cursor *cursor)
{
    cursor->at += cursor->step;
    if (cursor->cell == cursor->last)
        return cursor->at < cursor->end && accomp_check_next_page(cursor);
    cursor->cell++;
    return true;
}

/* The first of a short range's cells, if they lie in one page and fit it exactly. Most of the
 * variables on a stack are such, where sizes are mixed. */
static inline accomp_cell *fitting_cells(uintptr_t address, size_t bytes, size_t *count)
{
    accomp_page *page = page_at(address);
    size_t offset = address % PAGE_BYTES;
    if (!page || bytes > PAGE_BYTES - offset || (address | bytes) & ((1u << page->shift) - 1))
        return NULL;
    *count = bytes >> page->shift;
    return &page->cells[offset >> page->shift];
}

/* Visits the cells of a range. Without `create`, it passes over pages that have none. */
#define EACH_CELL(name, start, bytes, create)                                          \
    for (accomp_cursor name = {(start), (start) + (bytes), (create), 0, NULL, NULL};   \
         accomp_check_next(&name);)

static inline accomp_cell *accomp_check_cell(uintptr_t address)
{
    accomp_page *page = page_at(address);
    return page ? &page->cells[address % PAGE_BYTES >> page->shift] : NULL;
}

static inline unsigned host_status(const accomp_cell *cell)
{
    return cell->state & HOST_STATUS;
}

static inline unsigned device_status(const accomp_cell *cell)
{
    return (cell->state & DEVICE_STATUS) >> DEVICE_SHIFT;
}

static inline void set_status(accomp_cell *cell, unsigned host, unsigned device)
{
    cell->state = (cell->state & ~(HOST_STATUS | DEVICE_STATUS)) | host | device << DEVICE_SHIFT;
}

extern bool accomp_check_era_ended;
/* How many pages have cells. */
extern unsigned long accomp_check_shadow_pages;

/* Say this whenever the device's copy of a mapped element stops being valid. */
static inline void note_invalid(uintptr_t address)
{
    page_at(address)->is_valid = false;
    __atomic_store_n(&accomp_check_era_ended, true, __ATOMIC_RELAXED);
}

/* Gives the page of an address, with cells of at most 1 << shift bytes. */
accomp_page *accomp_check_split_cells(uintptr_t address, unsigned shift);
/* Takes away the cells of a page that nothing is using, if they say nothing else. */
void accomp_check_drop_idle_page(uintptr_t address);
void accomp_check_each_cell(void (*visit)(accomp_cell *));
void *accomp_check_resize(void *block, size_t bytes);
void *accomp_check_zeroed(size_t bytes);
/* Zeroed memory from large blocks. All that is returned to one list must have the same size. */
void *accomp_check_take_from(void **spares, size_t bytes);
void accomp_check_return_to(void **spares, void *memory);
/* Stops the program, since to go on would be to miss findings. */
_Noreturn void accomp_check_exceeded(const char *capacity);
/* The record in a tree that starts with `key`. If there is none, it makes one of so many bytes, all
 * zero after the key, or gives NULL for 0 bytes. */
void *accomp_check_look_up(void **tree, uintptr_t key, size_t bytes);
void accomp_check_take_out(void **tree, void *record);

/* Adds an item to a structure that has `items` and `count`. Its room is the next power of two. */
#define APPEND(list, ...)                                                                  \
    do {                                                                                   \
        size_t count_ = (list).count;                                                      \
        if (!(count_ & (count_ - 1)))                                                      \
            (list).items = accomp_check_resize((list).items,                               \
                                               (count_ ? 2 * count_ : 1) * sizeof *(list).items); \
        (list).items[count_] = (__VA_ARGS__);                                              \
        (list).count++;                                                                    \
    } while (0)
#define EACH_ITEM(name, list) \
    for (__typeof__(*(list).items) *name = (list).items; \
         name && name < (list).items + (list).count; name++)

/* In a list sorted by `key`, the last item whose key is at most `value`, or NULL. */
#define LAST_UP_TO(list, key, value)                  \
    __extension__({                                   \
        size_t low_ = 0, high_ = (list).count;        \
        while (low_ < high_) {                        \
            size_t middle_ = (low_ + high_) / 2;      \
            if ((list).items[middle_].key <= (value)) \
                low_ = middle_ + 1;                   \
            else                                      \
                high_ = middle_;                      \
        }                                             \
        low_ ? &(list).items[low_ - 1] : NULL;        \
    })

/* One thread at a time uses the device, the present table and the queues. Both locks nest. */
void accomp_check_lock(void);
void accomp_check_unlock(void);
/* For what a device team's threads do while their first thread holds the other lock. */
void accomp_check_lock_briefly(void);
void accomp_check_unlock_briefly(void);

/* Time */

static inline uint32_t accomp_check_tick(void)
{
    if (accomp_run.clock == UINT32_MAX)
        accomp_check_restart_clock();
    return ++accomp_run.clock;
}

/* Each time that is kept outside the shadow, for accomp_check_restart_clock. */
void accomp_check_visit_queue_times(void (*visit)(uint32_t *));
void accomp_check_visit_gang_times(void (*visit)(uint32_t *));
void accomp_check_visit_plain_read_times(void (*visit)(uint32_t *));

static inline bool is_on_device(const accomp_cell *cell)
{
    return cell->state & MAPPED || (cell->state & LOCAL && cell->written >= accomp_run.start);
}

/* Gives a cell a plain read, unless it has one that conflicts with all that this would. */
void accomp_check_note_read(accomp_cell *cell, uintptr_t address, uint32_t time, uint16_t site);
/* A write that is known to lead to no finding. */
void accomp_check_note_host_write(uintptr_t address, size_t bytes, accomp_site *site);
/* Starts the device's record of a region, or of a copy or a message that uses its memory. */
static inline void reset_run(accomp_site *site)
{
    accomp_run.region = site;
    accomp_run.device = accomp_check_device;
    accomp_run.detours = accomp_check_device != 0;
    accomp_run.depth = accomp_run.exclusive = accomp_run.every_gang = 0;
    accomp_run.unjudged = accomp_run.identified = 0;
    accomp_run.share = accomp_run.teams = 0;
    accomp_run.own_sources = 1;
}

/* Whether another gang made the access at `time`; only while `accomp_run.share` is set. */
bool accomp_check_by_other_gang(uint32_t time);
bool accomp_check_by_every_gang(uint32_t time);
/* Whether each gang that makes this store gives it the same value. */
bool accomp_check_stores_same_value(const accomp_site *site);
/* Raises a race between code that every gang runs and an earlier access in its region. */
bool accomp_check_gangs_meet(const accomp_cell *cell, accomp_site *site, bool writes, bool atomic);

/* Strands */

/* The `depend` clauses of the directive that this thread has come to. */
typedef struct {
    struct accomp_dependence {
        uintptr_t address;
        int kind;
    } *items;
    size_t count;
} accomp_dependences;
extern ACCOMP_THREAD_STATE accomp_dependences accomp_check_dependences;

/* Uses so many aligned elements in this thread's strand. Gives false, and stops, at a race. */
bool accomp_check_sweep_history(uintptr_t at, size_t bytes, ptrdiff_t stride, size_t count,
                                accomp_site *site, bool writes);

/* A transfer or a message could use the memory until now. No race is raised. */
void accomp_check_note_end_of_transfer(uintptr_t at, size_t bytes, accomp_site *site, bool writes);
bool accomp_check_freeing_in_team(uintptr_t block, accomp_site *site);
/* The memory starts a new life, in the present strand's thread. */
void accomp_check_renew(uintptr_t start, size_t bytes);
/* Of the team that this thread's tasks belong to, or 0 outside any. */
uint64_t accomp_check_team_number(void);
bool accomp_check_holds_locks(void);
/* Whether the loop's next iterations may count as one. If so, that one has begun. */
bool accomp_check_step_as_one(accomp_strand *strand);
/* They take their steps after all, but still count as one. */
void accomp_check_retrace(accomp_strand *strand, size_t trips);
/* Code that we cannot see may have used data that the held locks protect. */
void accomp_check_unseen_use(void);

static inline void accomp_check_detour(int change)
{
    if (accomp_check_side)
        __atomic_fetch_add(&accomp_run.detours, change, __ATOMIC_RELAXED);
}

/* Queues */

/* Starts a region or a transfer; `direction` and the range say how it uses the host's memory. */
void accomp_check_begin(accomp_site *site, int queue, int direction, uintptr_t data, size_t bytes);
/* For the `target nowait` constructs of a team. */
void accomp_check_wait_for_tasks(uint64_t team);
bool accomp_check_is_being_transferred(uintptr_t start, size_t bytes);
bool accomp_check_is_deferred(int queue);
/* Whether the present work starts after all earlier work has ended, and ends before any other. */
bool accomp_check_runs_alone(void);
/* The work that ran at `time`, if nothing makes it end before the present work begins. */
accomp_site *accomp_check_unordered(uint32_t time);
/* A transfer that may still write the host's copy, or read it if `writes`. */
accomp_site *accomp_check_in_flight(accomp_cell *cell, uintptr_t address, bool writes, int queue);
/* Whether the present work might meet such a transfer anywhere in a range. */
bool accomp_check_meets_host_use(uintptr_t start, size_t bytes, bool writes);
/* A cell keeps one read. Before it takes another, unordered work keeps the address of its own. */
void accomp_check_displace_read(const accomp_cell *cell, uintptr_t address);
/* Unordered work whose read conflicts with a write by the present work. */
accomp_site *accomp_check_unordered_reader(const accomp_cell *cell, uintptr_t address, bool atomic);
/* A new one, for a nonblocking MPI call. */
int accomp_check_message_queue(void);
/* 0 if it is not one of OpenACC's. */
uintptr_t accomp_check_key_of_queue(int queue);

/* Waits within a team. A `group` is ACCOMP_ALL_QUEUES or ACCOMP_ALL_TASKS. */

typedef struct {
    uint32_t start, end;
    uintptr_t key; /* of its queue */
    accomp_site *site;
    accomp_time time; /* of the wait */
} accomp_awaited;

/* The strand has waited for this work, which used the host's memory as accomp_check_begin says. */
void accomp_check_note_wait(accomp_awaited work, int group, int direction, uintptr_t data,
                            size_t bytes);
/* It waits for the queue with this key, or with 0 for the whole group. */
void accomp_check_learn_of_ends(uintptr_t key, int group);
uint32_t accomp_check_horizon_of_team(uint32_t horizon);
/* The work that ran at `time`, if work on the queue with this key cannot count on its end. */
accomp_site *accomp_check_awaited_by_another(uint32_t time, uintptr_t present_key);
void accomp_check_visit_awaited_times(void (*visit)(uint32_t *));

/* MPI */

bool accomp_check_has_host_buffers(void);
/* An unfinished message that a use of the host's copy conflicts with. It sets `any` for another. */
accomp_site *accomp_check_message_using(uintptr_t address, bool writes, bool *any);
/* One that has a buffer in a block that is being freed. */
accomp_site *accomp_check_message_in(uintptr_t start, size_t bytes);
/* This memory holds no requests any longer. */
void accomp_check_forget_requests(uintptr_t start, size_t bytes);

/* The present table */

typedef struct accomp_mapping {
    uintptr_t start;
    size_t bytes;
    long structured, dynamic, holders;
    long lent; /* the open `host_data` regions that name it */
    bool present, declared, exposed, device_only;
    accomp_site *site;
    accomp_directive *creator;
    void *associated;
    unsigned long valid_in; /* the era in which all of it was last found valid on the device */
    uintptr_t invalid_at;   /* or else an element that was not */
    struct accomp_mapping *previous, *next;
} accomp_mapping;

static inline void expose(accomp_mapping *mapping)
{
    mapping->exposed = true;
    accomp_check_has_exposed_data = true;
}

/* One of the mappings that overlap a range. */
accomp_mapping *accomp_check_find(uintptr_t start, size_t bytes);
accomp_mapping *accomp_check_mappings(void);
accomp_mapping *accomp_check_insert(accomp_site *site, uintptr_t start, size_t bytes);
/* Makes one of two mappings that touch. */
void accomp_check_absorb(accomp_mapping *mapping, accomp_mapping *neighbour);
void accomp_check_remove(accomp_mapping *mapping, int queue);
void accomp_check_transfer(accomp_site *site, int direction, uintptr_t start, size_t bytes,
                           int queue, bool *changed);
void accomp_check_note_section(accomp_site *site, uintptr_t array, uintptr_t end);
/* How far an access from `start` may reach: to the end of the data that it points into. */
uintptr_t accomp_check_end_of_data(uintptr_t start);

/* Allocations */

void accomp_check_forget_blocks(uintptr_t start, size_t bytes);
/* The bytes of a clause that lie in its array, whose size is looked up if it is given as 0. */
size_t accomp_check_fit(accomp_site *site, uintptr_t start, size_t bytes, uintptr_t array,
                        size_t array_bytes);

/* Findings */

typedef enum {
    STALE_ON_HOST,
    STALE_ON_DEVICE,
    UNINITIALIZED,
    OUTSIDE_SECTION,
    NOT_PRESENT,
    PARTLY_PRESENT,
    NOT_ATTACHED,
    ASYNC_PENDING,
    QUEUE_CONFLICT,
    OUTSIDE_ALLOCATION,
    DEVICE_ADDRESS,
    RACE,
    STACK_OVERFLOW,
    STILL_MAPPED,
    USELESS_TRANSFER
} accomp_kind;

typedef struct {
    accomp_site *site;
    const char *text;
} accomp_note;

/* In the texts, @ is the element, $ the variable, ^ a note's clause, ~ bytes and * count.
 * {a|b} is a for OpenACC and b for OpenMP. */
typedef struct {
    accomp_kind kind;
    accomp_site *site;
    const char *message;
    accomp_note notes[2];
    const char *fix;
    size_t bytes, count;
    bool of_whole;      /* the subscripts at hand are not those of `site` */
    accomp_site *place; /* where to report it, if not at `site` */
    /* If set, it is a finding only if the task at `time` outlives this holding of a lock. */
    accomp_time holding, time;
} accomp_finding;

/* What is kept for each site that has been reached. */
typedef struct {
    accomp_site *site;
    size_t idle_transfers[2], idle_bytes[2]; /* to the device, and from it */
    size_t leaked_bytes;
    uintptr_t array, end;
} accomp_record;

uint16_t accomp_check_enrol(accomp_site *site);
accomp_record *accomp_check_record(uint16_t id);

static inline uint16_t site_id(accomp_site *site)
{
    return site->id ? site->id : accomp_check_enrol(site);
}

static inline accomp_site *site_of(uint16_t id)
{
    return accomp_check_record(id)->site;
}

static inline bool is_reported(const accomp_site *site, accomp_kind kind)
{
    return site->reported >> kind & 1;
}

/* `kernels` copies every scalar, loop variables too. Only reading one too early does harm. */
static inline bool is_implied_scalar(const accomp_site *site)
{
    return site->flags & ACCOMP_SITE_IMPLICIT && site->flags & ACCOMP_SITE_SCALAR;
}

/* Keeps a finding for accomp_check_describe; false if its site has had one of that kind. */
bool accomp_check_raise(accomp_finding finding);
/* Reports what has been raised, of its whole variable, at another place. */
void accomp_check_describe_at(accomp_site *place);
void accomp_check_report(accomp_finding finding);
/* Reports the findings of a holding whose times are in the set, and drops its others. */
void accomp_check_settle_findings(accomp_time holding, const accomp_times *outlived);
/* Reports it, and ends the program. */
void accomp_check_stop(accomp_finding finding);
/* Ends the program if it has had an error, which may be why it crashed. */
void accomp_check_crashed(void);
bool accomp_check_same_variable(const accomp_site *first, const accomp_site *second);

/* After a COPIED read of unset memory, the store leaves its target unset too. */
void accomp_check_pass_on_unset(uintptr_t address, size_t bytes);

/* These explain a bad access, and raise it. */
bool accomp_check_bad_value(accomp_cell *cell, accomp_site *site, bool on_device);
/* `is_kept` says that the pointer is known to have come from the device. */
bool accomp_check_device_address_used(const accomp_cell *cell, uintptr_t address, accomp_site *site,
                                      bool is_kept);
/* What accomp_check_via_device leaves for the next access, or 0. */
extern ACCOMP_THREAD_STATE uintptr_t accomp_check_device_address_in_use;
bool accomp_check_absent(uintptr_t address, accomp_site *site, bool writes);
bool accomp_check_race(const accomp_cell *cell, accomp_site *site, int level, bool writes,
                       bool other_writes, bool other_reads);
typedef struct {
    accomp_site *site;
    bool writes;
    bool is_guarded;
} accomp_use;
#define CONCURRENT_FIX \
    "the iterations of DO CONCURRENT may run in any order: use a DO loop, or 'reduce' for a sum"
accomp_finding accomp_check_team_race(accomp_use here, accomp_use other, accomp_site *construct);
/* Looks for a race with a region that another of the host's strands launched. */
bool accomp_check_among_regions(uintptr_t address, size_t bytes, accomp_site *site, bool writes);
bool accomp_check_gang_race(accomp_site *site);
bool accomp_check_unshared_race(accomp_site *site, accomp_site *other, bool is_outside_loop);
bool accomp_check_queue_conflict(accomp_site *site, accomp_site *other);
bool accomp_check_pending(accomp_site *site, accomp_site *transfer, bool writes);

#endif
