/* The checks on each load and store, and the parallel loops that they are judged against.
 *
 * Iterations run in order, and a cell keeps the times of its last write and of one read. An
 * earlier access could have run at the same time as this one if its time lies between the start
 * of a running loop and the start of that loop's present iteration.
 */
#include "accomp_check_glance.h"

enum { NO_LEVEL = -1 };

int accomp_check_loop(accomp_site *site, int grain)
{
    if (accomp_check_side != ACCOMP_ON_DEVICE)
        return NO_LEVEL;
    if (accomp_run.depth == ACCOMP_MAX_LEVELS)
        accomp_check_exceeded("more than 16 nested parallel loops");
    uint32_t now = accomp_run.innermost = accomp_check_tick();
    accomp_run.levels[accomp_run.depth] = (accomp_level){now, now, grain, site};
    return accomp_run.depth++;
}

void accomp_check_loop_end(int level)
{
    if (level == NO_LEVEL)
        return;
    accomp_run.depth = level;
    accomp_run.innermost = level ? accomp_run.levels[level - 1].start : accomp_run.start;
}

void accomp_check_exclusive(int change)
{
    accomp_check_detour(change);
    if (accomp_check_side)
        __atomic_fetch_add(&accomp_run.exclusive, change, __ATOMIC_RELAXED);
}

void accomp_check_combining(int change)
{
    accomp_check_detour(change);
    if (accomp_check_side)
        __atomic_fetch_add(&accomp_run.unjudged, change, __ATOMIC_RELAXED);
}

void accomp_check_identified(void)
{
    accomp_check_identify_members();
    if (accomp_check_side && !__atomic_exchange_n(&accomp_run.identified, 1, __ATOMIC_RELAXED))
        accomp_check_detour(1);
}

/* Whether the access is safe from all others of its kind, in any team. */
HOT bool is_exempt(const accomp_site *site)
{
    return site->flags & ACCOMP_SITE_ATOMIC || accomp_run.unjudged ||
           (accomp_run.identified && !(site->flags & ACCOMP_SITE_ANY_TEAM));
}

/* The running loop in another iteration of which the cell was used at `time`. */
HOT int rival_level(const accomp_cell *cell, uint32_t time)
{
    for (int level = accomp_run.depth - 1; level >= 0; level--) {
        const accomp_level *loop = &accomp_run.levels[level];
        if (time >= loop->iteration)
            break;
        if (time >= loop->start) {
            bool own = cell->state & LOCAL &&
                       (level < cell->own_levels || loop->grain <= cell->own_grain);
            return own ? NO_LEVEL : level;
        }
    }
    bool in_earlier_loop = accomp_run.share && accomp_run.depth &&
                           time < accomp_run.levels[0].start;
    bool rivals = in_earlier_loop && cell->state & MAPPED && accomp_check_by_other_gang(time);
    return rivals ? 0 : NO_LEVEL;
}

HOT bool is_concurrent(int level)
{
    return level != NO_LEVEL && accomp_run.levels[level].site->flags & ACCOMP_SITE_CONCURRENT;
}

/* The same, unless both accesses are protected. A lock protects only within a team. */
HOT int unprotected_level(const accomp_cell *cell, uint32_t time, const accomp_site *site,
                          bool both_protected)
{
    if (both_protected && is_exempt(site))
        return NO_LEVEL;
    int level = rival_level(cell, time);
    if (site->flags & ACCOMP_SITE_ANY_ORDER && is_concurrent(level))
        return NO_LEVEL;
    if (both_protected && level != NO_LEVEL &&
        !(accomp_run.levels[level].site->flags & ACCOMP_SITE_ACROSS_TEAMS))
        return NO_LEVEL;
    return level;
}

HOT accomp_site *other_queue(uint32_t time)
{
    bool recent = time >= accomp_run.horizon && time < accomp_run.start;
    return recent ? accomp_check_unordered(time) : NULL;
}

HOT bool is_atomic(const accomp_site *site)
{
    return is_exempt(site) || accomp_run.exclusive;
}

/* The plain reads of this region that cells had no room for, since they keep an atomic one. */
typedef struct {
    uintptr_t address;
    uint32_t time;
    uint16_t site;
} plain_read;
static void *plain_read_tree;
static struct {
    plain_read **items;
    size_t count;
} plain_reads;

void accomp_check_visit_plain_read_times(void (*visit)(uint32_t *))
{
    EACH_ITEM(each, plain_reads)
        visit(&(*each)->time);
}

static void keep_plain_read(const accomp_cell *cell, uintptr_t address, uint32_t time,
                            uint16_t site)
{
    plain_read *kept = accomp_check_look_up(&plain_read_tree, address, sizeof *kept);
    if (!kept->time)
        APPEND(plain_reads, kept);
    if (!kept->time || rival_level(cell, kept->time) == NO_LEVEL)
        *kept = (plain_read){address, time, site};
}

HOT void note_read(accomp_cell *cell, uintptr_t address, uint32_t time, uint16_t site, bool atomic)
{
    if (cell->read >= accomp_run.horizon && cell->read < accomp_run.start) {
        accomp_check_displace_read(cell, address);
    } else if (cell->read >= accomp_run.horizon) {
        bool was_atomic = cell->state & ATOMIC_READ;
        if (rival_level(cell, cell->read) != NO_LEVEL) {
            if (was_atomic && !atomic && accomp_check_side == ACCOMP_ON_DEVICE)
                keep_plain_read(cell, address, time, site);
            return;
        }
        if (!was_atomic && accomp_check_by_every_gang(cell->read))
            return;
    }
    cell->read = time;
    cell->reader = site;
    cell->state = (cell->state & ~ATOMIC_READ) | (atomic ? ATOMIC_READ : 0);
}

void accomp_check_note_read(accomp_cell *cell, uintptr_t address, uint32_t time, uint16_t site)
{
    note_read(cell, address, time, site, false);
}

/* Whether an atomic access should leave the record of a plain one by the same iteration, which
 * races with more. */
HOT bool follows_plain(uint32_t time, bool was_atomic, const accomp_site *site)
{
    return (site->flags & ACCOMP_SITE_ATOMIC || accomp_run.exclusive) && !was_atomic &&
           accomp_run.depth && time >= accomp_run.levels[accomp_run.depth - 1].iteration;
}

HOT bool device_read(accomp_cell *cell, uintptr_t address, accomp_site *site)
{
    if (!is_on_device(cell))
        return accomp_check_absent(address, site, false);
    uint16_t id = site_id(site);
    bool found = false, atomic = is_atomic(site);
    if (cell->written >= accomp_run.horizon) {
        bool both = atomic && cell->state & ATOMIC_WRITE;
        int level = unprotected_level(cell, cell->written, site, both);
        accomp_site *other = both ? NULL : other_queue(cell->written);
        if (other)
            found = accomp_check_queue_conflict(site, other);
        else if (level != NO_LEVEL)
            found = accomp_check_race(cell, site, level, false, true,
                                      rival_level(cell, cell->read) != NO_LEVEL);
    }
    if (accomp_run.every_gang && cell->state & MAPPED && !found)
        found = accomp_check_gangs_meet(cell, site, false, is_exempt(site));
    if (cell->state & DEVICE_STATUS && !found)
        found = accomp_check_bad_value(cell, site, true);
    if (!follows_plain(cell->read, cell->state & ATOMIC_READ, site))
        note_read(cell, address, accomp_run.clock, id, atomic);
    return found;
}

/* OpenMP's threads and teams share a scalar. OpenACC's do if a data clause names it, which does
 * harm if they read it too, or write different values. */
static bool shares_scalar(const accomp_cell *cell, const accomp_site *site, int wrote, int read)
{
    if (wrote == NO_LEVEL)
        return false;
    if (site->flags & ACCOMP_SITE_STATIC)
        return true;
    if (accomp_run.levels[wrote].site->flags & ACCOMP_SITE_OPENMP)
        return accomp_run.levels[wrote].grain != ACCOMP_PER_LANE;
    const accomp_site *clause = cell->state & MAPPED ? site_of(cell->clause) : NULL;
    return (read != NO_LEVEL || site->flags & ACCOMP_SITE_VARIES) && clause &&
           !(clause->flags & ACCOMP_SITE_IMPLICIT);
}

static bool write_conflict(const accomp_cell *cell, uintptr_t address, accomp_site *site,
                           bool atomic)
{
    bool safe_write = atomic && cell->state & ATOMIC_WRITE;
    bool safe_read = atomic && cell->state & ATOMIC_READ;
    accomp_site *other = safe_write ? NULL : other_queue(cell->written);
    if (other || (accomp_run.horizon < accomp_run.start &&
                  (other = accomp_check_unordered_reader(cell, address, atomic))))
        return accomp_check_queue_conflict(site, other);
    const plain_read *plain =
        safe_read && plain_read_tree ? accomp_check_look_up(&plain_read_tree, address, 0) : NULL;
    accomp_cell with_plain;
    if (plain && rival_level(cell, plain->time) != NO_LEVEL) {
        with_plain = *cell;
        with_plain.read = plain->time;
        with_plain.reader = plain->site;
        cell = &with_plain;
        safe_read = false;
    }
    int wrote = unprotected_level(cell, cell->written, site, safe_write);
    int read = unprotected_level(cell, cell->read, site, safe_read);
    if (wrote == 0 && accomp_run.levels[0].site->flags & ACCOMP_SITE_LEAGUE &&
        cell->writer == site->id && accomp_check_stores_same_value(site))
        return false; /* An earlier gang made this very store. */
    bool among_gangs = (wrote == 0 || read == 0) && cell->state & MAPPED &&
                       accomp_run.levels[0].site->flags & ACCOMP_SITE_LEAGUE;
    bool is_scalar = (cell->state & SCALAR || site->flags & ACCOMP_SITE_SCALAR) && !among_gangs &&
                     !shares_scalar(cell, site, wrote, read);
    /* For scratch, only a read of the value from before the loop can conflict with a write. */
    bool is_unlisted = !(site->flags & ACCOMP_SITE_LISTED_SHARED);
    if (is_concurrent(wrote) ? is_unlisted : is_scalar)
        wrote = NO_LEVEL;
    if ((is_concurrent(read) ? is_unlisted : is_scalar) && read != NO_LEVEL &&
        cell->written >= accomp_run.levels[read].start)
        read = NO_LEVEL;
    if (wrote == NO_LEVEL && read == NO_LEVEL)
        return false;
    return accomp_check_race(cell, site, wrote != NO_LEVEL ? wrote : read, true, wrote != NO_LEVEL,
                             read != NO_LEVEL);
}

HOT bool device_write(accomp_cell *cell, uintptr_t address, accomp_site *site)
{
    if (!is_on_device(cell))
        return accomp_check_absent(address, site, true);
    bool found = false, atomic = is_atomic(site);
    uint32_t now = accomp_run.clock, horizon = accomp_run.horizon;
    if ((cell->written >= horizon && cell->written != now) ||
        (cell->read >= horizon && (cell->read != now || accomp_run.displaces)))
        found = write_conflict(cell, address, site, atomic);
    if (accomp_run.every_gang && cell->state & MAPPED && !found)
        found = accomp_check_gangs_meet(cell, site, true, is_exempt(site));
    if (cell->state & MAPPED && follows_plain(cell->written, cell->state & ATOMIC_WRITE, site))
        return found;
    unsigned state = cell->state & ~(HOST_STATUS | DEVICE_STATUS | SENT | ATOMIC_WRITE);
    cell->state = state | BY_DEVICE | (state & MAPPED ? STALE : 0) | (atomic ? ATOMIC_WRITE : 0);
    cell->written = now;
    cell->writer = site_id(site);
    return found;
}

static bool meets_transfer(accomp_cell *cell, uintptr_t address, accomp_site *site, bool writes)
{
    if (is_reported(site, ASYNC_PENDING))
        return false;
    accomp_site *transfer = accomp_check_in_flight(cell, address, writes, ACCOMP_AT_ONCE);
    return transfer && accomp_check_pending(site, transfer, writes);
}

/* Memory that only the device has is never valid on the host. */
HOT bool may_be_device_address(const accomp_cell *cell, const accomp_site *site)
{
    return cell->state & MAPPED &&
           (cell->state & HOST_STATUS || site->flags & ACCOMP_SITE_DEVICE_ADDRESS);
}

HOT bool uses_device_pointer(uintptr_t address, accomp_site *site)
{
    uintptr_t kept = accomp_check_device_address_in_use;
    if (ACCOMP_USUALLY(!kept))
        return false;
    accomp_check_device_address_in_use = 0;
    return kept == address &&
           accomp_check_device_address_used(accomp_check_cell(address), address, site, true);
}

HOT bool host_read(accomp_cell *cell, uintptr_t address, accomp_site *site)
{
    if (cell->state & IN_FLIGHT && meets_transfer(cell, address, site, false))
        return true;
    if (may_be_device_address(cell, site) &&
        accomp_check_device_address_used(cell, address, site, false))
        return true;
    return cell->state & HOST_STATUS && accomp_check_bad_value(cell, site, false);
}

HOT void note_host_write(accomp_cell *cell, uintptr_t address, accomp_site *site)
{
    cell->state &= ~(SENT | BY_DEVICE);
    if (cell->state & MAPPED && device_status(cell) == VALID)
        note_invalid(address);
    set_status(cell, VALID, !(cell->state & MAPPED) ? VALID
                            : device_status(cell) == UNSET ? UNSET
                                                           : STALE);
    cell->writer = site_id(site);
}

HOT bool host_write(accomp_cell *cell, uintptr_t address, accomp_site *site)
{
    if (!cell->state || cell->state & LOCAL)
        return false;
    if (may_be_device_address(cell, site) &&
        accomp_check_device_address_used(cell, address, site, false))
        return true;
    bool found = cell->state & IN_FLIGHT && meets_transfer(cell, address, site, true);
    note_host_write(cell, address, site);
    return found;
}

HOT bool runs_on_device(const accomp_site *site)
{
    return accomp_check_side && !(site->flags & ACCOMP_SITE_ON_HOST);
}

/* Whether part of a record is set. The rest may be padding, or members that nothing will use. */
static bool is_partly_set(uintptr_t address, size_t bytes, bool on_device)
{
    EACH_CELL(each, address, bytes, false)
        if ((on_device ? device_status(each.cell) : host_status(each.cell)) != UNSET)
            return true;
    return false;
}

__attribute__((noinline)) static int read_range(uintptr_t address, size_t bytes, accomp_site *site)
{
    bool on_device = runs_on_device(site);
    bool found = accomp_check_strand && accomp_check_read_in_team(address, bytes, site);
    bool lenient = site->flags & ACCOMP_SITE_RECORD && is_partly_set(address, bytes, on_device);
    EACH_CELL(each, address, bytes, on_device) {
        if (lenient && (on_device ? device_status(each.cell) : host_status(each.cell)) == UNSET)
            continue;
        found |= on_device ? device_read(each.cell, each.at, site)
                           : host_read(each.cell, each.at, site);
    }
    return found;
}

__attribute__((noinline)) static int write_range(uintptr_t address, size_t bytes, accomp_site *site)
{
    bool found = accomp_check_strand && accomp_check_write_in_team(address, bytes, site);
    EACH_CELL(each, address, bytes, accomp_check_side)
        found |= accomp_check_side ? device_write(each.cell, each.at, site)
                                   : host_write(each.cell, each.at, site);
    return found;
}

void accomp_check_note_host_write(uintptr_t address, size_t bytes, accomp_site *site)
{
    EACH_CELL(each, address, bytes, false)
        if (each.cell->state && !(each.cell->state & LOCAL))
            note_host_write(each.cell, each.at, site);
}

/* The host's copy is judged against that of each device. */
static int use_on_host(uintptr_t address, size_t bytes, accomp_site *site, bool writes)
{
    accomp_strand *strand = accomp_check_strand;
    int found = strand && (writes ? accomp_check_write_in_team
                                  : accomp_check_read_in_team)(address, bytes, site);
    accomp_check_strand = NULL;
    EACH_DEVICE
        found |= (writes ? write_range : read_range)(address, bytes, site);
    accomp_check_strand = strand;
    return found;
}

/* A conflict between two queues is a finding of its own. */
HOT bool meets_other_region(uintptr_t address, size_t bytes, accomp_site *site, bool writes)
{
    if (!accomp_check_side || !accomp_run.launcher || !runs_on_device(site) ||
        is_reported(site, QUEUE_CONFLICT))
        return false;
    const accomp_cell *cell = accomp_check_cell(address);
    if (!cell || !(cell->state & MAPPED))
        return false;
    return accomp_check_among_regions(address, bytes, site, writes);
}

/* Whether it is host memory that has never been on a device. */
HOT bool lacks_shadow(uintptr_t address, size_t bytes)
{
    return !accomp_check_side && bytes <= PAGE_BYTES - address % PAGE_BYTES &&
           !accomp_check_page(address);
}

/* Whether one cell covers the page, and lets the host read it. Then it need not be split. */
HOT bool is_in_plain_page(uintptr_t address, size_t bytes, const accomp_site *site)
{
    const accomp_page *page = page_at(address);
    return page && page->shift == ACCOMP_PAGE_BITS && bytes <= PAGE_BYTES - address % PAGE_BYTES &&
           !(page->cells->state & (HOST_STATUS | IN_FLIGHT)) &&
           !may_be_device_address(page->cells, site);
}

__attribute__((noinline)) static int read_shadow(uintptr_t address, size_t bytes, accomp_site *site)
{
    if (uses_device_pointer(address, site))
        return true;
    if (accomp_check_device_total > 1 && !runs_on_device(site))
        return use_on_host(address, bytes, site, false);
    if (!accomp_check_side && is_in_plain_page(address, bytes, site))
        return accomp_check_strand && accomp_check_read_in_team(address, bytes, site);
    size_t count;
    accomp_cell *cell = fitting_cells(address, bytes, &count);
    if (!cell || accomp_check_strand || site->flags & ACCOMP_SITE_RECORD)
        return read_range(address, bytes, site);
    bool found = false, on_device = runs_on_device(site);
    for (size_t step = 1u << page_at(address)->shift; count; count--, cell++, address += step)
        found |= on_device ? device_read(cell, address, site) : host_read(cell, address, site);
    return found;
}

__attribute__((noinline)) static int write_shadow(uintptr_t address, size_t bytes,
                                                  accomp_site *site)
{
    if (uses_device_pointer(address, site))
        return true;
    if (accomp_check_device_total > 1 && !accomp_check_side)
        return use_on_host(address, bytes, site, true);
    if (site->flags & ACCOMP_SITE_COPY_TARGET && accomp_run.detours) {
        int found = write_range(address, bytes, site);
        accomp_check_pass_on_unset(address, bytes);
        return found;
    }
    size_t count;
    accomp_cell *cell = fitting_cells(address, bytes, &count);
    if (!cell || accomp_check_strand)
        return write_range(address, bytes, site);
    bool found = false, on_device = accomp_check_side;
    for (size_t step = 1u << page_at(address)->shift; count; count--, cell++, address += step)
        found |= on_device ? device_write(cell, address, site) : host_write(cell, address, site);
    return found;
}

__attribute__((noinline)) static int read_anywhere(uintptr_t address, size_t bytes,
                                                   accomp_site *site)
{
    if (accomp_check_strand && lacks_shadow(address, bytes))
        return accomp_check_read_in_team(address, bytes, site);
    return read_shadow(address, bytes, site) || meets_other_region(address, bytes, site, false);
}

__attribute__((noinline)) static int write_anywhere(uintptr_t address, size_t bytes,
                                                    accomp_site *site)
{
    if (accomp_check_strand && lacks_shadow(address, bytes))
        return accomp_check_write_in_team(address, bytes, site);
    return write_shadow(address, bytes, site) || meets_other_region(address, bytes, site, true);
}

int accomp_check_read(uintptr_t address, size_t bytes, accomp_site *site)
{
    return glance(address, bytes, site, false) ? 0 : read_anywhere(address, bytes, site);
}

int accomp_check_write(uintptr_t address, size_t bytes, accomp_site *site)
{
    return glance(address, bytes, site, true) ? 0 : write_anywhere(address, bytes, site);
}
