/* Data clauses and their reference counts, for OpenACC and OpenMP.
 *
 * A directive's clauses act as one: each of them transfers data that any of them maps or unmaps.
 * OpenMP has a single reference count, for which the dynamic one serves.
 */
#include <stdlib.h>

#include "accomp_check_glance.h"

/* What a clause has left for the end of its directive. With no mapping, a pointer to detach. */
typedef struct {
    accomp_mapping *mapping;
    accomp_site *site;
    int action;
    uintptr_t start;
    size_t bytes;
} clause;

struct accomp_directive {
    accomp_site *site;
    int device, queue;
    int device_before; /* the one that the thread used before its region */
    bool launched;
    accomp_strand *strand; /* the host's, which rests while the region runs */
    clause *clauses;
    size_t count, room;
    size_t array_bytes;
};

accomp_directive *accomp_check_open(accomp_site *site, int device, int queue)
{
    if (accomp_check_side || (device = accomp_check_resolve(device)) == ACCOMP_NO_DEVICE)
        return NULL;
    accomp_directive *directive = accomp_check_resize(NULL, sizeof *directive);
    *directive = (accomp_directive){.site = site, .device = device, .queue = queue};
    return directive;
}

static void defer(accomp_directive *directive, clause later)
{
    if (directive->count == directive->room) {
        directive->room = 2 * directive->room + 4;
        directive->clauses =
            accomp_check_resize(directive->clauses, directive->room * sizeof later);
    }
    directive->clauses[directive->count++] = later;
    if (later.mapping)
        later.mapping->holders++;
}

static void count_if_idle(accomp_site *site, int action, size_t bytes, bool changed)
{
    if (changed || site->flags & (ACCOMP_SITE_SCALAR | ACCOMP_SITE_RECORD))
        return;
    accomp_record *record = accomp_check_record(site_id(site));
    record->idle_transfers[!(action & ACCOMP_TO)]++;
    record->idle_bytes[!(action & ACCOMP_TO)] += bytes;
}

static void transfer(const accomp_directive *directive, clause given, int direction)
{
    bool changed = false;
    accomp_check_begin(given.site, directive->queue, direction, given.start, given.bytes);
    accomp_check_transfer(given.site, direction, given.start, given.bytes, directive->queue,
                          &changed);
    count_if_idle(given.site, direction, given.bytes, changed);
}

static bool covers(const accomp_mapping *mapping, uintptr_t start, size_t bytes)
{
    return mapping->start <= start && start + bytes <= mapping->start + mapping->bytes;
}

static void report_missing(accomp_site *site, const accomp_mapping *part)
{
    accomp_finding finding = {.kind = NOT_PRESENT,
                              .site = site,
                              .message = "'@' is not present on the device",
                              .fix = "map it first, with {'enter data copyin($)' or a 'data' region"
                                     "|'target enter data map(to: $)' or a 'target data' region}"};
    if (part) {
        finding.kind = PARTLY_PRESENT;
        finding.message = "'@' is only partly present on the device";
        finding.notes[0] = (accomp_note){part->site, "the part is mapped here, by ^"};
        finding.fix = "map all of '$' there, or name only the mapped part here";
    }
    accomp_check_report(finding);
}

static void enter(accomp_directive *directive, clause given)
{
    accomp_mapping *mapping = given.mapping;
    if (!mapping) {
        mapping = given.mapping = accomp_check_insert(given.site, given.start, given.bytes);
        mapping->creator = directive;
        mapping->declared = given.action & ACCOMP_DECLARED;
        if (given.action & ACCOMP_ZEROED)
            EACH_CELL(each, given.start, given.bytes, false)
                set_status(each.cell, host_status(each.cell), VALID);
    }
    if (given.action & ACCOMP_TO && (mapping->creator == directive || given.action & ACCOMP_ALWAYS))
        transfer(directive, given, ACCOMP_TO);
    if (given.action & ACCOMP_ENTER || given.site->flags & ACCOMP_SITE_OPENMP)
        mapping->dynamic += !(given.action & ACCOMP_UNCOUNTED);
    else if (!(given.action & ACCOMP_DECLARED))
        mapping->structured += !(given.action & ACCOMP_UNCOUNTED);
    defer(directive, given);
}

/* A record that the compiler maps, some of whose members the program has mapped. */
static void enter_around(accomp_directive *directive, clause given)
{
    if (!given.bytes)
        return;
    const accomp_mapping *part = accomp_check_find(given.start, given.bytes);
    if (!part) {
        given.mapping = NULL;
        enter(directive, given);
        return;
    }
    uintptr_t end = given.start + given.bytes, after = part->start + part->bytes;
    given.bytes = part->start > given.start ? part->start - given.start : 0;
    enter_around(directive, given);
    given.start = after;
    given.bytes = after < end ? end - after : 0;
    enter_around(directive, given);
}

/* Items of one directive that overlap share a mapping. It stops growing at any other mapping. */
static void widen(accomp_directive *directive, accomp_mapping *mapping, const clause *given)
{
    while (!covers(mapping, given->start, given->bytes)) {
        bool before = given->start < mapping->start;
        uintptr_t start = before ? given->start : mapping->start + mapping->bytes;
        uintptr_t end = before ? mapping->start : given->start + given->bytes;
        accomp_mapping *next = NULL;
        /* Narrow the range until it is free, or until its nearest byte is found to be mapped. */
        while (start < end && (next = accomp_check_find(start, end - start)))
            *(before ? &start : &end) = before ? next->start + next->bytes : next->start;
        if (start < end)
            next = accomp_check_insert(given->site, start, end - start);
        else if (next->creator != directive)
            return;
        for (size_t i = 0; i < directive->count; i++)
            if (directive->clauses[i].mapping == next)
                directive->clauses[i].mapping = mapping;
        accomp_check_absorb(mapping, next);
    }
}

static void map(accomp_directive *directive, clause given)
{
    accomp_mapping *mapping = given.mapping = accomp_check_find(given.start, given.bytes);
    int action = given.action;
    if (mapping && mapping->creator == directive && !(given.site->flags & ACCOMP_SITE_RECORD) &&
        !(action & (ACCOMP_REQUIRED | ACCOMP_EXISTING)))
        widen(directive, mapping, &given);
    if (mapping && !covers(mapping, given.start, given.bytes)) {
        bool implicit = given.site->flags & ACCOMP_SITE_IMPLICIT;
        if (implicit && given.site->flags & ACCOMP_SITE_RECORD)
            enter_around(directive, given);
        else if ((!implicit || action & ACCOMP_REQUIRED) &&
                 !(action & (ACCOMP_DECLARED | ACCOMP_EXISTING)))
            report_missing(given.site, mapping);
        return;
    }
    if (!mapping && action & ACCOMP_REQUIRED) {
        report_missing(given.site, NULL);
        /* As if it were copied, so that its uses are not reported too. */
        given.action |= ACCOMP_TO | ACCOMP_FROM;
    }
    if (!mapping && action & (ACCOMP_EXISTING | ACCOMP_EXIT | ACCOMP_UPDATE | ACCOMP_EXPOSED))
        return;
    if (action & ACCOMP_EXPOSED) {
        expose(mapping);
        mapping->lent++;
        accomp_run.operations++;
        defer(directive, given);
    } else if (action & ACCOMP_UPDATE) {
        if (accomp_check_strand && action & ACCOMP_TO &&
            accomp_check_read_in_team(given.start, given.bytes, given.site))
            accomp_check_describe(NULL);
        transfer(directive, given, action & (ACCOMP_TO | ACCOMP_FROM));
    } else if (action & ACCOMP_EXIT) {
        defer(directive, given);
    } else {
        enter(directive, given);
    }
}

void accomp_check_array_size(accomp_directive *directive, size_t bytes)
{
    if (directive)
        directive->array_bytes = bytes;
}

void accomp_check_map(accomp_directive *directive, accomp_site *site, int action,
                      const volatile void *data, size_t bytes, const volatile void *array)
{
    size_t array_bytes = directive ? directive->array_bytes : 0;
    accomp_check_array_size(directive, 0);
    if (!directive || !data || (ptrdiff_t)bytes <= 0)
        return;
    if (!(site->flags & ACCOMP_SITE_IMPLICIT))
        bytes = accomp_check_fit(site, (uintptr_t)data, bytes, (uintptr_t)array, array_bytes);
    accomp_check_lock();
    if ((uintptr_t)array < (uintptr_t)data && !(action & ACCOMP_UPDATE))
        accomp_check_note_section(site, (uintptr_t)array, (uintptr_t)data + bytes);
    EACH_DEVICE
        if (accomp_check_device == directive->device || action & ACCOMP_DECLARED)
            map(directive, (clause){NULL, site, action, (uintptr_t)data, bytes});
    accomp_check_unlock();
}

typedef struct {
    accomp_directive *directive;
    clause given;
    const accomp_mapping *last;
    bool changed;
} section_walk;

static void update_run(void *context, char *run, size_t bytes)
{
    section_walk *walk = context;
    accomp_check_transfer(walk->given.site, walk->given.action & (ACCOMP_TO | ACCOMP_FROM),
                          (uintptr_t)run, bytes, walk->directive->queue, &walk->changed);
}

/* Each run is mapped by itself, so the gaps between them are not present. */
static void map_run(void *context, char *run, size_t bytes)
{
    section_walk *walk = context;
    clause part = {NULL, walk->given.site, walk->given.action, (uintptr_t)run, bytes};
    if (walk->last && covers(walk->last, part.start, bytes))
        part.action |= ACCOMP_UNCOUNTED;
    map(walk->directive, part);
    walk->last = accomp_check_find(part.start, bytes);
}

void accomp_check_map_section(accomp_directive *directive, accomp_site *site, int action,
                              const volatile void *array, ptrdiff_t count, const ptrdiff_t *shape)
{
    accomp_section section;
    accomp_section_shaped(&section, array, shape);
    if (!directive || count <= 0 || !section.bytes)
        return;
    uintptr_t start = (uintptr_t)section.start;
    size_t reach = (size_t)(section.end - section.start);
    section_walk walk = {directive, {NULL, site, action, start, reach}, NULL, false};
    USE_DEVICE(directive->device);
    accomp_check_lock();
    const accomp_mapping *mapping = accomp_check_find(start, reach);
    if (action & ACCOMP_UPDATE && mapping && covers(mapping, start, reach)) {
        accomp_check_begin(site, directive->queue, action & (ACCOMP_TO | ACCOMP_FROM), start,
                           reach);
        accomp_section_visit(&section, section.start, section.end, update_run, &walk);
        count_if_idle(site, action, section.bytes, walk.changed);
    } else {
        if (!(action & ACCOMP_UPDATE) && (uintptr_t)array <= start)
            accomp_check_note_section(site, (uintptr_t)array, start + reach);
        accomp_section_visit(&section, section.start, section.end, map_run, &walk);
    }
    accomp_check_unlock();
}

void accomp_check_map_rows(accomp_directive *directive, accomp_site *site, int action,
                           const void *rows, size_t count, size_t offset, size_t bytes)
{
    const char *const *pointers = rows;
    if (!directive || !rows)
        return;
    if (!(action & ACCOMP_UPDATE))
        accomp_check_map(directive, site, action & ~(ACCOMP_TO | ACCOMP_FROM), rows,
                         count * sizeof *pointers, rows);
    for (size_t i = 0; i < count; i++) {
        if (pointers[i])
            accomp_check_map(directive, site, action, pointers[i] + offset, bytes, pointers[i]);
        if (!(action & ACCOMP_UPDATE))
            accomp_check_attach(directive, action & ~ACCOMP_EXISTING, &pointers[i],
                                sizeof *pointers);
    }
}

static void count_attachment(uintptr_t slot, size_t bytes, int action)
{
    EACH_CELL(each, slot, bytes, false) {
        accomp_cell *cell = each.cell;
        unsigned count = cell->state & ATTACHMENTS;
        if (!(cell->state & MAPPED))
            continue;
        if (!(action & ACCOMP_EXIT)) {
            count = device_status(cell) == VALID ? count : 0;
            count += count == ATTACHMENTS ? 0 : ATTACHMENT;
            set_status(cell, VALID, VALID);
        } else if (action & ACCOMP_FINAL) {
            count = 0;
        } else if (count && count != ATTACHMENTS) {
            count -= ATTACHMENT;
        }
        cell->state = (cell->state & ~ATTACHMENTS) | count;
    }
}

void accomp_check_attach(accomp_directive *directive, int action, const volatile void *slot,
                         size_t bytes)
{
    if (!directive || !slot)
        return;
    USE_DEVICE(directive->device);
    accomp_check_lock();
    if (!(action & ACCOMP_EXISTING) ||
        (accomp_check_find((uintptr_t)slot, 1) && accomp_check_find(*(const uintptr_t *)slot, 1)))
        count_attachment((uintptr_t)slot, bytes, action);
    if (!(action & (ACCOMP_ENTER | ACCOMP_EXIT)))
        defer(directive, (clause){NULL, NULL, ACCOMP_EXIT, (uintptr_t)slot, bytes});
    accomp_check_unlock();
}

void accomp_check_device_pointer(accomp_directive *directive, accomp_site *site,
                                 const volatile void *data)
{
    if (!directive || !data)
        return;
    USE_DEVICE(directive->device);
    accomp_check_lock();
    const accomp_mapping *mapping = accomp_check_find((uintptr_t)data, 1);
    if (mapping && !mapping->exposed && !mapping->declared)
        accomp_check_report((accomp_finding){
            .kind = DEVICE_ADDRESS,
            .site = site,
            .message = "'@' holds a host address, which the device is told to use as it is",
            .notes = {{mapping->site, "the data is mapped here, by ^"}},
            .fix = "name '$' in {'present'|'map'}, or get its device address from "
                   "{'host_data'|'use_device_ptr'}"});
    accomp_check_unlock();
}

void accomp_check_launch(accomp_directive *directive)
{
    if (!directive)
        return;
    accomp_check_lock();
    directive->device_before = switch_device(directive->device);
    accomp_check_begin(directive->site, directive->queue, 0, 0, 0);
    reset_run(directive->site);
    directive->strand = accomp_check_strand;
    accomp_run.launcher = accomp_check_strand;
    accomp_run.queue_key = accomp_check_key_of_queue(directive->queue);
    accomp_check_strand = NULL;
    close_glance();
    accomp_check_side = ACCOMP_ON_DEVICE;
    accomp_check_detour(accomp_run.launcher != NULL);
    directive->launched = true;
}

static void drop_reference(const clause *given)
{
    accomp_mapping *mapping = given->mapping;
    mapping->lent -= !!(given->action & ACCOMP_EXPOSED);
    if (given->action & (ACCOMP_ENTER | ACCOMP_DECLARED | ACCOMP_UNCOUNTED | ACCOMP_EXPOSED))
        return;
    bool dynamic = given->action & ACCOMP_EXIT || given->site->flags & ACCOMP_SITE_OPENMP;
    long *count = dynamic ? &mapping->dynamic : &mapping->structured;
    *count = given->action & ACCOMP_FINAL || !*count ? 0 : *count - 1;
}

static bool is_leaving(const accomp_mapping *mapping)
{
    return mapping->present && !mapping->declared && !mapping->structured && !mapping->dynamic;
}

void accomp_check_close(accomp_directive *directive)
{
    if (!directive)
        return;
    if (directive->launched) {
        accomp_check_detour(-(accomp_run.launcher != NULL));
        accomp_check_side = ACCOMP_ON_HOST;
        accomp_check_strand = directive->strand;
        accomp_run.launcher = NULL;
        accomp_check_device = directive->device_before;
    } else {
        accomp_check_lock();
    }
    USE_DEVICE(directive->device);
    clause *first = directive->clauses, *end = first + directive->count;
    for (clause *each = first; each < end; each++)
        if (each->mapping)
            drop_reference(each);
    for (clause *each = first; each < end; each++)
        if (each->mapping && each->action & ACCOMP_FROM && !(each->action & ACCOMP_ENTER) &&
            (is_leaving(each->mapping) || (each->mapping->present && each->action & ACCOMP_ALWAYS)))
            transfer(directive, *each, ACCOMP_FROM);
    for (clause *each = first; each < end; each++) {
        accomp_mapping *mapping = each->mapping;
        if (!mapping) {
            count_attachment(each->start, each->bytes, each->action);
            continue;
        }
        mapping->creator = NULL;
        if (is_leaving(mapping)) {
            mapping->site = each->site;
            accomp_check_remove(mapping, directive->queue);
        }
        if (!--mapping->holders && !mapping->present)
            free(mapping);
    }
    accomp_check_unlock();
    free(directive->clauses);
    free(directive);
}
