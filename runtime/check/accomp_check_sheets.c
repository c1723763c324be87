/* Makes, splits and clears the sheets of history. */
#include "accomp_check_sheets.h"

#include <stdlib.h>
#include <string.h>

#include "accomp_check_turns.h"

accomp_sheet **accomp_check_sheets[SPACES * ACCOMP_TABLES];
accomp_stamp accomp_check_blank[PAGE_BYTES];

static size_t cell_count(unsigned shift)
{
    return PAGE_BYTES >> shift;
}

static void *spare_layers[WIDEST_SHIFT + 1];

accomp_stamp *accomp_check_new_layer(const accomp_sheet *sheet)
{
    accomp_check_forget_page(sheet->at);
    return accomp_check_take_from(&spare_layers[sheet->shift],
                                  cell_count(sheet->shift) * sizeof(accomp_stamp));
}

accomp_crowd **accomp_check_crowd_of(accomp_sheet *sheet, size_t index)
{
    if (!sheet->crowds)
        sheet->crowds = accomp_check_zeroed(cell_count(sheet->shift) * sizeof *sheet->crowds);
    writes_for(sheet, 0)[index] |= CROWDED;
    return &sheet->crowds[index];
}

void accomp_check_drop_crowd(accomp_sheet *sheet, size_t index)
{
    accomp_check_free_crowd(sheet->crowds[index]);
    sheet->crowds[index] = NULL;
    sheet->writes[index] &= ~CROWDED;
}

static void free_layers(const accomp_sheet *sheet)
{
    if (sheet->writes != accomp_check_blank)
        accomp_check_return_to(&spare_layers[sheet->shift], sheet->writes);
    EACH_READ_LAYER(layer, sheet, 0)
        accomp_check_return_to(&spare_layers[sheet->shift], layer);
}

static void free_other_parts(const accomp_sheet *sheet)
{
    accomp_check_forget_page(sheet->at);
    for (size_t i = 0; sheet->crowds && i < cell_count(sheet->shift); i++)
        accomp_check_free_crowd(sheet->crowds[i]);
    free(sheet->crowds);
    free(sheet->owners);
}

/* Cells are never joined again, so that few old layers are left. Those are not reused, since a
 * thread that has lost its turn may be in the middle of a glance. */
static void split_cells(accomp_sheet *sheet, unsigned shift)
{
    const accomp_sheet old = *sheet;
    size_t count = cell_count(shift), by = old.shift - shift;
    *sheet = (accomp_sheet){old.at, shift, old.owner, .writes = accomp_check_blank};
    for (size_t i = 0; old.writes != accomp_check_blank && i < count; i++)
        writes_for(sheet, old.latest_write)[i] = old.writes[i >> by];
    for (unsigned layer = 0; layer < READ_LAYERS; layer++)
        for (size_t i = 0; old.reads[layer] && i < count; i++)
            reads_for(sheet, layer, old.latest_reads[layer])[i] = old.reads[layer][i >> by];
    for (size_t i = 0; old.crowds && i < count; i++)
        if (old.crowds[i >> by])
            *accomp_check_crowd_of(sheet, i) = accomp_check_copy_crowd(old.crowds[i >> by]);
    sheet->owners = old.owners ? accomp_check_resize(NULL, count * sizeof *old.owners) : NULL;
    for (size_t i = 0; old.owners && i < count; i++)
        sheet->owners[i] = old.owners[i >> by];
    free_other_parts(&old);
}

accomp_sheet *accomp_check_refine_sheet(uintptr_t at, unsigned shift)
{
    accomp_sheet ***table = &accomp_check_sheets[at >> (ACCOMP_PAGE_BITS + ACCOMP_TABLE_BITS)];
    if (!*table)
        *table = accomp_check_zeroed(TABLE_PAGES * sizeof **table);
    accomp_sheet **entry = &(*table)[(at >> ACCOMP_PAGE_BITS) % TABLE_PAGES];
    if (*entry) {
        split_cells(*entry, shift);
        return *entry;
    }
    static void *no_spares;
    *entry = accomp_check_take_from(&no_spares, sizeof **entry);
    **entry = (accomp_sheet){at - at % PAGE_BYTES, shift, .writes = accomp_check_blank};
    return *entry;
}

static void set_owner(accomp_sheet *sheet, size_t first, size_t end, uint16_t owner)
{
    if (!sheet->owners && sheet->owner == owner)
        return;
    if (!sheet->owners) {
        accomp_check_forget_page(sheet->at);
        sheet->owners = accomp_check_resize(NULL, cell_count(sheet->shift) * sizeof owner);
        for (size_t i = 0; i < cell_count(sheet->shift); i++)
            sheet->owners[i] = sheet->owner;
    }
    for (size_t i = first; i < end; i++)
        sheet->owners[i] = owner;
}

static inline void clear_cells(accomp_stamp *layer, size_t first, size_t end)
{
    if (end - first > 2)
        memset(&layer[first], 0, (end - first) * sizeof *layer);
    else
        layer[first] = layer[end - 1] = 0;
}

static void renew(uintptr_t at, size_t bytes, uint16_t owner)
{
    for (uintptr_t limit = at + bytes, stop; at < limit; at = stop) {
        stop = end_in_page(at, limit);
        accomp_sheet *sheet = fitting_sheet(at, stop);
        if (stop - at == PAGE_BYTES) {
            free_layers(sheet);
            free_other_parts(sheet);
            *sheet = (accomp_sheet){at, sheet->shift, owner, .writes = accomp_check_blank};
            continue;
        }
        size_t first = cell_index(sheet, at), end = first + ((stop - at) >> sheet->shift);
        if (sheet->writes != accomp_check_blank)
            clear_cells(sheet->writes, first, end);
        EACH_READ_LAYER(layer, sheet, 0)
            clear_cells(layer, first, end);
        for (size_t i = first; sheet->crowds && i < end; i++)
            if (sheet->crowds[i])
                accomp_check_drop_crowd(sheet, i);
        set_owner(sheet, first, end, owner);
    }
}

void accomp_check_renew(uintptr_t at, size_t bytes)
{
    const accomp_member *member = accomp_check_strand->member;
    uint16_t owner = as_owner(member->now);
    use_history();
    renew(in_space(at, member->space), bytes, owner);
    for (int device = 0; accomp_check_shadow_pages && device < accomp_check_device_total; device++)
        renew(in_space(at, FIRST_COPY_SPACE + (unsigned)device), bytes, owner);
    leave_history();
}
