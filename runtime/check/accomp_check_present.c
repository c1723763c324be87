/* The checker's present table, and what mapping, transferring and unmapping do to the shadow. */
#define _XOPEN_SOURCE 700
#include <search.h>
#include <stdlib.h>

#include "accomp_check_state.h"

static struct {
    void *tree;
    accomp_mapping *newest;
} tables[ACCOMP_MAX_DEVICES];

#define tree (tables[accomp_check_device].tree)
#define newest (tables[accomp_check_device].newest)

/* Ranges that overlap compare as equal. */
static int compare_mappings(const void *left, const void *right)
{
    const accomp_mapping *a = left, *b = right;
    return a->start + a->bytes <= b->start ? -1 : b->start + b->bytes <= a->start;
}

accomp_mapping *accomp_check_find(uintptr_t start, size_t bytes)
{
    accomp_mapping key = {.start = start, .bytes = bytes};
    accomp_mapping **found = tfind(&key, &tree, compare_mappings);
    return found ? *found : NULL;
}

accomp_mapping *accomp_check_mappings(void)
{
    return newest;
}

static void note_range_invalid(uintptr_t start, size_t bytes)
{
    for (uintptr_t at = start; at < start + bytes; at = end_in_page(at, start + bytes))
        note_invalid(at);
}

static void mark_mapped(accomp_site *site, uintptr_t start, size_t bytes)
{
    unsigned state = MAPPED | UNSET << DEVICE_SHIFT;
    state |= site->flags & ACCOMP_SITE_SCALAR ? SCALAR : 0;
    uint16_t id = site_id(site);
    EACH_CELL(each, start, bytes, true) {
        accomp_cell *cell = each.cell;
        cell->state = (cell->state & (HOST_STATUS | SENT | IN_FLIGHT)) | state;
        cell->written = cell->read = 0;
        if (host_status(cell) == VALID) {
            cell->clause = id;
            cell->writer = 0;
        }
    }
    note_range_invalid(start, bytes);
}

accomp_mapping *accomp_check_insert(accomp_site *site, uintptr_t start, size_t bytes)
{
    accomp_mapping *mapping = accomp_check_resize(NULL, sizeof *mapping);
    *mapping = (accomp_mapping){
        .start = start, .bytes = bytes, .present = true, .site = site, .next = newest};
    tsearch(mapping, &tree, compare_mappings);
    if (newest)
        newest->previous = mapping;
    mark_mapped(site, start, bytes);
    return newest = mapping;
}

static void unlink_mapping(accomp_mapping *mapping)
{
    tdelete(mapping, &tree, compare_mappings);
    *(mapping->previous ? &mapping->previous->next : &newest) = mapping->next;
    if (mapping->next)
        mapping->next->previous = mapping->previous;
}

void accomp_check_absorb(accomp_mapping *mapping, accomp_mapping *neighbour)
{
    unlink_mapping(neighbour);
    mapping->start = neighbour->start < mapping->start ? neighbour->start : mapping->start;
    mapping->bytes += neighbour->bytes;
    mapping->structured += neighbour->structured;
    mapping->dynamic += neighbour->dynamic;
    mapping->holders += neighbour->holders;
    free(neighbour);
}

static inline accomp_site *unordered(uint32_t time)
{
    return time >= accomp_run.horizon ? accomp_check_unordered(time) : NULL;
}

static inline accomp_site *unordered_reader(const accomp_cell *cell, uintptr_t address)
{
    return cell->read >= accomp_run.horizon ? accomp_check_unordered_reader(cell, address, false)
                                            : NULL;
}

static void report_conflict(accomp_site *site, accomp_site *other)
{
    if (other && accomp_check_queue_conflict(site, other))
        accomp_check_describe(NULL);
}

/* With ACCOMP_ALL_QUEUES, the data is taken to be out of use. */
void accomp_check_remove(accomp_mapping *mapping, int queue)
{
    accomp_site *user = NULL;
    if (queue != ACCOMP_ALL_QUEUES)
        accomp_check_begin(mapping->site, queue, 0, 0, 0);
    EACH_CELL(each, mapping->start, mapping->bytes, false) {
        accomp_cell *cell = each.cell;
        if (!user && queue != ACCOMP_ALL_QUEUES && !(user = unordered(cell->written)))
            user = unordered_reader(cell, each.at);
        unsigned host = host_status(cell);
        cell->state = (cell->state & (SENT | IN_FLIGHT | BY_DEVICE)) | host;
    }
    note_range_invalid(mapping->start, mapping->bytes);
    report_conflict(mapping->site, user);
    unlink_mapping(mapping);
    mapping->present = false;
    if (!mapping->holders)
        free(mapping);
}

static void move_value(accomp_cell *cell, bool inward)
{
    unsigned source = inward ? host_status(cell) : device_status(cell);
    /* An attached pointer keeps each side's own address. */
    if (cell->state & ATTACHMENTS)
        source = VALID;
    unsigned status = source == STALE ? LOST : source;
    set_status(cell, status, status);
    cell->state |= SENT;
}

/* What a transfer means for the other devices' copies. `cell` is as it was before. */
static bool tell_other_devices(const accomp_cell *cell, uintptr_t at, size_t bytes, bool inward)
{
    int own = accomp_check_device;
    bool is_outdated = false;
    EACH_DEVICE
        EACH_CELL(each, at, accomp_check_device == own ? 0 : bytes, false) {
            accomp_cell *other = each.cell;
            is_outdated |= host_status(other) == STALE;
            if (inward || host_status(cell) != STALE || !other->state || other->state & LOCAL)
                continue;
            bool has_value = other->state & MAPPED && device_status(other) != UNSET;
            set_status(other, VALID, has_value ? STALE : device_status(other));
            other->state &= ~SENT;
            other->writer = cell->writer;
            note_invalid(each.at);
        }
    return inward && is_outdated;
}

/* It is part of the work that accomp_check_begin last started. */
void accomp_check_transfer(accomp_site *site, int direction, uintptr_t start, size_t bytes,
                           int queue, bool *changed)
{
    bool inward = direction == ACCOMP_TO;
    bool crowded = accomp_check_meets_host_use(start, bytes, !inward);
    unsigned flight = accomp_check_is_deferred(queue) ? IN_FLIGHT : 0, sent = SENT;
    accomp_site *other = NULL;
    bool races = false;
    uint16_t id = site_id(site);
    EACH_CELL(each, start, bytes, false) {
        accomp_cell *cell = each.cell;
        if (!other && !(other = unordered(cell->written)) && inward)
            other = unordered_reader(cell, each.at);
        if (!other && crowded && cell->state & IN_FLIGHT)
            other = accomp_check_in_flight(cell, each.at, !inward, queue);
        /* A transfer that changes nothing can do no harm. */
        if (accomp_check_strand && !inward && host_status(cell) == STALE)
            races |= accomp_check_write_in_team(each.at, each.step, site);
        sent &= cell->state;
        /* The clause to blame for a bad value is the one that made it so. */
        unsigned source = inward ? host_status(cell) : device_status(cell);
        if (source != LOST && !(inward && source != VALID && device_status(cell) == UNSET))
            cell->clause = id;
        bool is_outdated =
            accomp_check_device_total > 1 && tell_other_devices(cell, each.at, each.step, inward);
        move_value(cell, inward);
        if (is_outdated)
            set_status(cell, host_status(cell), LOST);
        if (cell->state & DEVICE_STATUS)
            note_invalid(each.at);
        if (!inward && cell->read >= accomp_run.horizon)
            accomp_check_displace_read(cell, each.at);
        cell->state = (cell->state & ~(inward ? ATOMIC_WRITE : ATOMIC_READ)) | flight;
        if (inward)
            cell->written = accomp_run.clock;
        else
            cell->read = accomp_run.clock;
    }
    *changed |= !sent;
    if (races)
        accomp_check_describe(NULL);
    report_conflict(site, other);
}

int accomp_check_through(uintptr_t address, uintptr_t slot, accomp_site *site)
{
    const accomp_cell *pointer = accomp_check_cell(slot);
    if (!pointer || !(pointer->state & MAPPED) || pointer->state & BY_DEVICE)
        return 0;
    bool attached = pointer->state & ATTACHMENTS;
    if ((attached && device_status(pointer) == VALID) || is_reported(site, NOT_ATTACHED))
        return 0;
    accomp_check_lock();
    const accomp_mapping *holder = accomp_check_find(slot, 1);
    const accomp_mapping *data = accomp_check_find(address, 1);
    /* A compiler that copies a record of its own accord attaches the members that are present. */
    bool wrong = holder && data && !data->exposed && !(holder->site->flags & ACCOMP_SITE_IMPLICIT);
    bool found =
        wrong &&
        accomp_check_raise((accomp_finding){
            .kind = NOT_ATTACHED,
            .site = site,
            .message = attached ? "the device reaches '@' through a pointer that the host has "
                                  "changed since it was attached"
                                : "the device reaches '@' through a pointer that was never "
                                  "attached",
            .notes = {{holder->site, "the pointer is mapped here, by ^, and holds a host address"},
                      {data->site, "the data is mapped here, by ^"}},
            .fix = "map the record before '$'{, or add 'enter data attach($)'|}"});
    accomp_check_unlock();
    return found;
}
