/* Keeps a thread's glance up to date. */
#include "accomp_check_glance.h"

#include <stdlib.h>
#include <string.h>

#include "accomp_check_sheets.h"
#include "accomp_check_turns.h"

enum { RECENT_PAGES = 1 << RECENT_PAGE_BITS, KEYS = 1 << (63 - KEY_SHIFT) };

static accomp_recent_page no_pages[RECENT_PAGES];
ACCOMP_THREAD_STATE accomp_glance accomp_check_glance = {.key = NO_KEY, .pages = no_pages};
static ACCOMP_THREAD_STATE unsigned key_number;
static ACCOMP_THREAD_STATE unsigned long shadow_pages_seen;

void accomp_check_forget_pages(void)
{
    close_glance();
    if (++key_number < KEYS - 1)
        return;
    key_number = 0;
    if (accomp_check_glance.pages != no_pages)
        memset(accomp_check_glance.pages, 0, sizeof no_pages);
}

void accomp_check_forget_page(uintptr_t at)
{
    accomp_recent_page *page = recent_page(in_space(at, HOST_SPACE));
    if (accomp_check_glance.pages != no_pages)
        page->tags[0] = page->tags[1] = 0;
}

void accomp_check_free_glance(void)
{
    if (accomp_check_glance.pages != no_pages)
        free(accomp_check_glance.pages);
    accomp_check_glance = (accomp_glance){.key = NO_KEY, .pages = no_pages};
}

static accomp_stamps stamps_between(const accomp_member *member, accomp_time first, accomp_time end)
{
    accomp_stamp low = recent_stamp(member, first), high = recent_stamp(member, end);
    return (accomp_stamps){low, low < high ? high - low : 0};
}

/* The latest of its thread's times that the strand knows, and not by chance. */
static accomp_stamps latest_known(const accomp_strand *strand)
{
    const accomp_member *member = strand->member;
    const accomp_times *known = &strand->known;
    unsigned after = accomp_times_search(known, strand->start);
    accomp_time first = strand->start, end = member->now;
    if (after && (first == end || known->spans[after - 1].last + 1 == first)) {
        end = known->spans[after - 1].last + 1 == first ? end : known->spans[after - 1].last + 1;
        first = known->spans[after - 1].first;
    }
    accomp_time count = accomp_check_start_of_piece(member);
    accomp_time least = member->now - count_of(member->now) + count;
    return stamps_between(member, first < least ? least : first, end);
}

static void follow_strand(const accomp_strand *strand)
{
    accomp_glance *view = &accomp_check_glance;
    const accomp_member *member = strand->member;
    const accomp_strand *share = member->share;
    unsigned long shadow_pages = __atomic_load_n(&accomp_check_shadow_pages, __ATOMIC_RELAXED);
    if (shadow_pages_seen != shadow_pages)
        accomp_check_forget_pages();
    shadow_pages_seen = shadow_pages;
    if (view->pages == no_pages)
        view->pages = accomp_check_zeroed(sizeof no_pages);
    view->floor = member->floor;
    view->now = member->stamp;
    view->known = latest_known(strand);
    const accomp_stamps none = {0, 0};
    bool is_in_share = share && strand->task == share->task;
    view->shared = is_in_share ? stamps_between(member, share->begun, share->fresh) : none;
    view->quiet = is_in_share ? stamps_between(member, share->quiet, share->fresh) : none;
    view->lanes = strand != share ? stamps_between(member, strand->quiet, strand->fresh) : none;
    view->lines_matter = strand->kind == ACCOMP_LANES;
    view->several = share && share->goes_on ? MARK_SEVERAL : 0;
    view->personal = member->identified ? MARK_ANY_THREAD : 0;
    view->key = (uintptr_t)(key_number + 1) << KEY_SHIFT;
}

static uintptr_t end_of_own_memory(const accomp_member *member, const accomp_sheet *sheet)
{
    uintptr_t end = sheet->at + PAGE_BYTES, top = member->root->stack_top;
    if (!sheet->owners && sheet->owner == as_owner(member->now))
        return end;
    return (uintptr_t)__builtin_frame_address(0) < end && sheet->at < top ? top : 0;
}

void accomp_check_open_glance(uintptr_t address, bool writes)
{
    const accomp_member *member = accomp_check_strand->member;
    accomp_sheet *sheet = sheet_at(in_space(address, HOST_SPACE));
    if (accomp_check_side || member->held.guard || !sheet || accomp_check_page(address))
        return;
    if (accomp_check_glance.key == NO_KEY)
        follow_strand(accomp_check_strand);
    /* A glance stamps cells unannounced, so it may only in layers that are as late already. */
    accomp_stamp *reads =
        writes ? sheet->reads[member->layer] : reads_for(sheet, member->layer, member->stamp);
    bool may_read = sheet->latest_reads[member->layer] >= member->floor;
    bool may_write = sheet->latest_write >= member->floor;
    EACH_READ_LAYER(each, sheet, member->floor)
        may_write &= each == reads;
    accomp_recent_page *page = recent_page(address);
    uintptr_t tag = sheet->at | accomp_check_glance.key;
    page->tags[false] = may_read ? tag : 0;
    page->tags[true] = may_write ? tag : 0;
    page->writes = sheet->writes;
    page->reads = reads ? reads : accomp_check_blank;
    page->shift = sheet->shift;
    page->cell_bytes = (size_t)1 << sheet->shift;
    page->mask = ~(uintptr_t)(PAGE_BYTES - page->cell_bytes);
    page->own_end = end_of_own_memory(member, sheet);
}
