/* What a thread needs to settle most of its uses at a glance, while the turn is its own.
 *
 * A glance does what accomp_check_history.c would, where no race is possible, and else gives false.
 * It keeps the layers of the thread's recent pages, and its strand's times as stamps.
 */
#ifndef ACCOMP_CHECK_GLANCE_H
#define ACCOMP_CHECK_GLANCE_H

#include "accomp_check_stamps.h"
#include "accomp_check_state.h"

enum { RECENT_PAGE_BITS = 10, KEY_SHIFT = 48 };

/* A tag is the page's address plus the key. */
typedef struct {
    uintptr_t tags[2]; /* for a read, and for a write */
    accomp_stamp *writes, *reads;
    uintptr_t mask;    /* of an address: its page, and its place within a cell */
    uintptr_t own_end; /* the page is the thread's own memory up to here */
    size_t cell_bytes;
    unsigned shift;
} accomp_recent_page;

typedef struct {
    accomp_stamp first, length;
} accomp_stamps;

typedef struct {
    uintptr_t key; /* no tag has it, once the strand has moved on */
    accomp_recent_page *pages;
    accomp_stamp floor, now;
    accomp_stamps known;
    accomp_stamps shared;        /* the earlier iterations of the thread's share */
    accomp_stamps quiet;         /* the quiet ones of those */
    accomp_stamps lanes;         /* the quiet iterations of the present loop, if that is another */
    bool lines_matter;           /* as they do in a `simd` loop */
    accomp_mark several;         /* MARK_SEVERAL, if no barrier follows the share */
    accomp_mark personal;        /* MARK_ANY_THREAD, if the thread knows its number */
} accomp_glance;

#define NO_KEY ((uintptr_t)1 << 63)
extern ACCOMP_THREAD_STATE accomp_glance accomp_check_glance;

static inline void close_glance(void)
{
    accomp_check_glance.key = NO_KEY;
}

static inline accomp_recent_page *recent_page(uintptr_t at)
{
    uintptr_t number = at >> ACCOMP_PAGE_BITS;
    size_t position = (number ^ number >> RECENT_PAGE_BITS) % (1 << RECENT_PAGE_BITS);
    return &accomp_check_glance.pages[position];
}

/* A function's accesses are ANY_THREAD only in a call that does not depend on its thread. */
HOT accomp_mark mark_as_called(const accomp_site *site)
{
    return site->mark & (accomp_check_personal_calls ? MARK_ALL & ~MARK_ANY_THREAD : MARK_ALL);
}

HOT bool is_among(accomp_stamp stamp, accomp_stamps all)
{
    return stamp - all.first < all.length;
}

HOT bool is_threads_own_at_a_glance(const accomp_recent_page *page, uintptr_t at,
                                    accomp_stamp marks)
{
    return at < page->own_end || accomp_check_glance.personal & ~marks;
}

HOT bool is_ordered_at_a_glance(accomp_stamp other)
{
    const accomp_glance *view = &accomp_check_glance;
    return other < view->floor || other - view->now < MARK_SEVERAL ||
           (is_among(other, view->known) && !(other & MARK_SEVERAL));
}

HOT bool is_harmless_at_a_glance(const accomp_recent_page *page, uintptr_t at, accomp_stamp stamp,
                                 accomp_stamp other)
{
    return is_ordered_at_a_glance(other) || (is_among(other, accomp_check_glance.shared) &&
                                             is_threads_own_at_a_glance(page, at, stamp & other));
}

HOT bool has_more_excuses(accomp_stamp kept, accomp_stamp stamp)
{
    return stamp & ~kept & (MARK_ANY_THREAD | MARK_ANY_RUNNER);
}

HOT bool has_earlier_line(accomp_stamp kept, accomp_stamp stamp)
{
    return accomp_check_lines[(uint16_t)kept] < accomp_check_lines[(uint16_t)stamp];
}

/* What a cell is to keep of an earlier read and this one, or 0 if a glance cannot tell. */
HOT accomp_stamp read_to_keep(const accomp_recent_page *page, uintptr_t at, accomp_stamp stamp,
                              accomp_stamp kept)
{
    const accomp_glance *view = &accomp_check_glance;
    if (kept < view->floor)
        return stamp;
    if (is_among(kept, view->shared)) {
        if (is_threads_own_at_a_glance(page, at, stamp | kept))
            return stamp;
        bool stands = is_among(kept, view->quiet) && !has_more_excuses(kept, stamp) &&
                      !(view->personal & ~stamp && view->lanes.first);
        return stands ? kept | view->several : 0;
    }
    if ((have_one_time(kept, stamp) || is_among(kept, view->lanes)) &&
        !has_more_excuses(kept, stamp))
        return view->lines_matter && has_earlier_line(kept, stamp) ? stamp | (kept & MARK_SEVERAL)
                                                                   : kept;
    return is_ordered_at_a_glance(kept) ? stamp : 0;
}

HOT bool glance_at_cell(const accomp_recent_page *page, uintptr_t at, size_t index,
                        accomp_stamp stamp, bool writes)
{
    accomp_stamp written = page->writes[index];
    if (written >= accomp_check_glance.floor) {
        if (!writes && have_one_time(written, stamp) && !has_more_excuses(written, stamp) &&
            !(accomp_check_glance.lines_matter && has_earlier_line(written, stamp)))
            return true;
        if (!is_harmless_at_a_glance(page, at, stamp, written))
            return false;
    }
    accomp_stamp read = page->reads[index];
    if (writes) {
        if (!is_harmless_at_a_glance(page, at, stamp, read))
            return false;
        page->writes[index] = stamp;
        return true;
    }
    accomp_stamp kept = read_to_keep(page, at, stamp, read);
    if (kept && kept != read)
        page->reads[index] = kept;
    return kept;
}

HOT const accomp_recent_page *page_at_a_glance(uintptr_t at, const accomp_site *site, bool writes)
{
    const accomp_recent_page *page = recent_page(at);
    bool is_recent = page->tags[writes] == ((at & page->mask) | accomp_check_glance.key);
    return ACCOMP_USUALLY(is_recent && site->mark & MARK_IS_PLAIN) ? page : NULL;
}

/* For an element that has one cell. */
HOT bool glance(uintptr_t at, size_t bytes, const accomp_site *site, bool writes)
{
    const accomp_recent_page *page = page_at_a_glance(at, site, writes);
    return page && ACCOMP_USUALLY(bytes == page->cell_bytes) &&
           glance_at_cell(page, at, at % PAGE_BYTES >> page->shift,
                          accomp_check_glance.now | mark_as_called(site), writes);
}

HOT bool glance_at_cells(uintptr_t at, size_t bytes, const accomp_site *site, bool writes)
{
    const accomp_recent_page *page = page_at_a_glance(at, site, writes);
    if (!page || bytes & (page->cell_bytes - 1) || bytes > PAGE_BYTES - at % PAGE_BYTES)
        return false;
    accomp_stamp stamp = accomp_check_glance.now | mark_as_called(site);
    size_t first = at % PAGE_BYTES >> page->shift, end = first + (bytes >> page->shift);
    accomp_stamp *written = page->writes, *read = page->reads, *changed = writes ? written : read;
    for (size_t i = first; i < end;) {
        accomp_stamp old_write = written[i], old_read = read[i], old = changed[i];
        if (!glance_at_cell(page, at, i, stamp, writes))
            return false;
        /* Neighbours mostly have one history, and the same use gives them one again. */
        accomp_stamp kept = changed[i++];
        for (; i < end && written[i] == old_write && read[i] == old_read; i++)
            if (kept != old)
                changed[i] = kept;
    }
    return true;
}

/* For memory that is the thread's own already. */
HOT bool renew_at_a_glance(uintptr_t at, size_t bytes)
{
    const accomp_recent_page *page = recent_page(at);
    if (page->tags[true] != ((at & page->mask) | accomp_check_glance.key) || at >= page->own_end ||
        bytes & (page->cell_bytes - 1) || bytes > PAGE_BYTES - at % PAGE_BYTES)
        return false;
    size_t index = at % PAGE_BYTES >> page->shift;
    for (size_t end = index + (bytes >> page->shift); index < end; index++) {
        if (page->writes[index] & CROWDED)
            return false;
        page->writes[index] = 0;
        if (page->reads[index])
            page->reads[index] = 0;
    }
    return true;
}

/* The layers of all pages may have changed, or else of one. */
void accomp_check_forget_pages(void);
void accomp_check_forget_page(uintptr_t at);
/* Brings it up to date with the thread's strand, and with the page of an address. */
void accomp_check_open_glance(uintptr_t address, bool writes);
void accomp_check_free_glance(void);

#endif
