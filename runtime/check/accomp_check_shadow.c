/* The checker's shadow memory, its locks and its tables. */
#define _GNU_SOURCE
#include <omp.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "accomp_check_glance.h"
#include "accomp_stop.h"

enum { FIRST_BLOCK = 1 << 21, BLOCK = 1 << 25 };

static void *spare_pages[ACCOMP_PAGE_BITS + 1];

accomp_page **accomp_check_tables[ACCOMP_MAX_DEVICES][ACCOMP_TABLES];
accomp_run_state accomp_run;
unsigned long accomp_check_shadow_pages;
ACCOMP_THREAD_STATE int accomp_check_side;
ACCOMP_THREAD_STATE long accomp_check_call_count;

static pthread_mutex_t device_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_mutex_t brief_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void accomp_check_lock(void)
{
    if (accomp_check_side == ACCOMP_IN_DEVICE_TEAM) {
        pthread_mutex_lock(&brief_lock);
    } else if (pthread_mutex_trylock(&device_lock)) {
        accomp_check_give_up_turn();
        pthread_mutex_lock(&device_lock);
    }
}

void accomp_check_unlock(void)
{
    pthread_mutex_unlock(accomp_check_side == ACCOMP_IN_DEVICE_TEAM ? &brief_lock : &device_lock);
}

void accomp_check_lock_briefly(void)
{
    pthread_mutex_lock(&brief_lock);
}

void accomp_check_unlock_briefly(void)
{
    pthread_mutex_unlock(&brief_lock);
}

static void *required(void *block, size_t bytes)
{
    if (!block)
        accomp_fail_memory("accomp check", bytes);
    return block;
}

void *accomp_check_resize(void *block, size_t bytes)
{
    return required(realloc(block, bytes), bytes);
}

void *accomp_check_zeroed(size_t bytes)
{
    return required(calloc(1, bytes), bytes);
}

void accomp_check_exceeded(const char *capacity)
{
    accomp_failf("accomp check", "cannot follow %s; use a smaller input", capacity);
}

static int compare_keys(const void *left, const void *right)
{
    uintptr_t a = *(const uintptr_t *)left, b = *(const uintptr_t *)right;
    return (a > b) - (a < b);
}

void *accomp_check_look_up(void **tree, uintptr_t key, size_t bytes)
{
    void **found = tfind(&key, tree, compare_keys);
    if (found || !bytes)
        return found ? *found : NULL;
    uintptr_t *record = accomp_check_zeroed(bytes);
    *record = key;
    required(tsearch(record, tree, compare_keys), bytes);
    return record;
}

void accomp_check_take_out(void **tree, void *record)
{
    tdelete(record, tree, compare_keys);
    free(record);
}

/* The kernel can map a large block with far fewer faults. */
void *accomp_check_take_from(void **spares, size_t bytes)
{
    static char *next, *end;
    bytes = (bytes + 15) / 16 * 16;
    accomp_check_lock_briefly();
    void *memory = *spares;
    if (memory) {
        memcpy(spares, memory, sizeof *spares);
        memset(memory, 0, bytes);
    } else {
        if ((size_t)(end - next) < bytes) {
            bool is_first = !end;
            size_t room = is_first ? FIRST_BLOCK : BLOCK;
            next = mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            end = (char *)required(next == MAP_FAILED ? NULL : next, room) + room;
            if (!is_first)
                madvise(next, room, MADV_HUGEPAGE);
        }
        memory = next;
        next += bytes;
    }
    accomp_check_unlock_briefly();
    return memory;
}

void accomp_check_return_to(void **spares, void *memory)
{
    memcpy(memory, spares, sizeof *spares);
    *spares = memory;
}

static accomp_page *new_page(unsigned shift)
{
    size_t bytes = sizeof(accomp_page) + (PAGE_BYTES >> shift) * sizeof(accomp_cell);
    accomp_page *page = accomp_check_take_from(&spare_pages[shift], bytes);
    page->shift = shift;
    return page;
}

/* Makes a page, or splits its cells. */
static accomp_page *refine(int device, uintptr_t address, unsigned shift)
{
    if (device)
        refine(0, address, WIDEST_SHIFT);
    uintptr_t number = address >> ACCOMP_PAGE_BITS;
    accomp_check_lock_briefly();
    accomp_page ***table = &accomp_check_tables[device][(uint16_t)(number >> ACCOMP_TABLE_BITS)];
    if (!*table)
        *table = accomp_check_zeroed(TABLE_PAGES * sizeof **table);
    accomp_page **entry = &(*table)[number % TABLE_PAGES], *old = *entry, *page = old;
    if (!old || old->shift > shift) {
        size_t count = PAGE_BYTES >> shift;
        page = new_page(shift);
        for (size_t i = 0, by = old ? old->shift - shift : 0; old && i < count; i++)
            page->cells[i] = old->cells[i >> by];
        page->is_valid = old && old->is_valid;
        accomp_check_shadow_pages += !old;
        close_glance();
        __atomic_store_n(entry, page, __ATOMIC_RELEASE);
        /* Another thread may be looking at the old one. */
        if (old && !omp_in_parallel() && accomp_check_side != ACCOMP_IN_DEVICE_TEAM)
            accomp_check_return_to(&spare_pages[old->shift], old);
    }
    accomp_check_unlock_briefly();
    return page;
}

accomp_page *accomp_check_split_cells(uintptr_t address, unsigned shift)
{
    return refine(accomp_check_device, address, shift);
}

void accomp_check_drop_idle_page(uintptr_t address)
{
    accomp_page *page = page_at(address);
    unsigned states = 0;
    for (int i = 0; page && i < PAGE_BYTES >> page->shift; i++)
        states |= page->cells[i].state &= ~IN_FLIGHT;
    if (!page || states || accomp_check_device_total > 1 || omp_in_parallel())
        return;
    uintptr_t number = address >> ACCOMP_PAGE_BITS;
    accomp_check_tables[0][(uint16_t)(number >> ACCOMP_TABLE_BITS)][number % TABLE_PAGES] = NULL;
    accomp_check_lock_briefly();
    accomp_check_return_to(&spare_pages[page->shift], page);
    accomp_check_unlock_briefly();
}

bool accomp_check_next_page(accomp_cursor *cursor)
{
    for (; cursor->at < cursor->end; cursor->at = (cursor->at | (PAGE_BYTES - 1)) + 1) {
        uintptr_t at = cursor->at, stop = end_in_page(at, cursor->end);
        accomp_page *page = page_at(at);
        if (!page && !cursor->creates)
            continue;
        unsigned shift = (unsigned)__builtin_ctzl(at | stop | 1 << WIDEST_SHIFT);
        /* Several devices' shadows are compared cell by cell. */
        if (stop - at == PAGE_BYTES && accomp_check_device_total == 1)
            shift = ACCOMP_PAGE_BITS;
        if (!page || page->shift > shift)
            page = refine(accomp_check_device, at, shift);
        cursor->step = 1u << page->shift;
        cursor->cell = &page->cells[at % PAGE_BYTES >> page->shift];
        cursor->last = cursor->cell + ((stop - at) >> page->shift) - 1;
        return true;
    }
    return false;
}

void accomp_check_each_cell(void (*visit)(accomp_cell *))
{
    accomp_page ***tables = accomp_check_tables[accomp_check_device];
    for (size_t t = 0; t < ACCOMP_TABLES; t++)
        for (size_t p = 0; tables[t] && p < TABLE_PAGES; p++) {
            accomp_page *page = tables[t][p];
            for (int i = 0; page && i < PAGE_BYTES >> page->shift; i++)
                visit(&page->cells[i]);
        }
}
