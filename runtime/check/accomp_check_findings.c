/* What the checker says about each kind of bad access. */
#include <string.h>

#include "accomp_check_state.h"

static accomp_finding bad_on_host(const accomp_cell *cell)
{
    accomp_site *writer = site_of(cell->writer), *clause = site_of(cell->clause);
    if (host_status(cell) == UNSET)
        return (accomp_finding){
            .kind = UNINITIALIZED,
            .message = "the host reads '@', which was copied from device memory that was never "
                       "written",
            .notes = {{clause, "it is copied back here, by ^"}},
            .fix = "use {'copy($)'|'map(tofrom: $)'}, or copy back only what the device writes"};
    if (writer && writer->flags & ACCOMP_SITE_MERGEABLE)
        return (accomp_finding){
            .kind = RACE,
            .message = "the value of '@' here depends on whether a 'mergeable' task was merged",
            .notes = {{writer, "the task writes its copy here, or else the variable itself"}},
            .fix = "add 'shared($)' to the task, or take away 'mergeable'"};
    if (writer && writer->flags & ACCOMP_SITE_DISCARDED)
        return (accomp_finding){
            .kind = STALE_ON_HOST,
            .message = "the host reads '@', whose newer value was lost with a region's "
                       "firstprivate copy",
            .notes = {{writer, "the region writes its copy here"}},
            .fix = "map it back, with {'copy($)'|'map(tofrom: $)'} or a 'reduction' clause"};
    if (host_status(cell) == LOST)
        return (accomp_finding){
            .kind = STALE_ON_HOST,
            .message = "the host reads '@', whose newest value was overwritten by an older one",
            .notes = {{writer, "the newest value is written here"},
                      {clause, "the older one is copied over it here, by ^"}},
            .fix = "update the other side's '$' between the two"};
    bool mapped = cell->state & MAPPED;
    return (accomp_finding){
        .kind = STALE_ON_HOST,
        .message = mapped ? "the host reads '@', which is newer on the device"
                          : "the host reads '@', whose newer value on the device was never copied "
                            "back",
        .notes = {{writer, "the device writes it here"},
                  {clause, "it was last mapped or transferred here, by ^"}},
        .fix = mapped ? "add {'update self($)'|'target update from($)'} before the read"
                      : "copy it back, with {'copy($)' or 'copyout($)'|"
                        "'map(tofrom: $)' or 'map(from: $)'}"};
}

static accomp_finding bad_on_device(const accomp_cell *cell)
{
    if (cell->state & LOCAL)
        return (accomp_finding){
            .kind = UNINITIALIZED,
            .message = "the device reads its own copy of '@', which was never written",
            .notes = {{accomp_run.region, "in this region"}},
            .fix = "give '$' a value first, or make it 'firstprivate'"};
    accomp_site *writer = site_of(cell->writer), *clause = site_of(cell->clause);
    if (device_status(cell) == UNSET)
        return (accomp_finding){
            .kind = UNINITIALIZED,
            .message = "the device reads '@', which was created there and never written",
            .notes = {{clause, "it is mapped here, by ^"}},
            .fix = "copy it in, with {'copyin($)' or 'update device($)'|"
                   "'map(to: $)' or 'target update to($)'}"};
    if (device_status(cell) == LOST)
        return (accomp_finding){
            .kind = STALE_ON_DEVICE,
            .message = "the device reads '@', whose newest value was lost on the way",
            .notes = {{writer, "the newest value is written here"},
                      {clause, "it is dropped or overwritten by ^"}},
            .fix = "keep '$' on the device, or copy it back before it is copied in again"};
    return (accomp_finding){
        .kind = STALE_ON_DEVICE,
        .message = "the device reads '@', which is newer on the host",
        .notes = {{writer, "the host writes it here"},
                  {clause, "it was last mapped or transferred here, by ^"}},
        .fix = "add {'update device($)'|'target update to($)'} after the host's write"};
}

void accomp_check_lose(uintptr_t variable, size_t bytes, accomp_site *site)
{
    if (accomp_check_side && site->flags & ACCOMP_SITE_MERGEABLE)
        return;
    EACH_CELL(each, variable, bytes, true) {
        each.cell->state &= ~(LOCAL | SENT);
        set_status(each.cell, STALE, each.cell->state & MAPPED ? device_status(each.cell) : VALID);
        each.cell->writer = site_id(site);
    }
}

static const char *last_member(const accomp_site *site)
{
    const char *at = site->name + strlen(site->name);
    while (at > site->name && at[-1] != '.' && at[-1] != '>')
        at--;
    return at;
}

/* Bit-fields share their cells, and the newer value may be a neighbour's. */
static bool is_other_bit_field(const accomp_site *site, const accomp_site *writer)
{
    return writer && site->flags & writer->flags & ACCOMP_SITE_BIT_FIELD &&
           strcmp(last_member(site), last_member(writer));
}

static _Thread_local accomp_site *unset_source;

void accomp_check_pass_on_unset(uintptr_t address, size_t bytes)
{
    if (!unset_source)
        return;
    accomp_check_detour(-1);
    EACH_CELL(each, address, bytes, false) {
        set_status(each.cell, host_status(each.cell), UNSET);
        note_invalid(each.at);
        each.cell->writer = site_id(unset_source);
    }
    unset_source = NULL;
}

bool accomp_check_bad_value(accomp_cell *cell, accomp_site *site, bool on_device)
{
    accomp_finding finding = on_device ? bad_on_device(cell) : bad_on_host(cell);
    if (finding.kind == UNINITIALIZED && site->flags & ACCOMP_SITE_MOVED)
        return false;
    finding.site = site;
    accomp_site *source = site_of(cell->writer);
    if (finding.kind != UNINITIALIZED && is_other_bit_field(site, source))
        return false;
    bool is_copy = source && source->flags & ACCOMP_SITE_COPIED;
    if (finding.kind == UNINITIALIZED && on_device && site->flags & ACCOMP_SITE_COPIED &&
        (is_copy || cell->state & MAPPED)) {
        accomp_check_detour(!unset_source);
        unset_source = is_copy ? source : site;
        return false;
    }
    if (finding.kind == UNINITIALIZED && is_copy)
        finding = (accomp_finding){
            .kind = UNINITIALIZED,
            .site = source,
            .of_whole = true,
            .message = "the device copies a part of '$' that was never written there",
            .notes = {{site, "the copy is used here"}},
            .fix = "copy it in, with {'copyin($)' or 'update device($)'|"
                   "'map(to: $)' or 'target update to($)'}"};
    /* The program goes on as if the missing transfer had been made. */
    set_status(cell, VALID, VALID);
    return accomp_check_raise(finding);
}

bool accomp_check_device_address_used(const accomp_cell *cell, uintptr_t address, accomp_site *site,
                                      bool kept)
{
    accomp_site *origin = site_of(cell->clause);
    bool lent = site->flags & ACCOMP_SITE_DEVICE_ADDRESS;
    if (site->flags & (ACCOMP_SITE_MESSAGE | ACCOMP_SITE_ON_HOST) ||
        !(lent || kept || (origin && origin->flags & ACCOMP_SITE_DEVICE_ADDRESS)))
        return false;
    accomp_check_lock();
    const accomp_mapping *mapping = accomp_check_find(address, 1);
    bool wrong = mapping && (kept   ? mapping->exposed
                             : lent ? mapping->lent > 0
                                    : mapping->device_only);
    accomp_check_unlock();
    if (wrong)
        accomp_check_raise((accomp_finding){
            .kind = DEVICE_ADDRESS,
            .site = site,
            .message = "the host uses '@' through a device address",
            .notes = {{origin, "the device memory comes from here"}},
            .fix = "use '$' in a compute region, or use a copy on the host"});
    return wrong;
}

static const accomp_mapping *nearest_of_variable(uintptr_t address, const accomp_site *site)
{
    const accomp_mapping *nearest = NULL;
    uintptr_t least = UINTPTR_MAX;
    for (const accomp_mapping *each = accomp_check_mappings(); each; each = each->next) {
        uintptr_t distance =
            address < each->start ? each->start - address : address - each->start - each->bytes;
        if (distance < least && accomp_check_same_variable(site, each->site)) {
            nearest = each;
            least = distance;
        }
    }
    return nearest;
}

bool accomp_check_absent(uintptr_t address, accomp_site *site, bool writes)
{
    if (accomp_run.region->flags & ACCOMP_SITE_HIDES_COPIES || is_reported(site, NOT_PRESENT) ||
        is_reported(site, OUTSIDE_SECTION) || accomp_is_read_only((void *)address))
        return false;
    const accomp_mapping *section = nearest_of_variable(address, site);
    if (section)
        return accomp_check_raise((accomp_finding){
            .kind = OUTSIDE_SECTION,
            .site = site,
            .message = writes ? "the device writes '@', which is outside the mapped section"
                              : "the device reads '@', which is outside the mapped section",
            .notes = {{section->site, "the section is mapped here, by ^"}},
            .fix = "widen the section of '$', or correct the subscript"});
    return accomp_check_raise((accomp_finding){
        .kind = NOT_PRESENT,
        .site = site,
        .message = writes ? "the device writes '@', which is not present there"
                          : "the device reads '@', which is not present there",
        .notes = {{accomp_run.region, "in this region"}},
        .fix = site->flags & ACCOMP_SITE_MEMBER
                   ? "mapping a record does not map what its members point to: name '$' in a "
                     "{data|'map'} clause too"
               : site->flags & ACCOMP_SITE_GLOBAL
                   ? "a routine's global variable needs {'declare copyin($)'|'declare target($)'}"
                   : "name '$', with its bounds, in a {data|'map'} clause"});
}

bool accomp_check_race(const accomp_cell *cell, accomp_site *site, int level, bool writes,
                       bool other_writes, bool other_reads)
{
    if (is_reported(site, RACE))
        return false;
    accomp_finding finding = {
        .kind = RACE,
        .site = site,
        .message = !writes        ? "'@' is read here and written by another iteration of a "
                                    "parallel loop"
                   : other_writes ? "'@' is written here and by another iteration of a parallel "
                                    "loop"
                                  : "'@' is written here and read by another iteration of a "
                                    "parallel loop",
        .notes = {{site_of(other_writes ? cell->writer : cell->reader),
                   other_writes ? "the other iteration writes it here"
                                : "the other iteration reads it here"},
                  {accomp_run.levels[level].site, "the loop is declared parallel here"}},
        .fix = "the loop carries a dependence through '$': {make it 'seq'|run it in order}, or "
               "write to another array"};
    if (accomp_run.levels[level].site->flags & ACCOMP_SITE_LEAGUE) {
        finding.message = writes ? "'@' is written here and used by another {gang|team}"
                                 : "'@' is read here and written by another {gang|team}";
        finding.notes[0].text = "the other one uses it here";
        finding.notes[1].text = "nothing orders the {gangs|teams} of this region";
        finding.fix = "give each {gang|team} its own '$', make the update 'atomic', or end the "
                      "region between the two";
        return accomp_check_raise(finding);
    }
    uint32_t other_time = other_writes ? cell->written : cell->read;
    if (accomp_run.levels[level].site->flags & ACCOMP_SITE_CONCURRENT)
        finding.fix = CONCURRENT_FIX;
    else if (other_time < accomp_run.levels[level].start)
        finding.fix = "{gangs|teams} do not wait for each other between loops: end the region "
                      "after the first loop";
    else if (accomp_run.exclusive && cell->state & ATOMIC_WRITE)
        finding.fix = "a lock or a 'critical' section holds only within one team: use 'atomic' or "
                      "a 'reduction' clause for '$'";
    else if ((cell->state & SCALAR || site->flags & ACCOMP_SITE_SCALAR) &&
             !(writes && other_writes))
        finding.fix = "add a 'reduction' clause for '$' to the loop, or make the update 'atomic'";
    else if (!writes && other_reads && cell->read <= cell->written)
        finding.fix = "make the update 'atomic', or add a 'reduction' clause for '$' to the loop";
    else if (writes && other_writes)
        finding.fix = "if '$' is scratch space, add 'private($)' to the loop";
    return accomp_check_raise(finding);
}

static const char *team_race_fix(accomp_use here, accomp_use other)
{
    if (here.is_guarded && other.is_guarded)
        return "protect both with the same lock or 'critical' name, or make both 'atomic'";
    if (here.is_guarded || other.is_guarded)
        return "only one of the two is protected: protect both in the same way, or put a barrier "
               "between them";
    if (here.writes && other.writes)
        return "if '$' is scratch space, add 'private($)'; otherwise order the two writes";
    if (here.site->line == other.site->line && here.site->flags & ACCOMP_SITE_SCALAR)
        return "add a 'reduction' clause for '$', or make the update 'atomic'";
    return "make '$' private, write to another array, or order the two with a 'barrier', a "
           "'taskwait' or 'depend' clauses";
}

accomp_finding accomp_check_team_race(accomp_use here, accomp_use other, accomp_site *construct)
{
    static const char *const messages[] = {
        "'@' is read here and written by another iteration, thread or task",
        "'@' is written here and read by another iteration, thread or task",
        "'@' is written here and by another iteration, thread or task"};
    accomp_site *site = here.site;
    /* Whichever came first in this run, it is reported at the later line. */
    if (other.site->line > site->line && accomp_check_same_variable(site, other.site)) {
        accomp_use first = here;
        here = other;
        other = first;
    }
    return (accomp_finding){
        .kind = RACE,
        .site = site,
        .place = here.site,
        .message = messages[here.writes ? 1 + other.writes : 0],
        .notes = {{other.site->line ? other.site : NULL,
                   other.writes ? "the other one writes it here" : "the other one reads it here"},
                  {construct, "nothing orders the two in this construct"}},
        .fix = team_race_fix(here, other)};
}

bool accomp_check_gang_race(accomp_site *site)
{
    return accomp_check_raise((accomp_finding){
        .kind = RACE,
        .site = site,
        .message = "'@' is updated by every {gang|team}, since this is outside any "
                   "{gang|'distribute'} loop",
        .notes = {{accomp_run.region, "the {gangs|teams} share it in this region"}},
        .fix = "give each {gang|team} its own '$', share the work out with "
               "{'loop gang'|'distribute'}, or move it to a {'serial'|plain 'target'} region"});
}

bool accomp_check_unshared_race(accomp_site *site, accomp_site *other, bool is_outside_loop)
{
    return accomp_check_raise((accomp_finding){
        .kind = RACE,
        .site = site,
        .message = is_outside_loop
                       ? "every {gang|team} uses '@' here, while others may still be in their loop"
                       : "'@' is written here, while other {gangs|teams} may not have reached the "
                         "loop",
        .notes = {{other, is_outside_loop ? "an iteration of that loop uses it here"
                                          : "every {gang|team} uses it here"},
                  {accomp_run.region, "nothing orders the {gangs|teams} of this region"}},
        .fix = "{gangs|teams} do not wait for each other: end the region between the two"});
}

bool accomp_check_queue_conflict(accomp_site *site, accomp_site *other)
{
    if (is_implied_scalar(site) && is_implied_scalar(other))
        return false;
    return accomp_check_raise((accomp_finding){
        .kind = QUEUE_CONFLICT,
        .site = site,
        .message = "'@' is used here while work on another queue may still be using it",
        .notes = {{other, "that work is started here"}},
        .fix = other->flags & ACCOMP_SITE_MESSAGE  ? "wait for the MPI request first"
               : site->flags & ACCOMP_SITE_MESSAGE ? "add {a 'wait' for its queue|a 'taskwait'} "
                                                     "before the MPI call"
               : "{put both on one queue, or 'wait' for the first|"
               "order the two with 'depend' clauses or a 'taskwait'}"});
}

bool accomp_check_pending(accomp_site *site, accomp_site *transfer, bool writes)
{
    if (writes && is_implied_scalar(transfer))
        return false;
    return accomp_check_raise((accomp_finding){
        .kind = ASYNC_PENDING,
        .site = site,
        .message = writes ? "the host writes '@' while an asynchronous transfer of it is pending"
                          : "the host reads '@' while an asynchronous transfer of it is pending",
        .notes = {{transfer, transfer->flags & ACCOMP_SITE_MESSAGE
                                 ? "the message is started here"
                                 : "the transfer is started here, by ^"}},
        .fix = transfer->flags & ACCOMP_SITE_MESSAGE
                   ? "wait for the MPI request first"
                   : "add {a 'wait' for its queue|a 'taskwait'} before this access"});
}
