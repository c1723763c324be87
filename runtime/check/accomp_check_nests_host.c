/* What a nest that has no race leaves in the history of the host's teams. */
#include "accomp_check_nests.h"

static bool sweep_row(uintptr_t at, size_t bytes, const stream *access)
{
    size_t size = access->given->bytes;
    return accomp_check_sweep_history(
        at, size, access->row_stride ? access->row_stride : (ptrdiff_t)size,
        access->row_stride ? access->row_trips : bytes / size, access->given->site, writes(access));
}

static bool sweep_rows(stream access)
{
    int least = -1;
    for (int d = 0; d < access.given->depth; d++)
        if (access.stride[d] &&
            (least < 0 || magnitude(access.stride[d]) < magnitude(access.stride[least])))
            least = d;
    if (least >= 0 && (size_t)magnitude(access.stride[least]) > access.given->bytes) {
        access.row_stride = access.stride[least];
        access.row_trips = access.trips[least];
        access.stride[least] = 0;
    }
    return visit_all(&access, sweep_row);
}

/* All of it is in one strand. If it gives up, it has only recorded what the hooks will again. */
static bool sweep_history(const nest *all)
{
    EACH_ITEM(each, *all)
        if (is_access(each) && !each->given->home && !sweep_rows(*each))
            return false;
    return true;
}

/* Whether none of it has ever been on a device. */
static bool lacks_shadow(const nest *all)
{
    EACH_ITEM(each, *all) {
        bool is_made_up = each->low >> OWN_VARIABLE_SHIFT;
        if (!accomp_check_shadow_pages || is_made_up)
            continue;
        if ((each->end - each->low) / PAGE_BYTES > count_runs(each, 0))
            return false;
        for (uintptr_t at = each->low; at < each->end; at = end_in_page(at, each->end))
            if (accomp_check_page(at))
                return false;
    }
    return true;
}

bool accomp_check_nest_on_host(const nest *all, bool leaves_history)
{
    return lacks_shadow(all) && (!leaves_history || sweep_history(all));
}
