/* What becomes of the shadow when memory is made, freed, or written by code that we cannot see. */
#include <malloc.h>

#include "accomp_check_glance.h"

enum { REMEMBERED = 8, MAX_SECTIONED = 1024, QUIET_CELLS = 64 };

/* The ranges that foreign code was last given, so that a call for each element stays linear. */
static struct {
    uintptr_t start, end;
    unsigned long operations;
    int device;
} forgotten[REMEMBERED];
static unsigned forgotten_count;

static uint16_t sectioned[MAX_SECTIONED];
static unsigned sectioned_count;

/* A mapping that outlives its memory would be taken for that of whatever comes there next. */
static void drop_mappings(uintptr_t start, size_t bytes)
{
    accomp_check_lock();
    for (accomp_mapping *mapping; (mapping = accomp_check_find(start, bytes));) {
        if (!mapping->declared && !mapping->holders)
            accomp_check_record(site_id(mapping->site))->leaked_bytes += mapping->bytes;
        accomp_check_remove(mapping, ACCOMP_ALL_QUEUES);
    }
    accomp_check_unlock();
}

static void clear(uintptr_t start, size_t bytes)
{
    EACH_DEVICE
        EACH_CELL(each, start, bytes, false) {
            if (each.cell->state & MAPPED)
                drop_mappings(start, bytes);
            *each.cell = (accomp_cell){0};
        }
}

void accomp_check_born(const volatile void *data, size_t bytes, int sharing)
{
    uintptr_t start = (uintptr_t)data;
    if (!data || renew_at_a_glance(start, bytes))
        return;
    if (accomp_check_strand)
        accomp_check_renew(start, bytes);
    if (!accomp_check_side) {
        clear(start, bytes);
        return;
    }
    const accomp_cell fresh = accomp_check_fresh_cell(sharing);
    if (sharing & ACCOMP_FOR_THIS_LOOP && accomp_run.depth) {
        const accomp_cell *first = accomp_check_cell(start);
        if (first && first->state & LOCAL &&
            first->written >= accomp_run.levels[accomp_run.depth - 1].start)
            return;
    }
    size_t count = 1;
    accomp_cell *cell = fitting_cells(start, bytes, &count);
    for (; cell && count && !(cell->state & MAPPED); count--)
        *cell++ = fresh;
    if (!count)
        return;
    EACH_CELL(each, start, bytes, true) {
        if (each.cell->state & MAPPED)
            drop_mappings(start, bytes);
        *each.cell = fresh;
    }
}

void accomp_check_born_in_heap(const volatile void *block)
{
    accomp_check_born(block, malloc_usable_size((void *)block), ACCOMP_PER_WORKER);
}

void accomp_check_static(const volatile void *data, size_t bytes)
{
    const accomp_cell *first = accomp_check_cell((uintptr_t)data);
    if (!accomp_check_side || (first && is_on_device(first)))
        return;
    EACH_CELL(each, (uintptr_t)data, bytes, true)
        *each.cell = (accomp_cell){.written = accomp_run.start, .state = LOCAL};
}

int accomp_check_freeing(uintptr_t block, uintptr_t unused, accomp_site *site)
{
    (void)unused;
    accomp_site *message = accomp_check_message_in(block, malloc_usable_size((void *)block));
    return (message && accomp_check_pending(site, message, true)) ||
           (accomp_check_strand && accomp_check_freeing_in_team(block, site));
}

void accomp_check_freed(const volatile void *block)
{
    size_t bytes = malloc_usable_size((void *)block);
    if (accomp_check_strand)
        accomp_check_renew((uintptr_t)block, bytes);
    accomp_check_forget_blocks((uintptr_t)block, bytes);
    accomp_check_forget_requests((uintptr_t)block, bytes);
    clear((uintptr_t)block, bytes);
}

void accomp_check_note_section(accomp_site *site, uintptr_t array, uintptr_t end)
{
    accomp_record *record = accomp_check_record(site_id(site));
    if (!record->array && sectioned_count < MAX_SECTIONED)
        sectioned[sectioned_count++] = site->id;
    record->end = record->array == array && record->end > end ? record->end : end;
    record->array = array;
}

static uintptr_t next_cell_address(uintptr_t at)
{
    return (at | ((1u << page_at(at)->shift) - 1)) + 1;
}

uintptr_t accomp_check_end_of_data(uintptr_t start)
{
    uintptr_t end = start;
    for (unsigned i = 0; i < sectioned_count; i++) {
        const accomp_record *record = accomp_check_record(sectioned[i]);
        if (record->array <= start && record->end > end)
            end = record->end;
    }
    const accomp_mapping *mapping = accomp_check_find(start, 1);
    return mapping && mapping->start + mapping->bytes > end ? mapping->start + mapping->bytes : end;
}

/* The same, with data that is no longer mapped. */
static uintptr_t end_of_shadow(uintptr_t start)
{
    uintptr_t end = accomp_check_end_of_data(start);
    const accomp_cell *first = accomp_check_cell(start), *cell;
    if (!first || first->state & (LOCAL | MAPPED) || !first->clause)
        return end;
    uintptr_t at = start;
    while ((cell = accomp_check_cell(at)) && cell->clause && !(cell->state & (LOCAL | MAPPED)))
        at = next_cell_address(at);
    return at > end ? at : end;
}

static void forget(uintptr_t start)
{
    for (unsigned i = 0; i < REMEMBERED; i++)
        if (forgotten[i].operations == accomp_run.operations && forgotten[i].start <= start &&
            start < forgotten[i].end && forgotten[i].device == accomp_check_device)
            return;
    uintptr_t end = end_of_shadow(start);
    if (end == start)
        return;
    const accomp_mapping *mapping = accomp_check_find(start, end - start);
    bool device_too = accomp_check_side || (mapping && mapping->exposed);
    EACH_CELL(each, start, end - start, false) {
        each.cell->state &= ~SENT;
        unsigned device = device_status(each.cell);
        set_status(each.cell, VALID, device_too ? VALID : device);
    }
    unsigned slot = forgotten_count++ % REMEMBERED;
    forgotten[slot].start = start;
    forgotten[slot].end = end;
    forgotten[slot].device = accomp_check_device;
    forgotten[slot].operations = accomp_run.operations;
}

/* The variable's end is not known, so this goes on until a long stretch is set already. */
static void set_locals(uintptr_t at)
{
    accomp_cell *cell;
    for (int quiet = 0;
         quiet < QUIET_CELLS && (cell = accomp_check_cell(at)) && cell->state & LOCAL;
         at = next_cell_address(at)) {
        quiet = device_status(cell) == VALID ? quiet + 1 : 0;
        set_status(cell, VALID, VALID);
    }
}

void accomp_check_foreign(const volatile void *data)
{
    accomp_check_unseen_use();
    const accomp_cell *cell = accomp_check_cell((uintptr_t)data);
    if (!accomp_check_page((uintptr_t)data) && !sectioned_count)
        return;
    if (cell && cell->state & LOCAL && accomp_check_side) {
        set_locals((uintptr_t)data);
        return;
    }
    accomp_check_lock();
    if (accomp_check_side)
        forget((uintptr_t)data);
    else
        EACH_DEVICE
            forget((uintptr_t)data);
    accomp_check_unlock();
}
