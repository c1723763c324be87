/* The host's memory that unfinished MPI requests use, page by page. The caller holds the lock. */
#include <stdlib.h>

#include "accomp_check_mpi.h"

struct accomp_part {
    accomp_part *next_in_page, **link;
    accomp_part *next, **request; /* the list of its request's */
    uintptr_t start, end;
    accomp_site *site;
    bool is_written;
};

typedef struct {
    uintptr_t key;
    accomp_part *parts[2]; /* those that are read, and those that are written */
} page;

static void *pages;
/* The request whose buffers are being added, which do not conflict with each other. */
static accomp_part **adding;

static page *page_of(uintptr_t address, bool creates)
{
    return accomp_check_look_up(&pages, address / PAGE_BYTES, creates ? sizeof(page) : 0);
}

bool accomp_check_has_host_buffers(void)
{
    return __atomic_load_n(&pages, __ATOMIC_RELAXED);
}

static accomp_site *user_of(const accomp_part *each, uintptr_t start, uintptr_t end)
{
    while (each && (each->request == adding || end <= each->start || each->end <= start))
        each = each->next_in_page;
    return each ? each->site : NULL;
}

accomp_site *accomp_check_message_using(uintptr_t address, bool writes, bool *any)
{
    const page *found = page_of(address, false);
    if (!found)
        return NULL;
    *any = true;
    accomp_site *writer = user_of(found->parts[true], address, address + 1);
    return writer || !writes ? writer : user_of(found->parts[false], address, address + 1);
}

accomp_site *accomp_check_message_in(uintptr_t at, size_t bytes)
{
    accomp_site *user = NULL;
    if (!accomp_check_has_host_buffers())
        return NULL;
    accomp_check_lock();
    for (uintptr_t end = at + bytes; at < end && !user; at = end_in_page(at, end)) {
        const page *found = page_at(at) ? page_of(at, false) : NULL;
        for (int i = 0; found && i < 2 && !user; i++)
            user = user_of(found->parts[i], at, end);
    }
    accomp_check_unlock();
    return user;
}

/* A device's copy is out of date only once the message has come. */
static bool claim(uintptr_t start, size_t bytes, accomp_site *site)
{
    bool found = accomp_check_strand && accomp_check_write_in_team(start, bytes, site);
    EACH_CELL(each, start, bytes, false) {
        accomp_site *other = each.cell->state & IN_FLIGHT && !found
                                 ? accomp_check_in_flight(each.cell, each.at, true, ACCOMP_AT_ONCE)
                                 : NULL;
        found |= other && accomp_check_pending(site, other, true);
        each.cell->state &= ~HOST_STATUS;
    }
    return found;
}

bool accomp_check_add_part(accomp_part **parts, uintptr_t start, size_t bytes, bool is_written,
                           accomp_site *site)
{
    adding = parts;
    bool found = is_written ? claim(start, bytes, site) : accomp_check_read(start, bytes, site);
    adding = NULL;
    for (uintptr_t at = start, end = start + bytes; at < end; at = end_in_page(at, end)) {
        accomp_part **first = &page_of(at, true)->parts[is_written];
        accomp_part *part = accomp_check_resize(NULL, sizeof *part);
        *part =
            (accomp_part){*first, first, *parts, parts, at, end_in_page(at, end), site, is_written};
        if (*first)
            (*first)->link = &part->next_in_page;
        *first = *parts = part;
    }
    EACH_CELL(each, start, bytes, true)
        each.cell->state |= IN_FLIGHT;
    return found;
}

void accomp_check_end_parts(accomp_part *part)
{
    for (accomp_part *next; part; part = next) {
        uintptr_t start = part->start, bytes = part->end - start;
        if ((*part->link = part->next_in_page))
            part->next_in_page->link = part->link;
        if (accomp_check_strand)
            accomp_check_note_end_of_transfer(start, bytes, part->site, part->is_written);
        if (part->is_written)
            EACH_DEVICE
                accomp_check_note_host_write(start, bytes, part->site);
        page *holder = page_of(start, false);
        if (!holder->parts[false] && !holder->parts[true]) {
            accomp_check_take_out(&pages, holder);
            /* Memory that has cells only for a message's sake is quicker to check without. */
            if (!accomp_check_is_being_transferred(start - start % PAGE_BYTES, PAGE_BYTES))
                accomp_check_drop_idle_page(start);
        }
        next = part->next;
        free(part);
    }
}
