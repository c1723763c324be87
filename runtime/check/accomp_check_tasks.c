/* The order among tasks: dependences, waits, and the tasks that cannot run at once.
 *
 * All of it is done under the brief lock, since a deferred task may run on any thread.
 */
#define _GNU_SOURCE
#include <omp.h>
#include <search.h>
#include <stdlib.h>

#include "accomp_check_strands.h"

/* The record of a task that others may wait for. */
struct accomp_task {
    unsigned references;
    bool is_undeferred;
    accomp_times done;
    accomp_tasks awaited;
    struct {
        uintptr_t *items;
        size_t count;
    } locks; /* one for each `mutexinoutset` */
    accomp_team *team; /* a deferred task is followed as a team of one */
    accomp_held_locks offered;
    accomp_strand *interrupted;
    accomp_dependences interrupted_list;
};

/* The latest siblings that named an address in one way, and those that they all come after. */
typedef struct {
    uintptr_t key;
    int kind;
    accomp_tasks latest, before;
} dependence;

typedef struct {
    uintptr_t key;
    accomp_task *task; /* if it began before its event was fulfilled; otherwise the times */
    accomp_times fulfilled;
} event;

/* The key of `omp_all_memory`, which every other dependence reads. */
#define ALL_MEMORY UINTPTR_MAX

ACCOMP_THREAD_STATE accomp_dependences accomp_check_dependences;
char accomp_check_all_memory;
static void *events;

void accomp_check_list_dependences(void)
{
    accomp_check_dependences.count = 0;
}

void accomp_check_depends(const volatile void *address, int kind)
{
    APPEND(accomp_check_dependences, (struct accomp_dependence){(uintptr_t)address, kind});
}

static void add_task(accomp_tasks *tasks, accomp_task *task)
{
    task->references++;
    APPEND(*tasks, task);
}

static void clear_tasks(accomp_tasks *tasks);

static void release(accomp_task *task)
{
    if (--task->references)
        return;
    accomp_times_free(&task->done);
    clear_tasks(&task->awaited);
    if (task->team)
        clear_tasks(&task->team->deferred);
    free(task->team);
    free(task->locks.items);
    free(task->offered.items);
    free(task);
}

static void clear_tasks(accomp_tasks *tasks)
{
    if (!tasks->items)
        return;
    accomp_check_lock_briefly();
    EACH_ITEM(each, *tasks)
        release(*each);
    accomp_check_unlock_briefly();
    free(tasks->items);
    *tasks = (accomp_tasks){0};
}

void accomp_check_move_tasks(accomp_tasks *to, accomp_tasks *from)
{
    EACH_ITEM(each, *from)
        APPEND(*to, *each);
    free(from->items);
    *from = (accomp_tasks){0};
}

/* Adds what the tasks themselves have done, and empties the list. */
static void await_tasks(accomp_times *set, accomp_tasks *tasks)
{
    if (!tasks->count)
        return;
    accomp_check_lock_briefly();
    EACH_ITEM(each, *tasks)
        accomp_times_join(set, &(*each)->done);
    clear_tasks(tasks);
    accomp_check_unlock_briefly();
}

void accomp_check_collect_tasks(accomp_times *set, accomp_tasks *tasks)
{
    if (!tasks->count)
        return;
    accomp_check_lock_briefly();
    for (size_t i = 0; i < tasks->count; i++)
        accomp_check_move_tasks(tasks, &tasks->items[i]->team->deferred);
    await_tasks(set, tasks);
    accomp_check_unlock_briefly();
}

static accomp_task *new_task(void)
{
    accomp_task *task = accomp_check_zeroed(sizeof *task);
    task->references = 1;
    return task;
}

static void depend_within(accomp_task *task, accomp_strand *parent, uintptr_t key, int kind,
                          bool is_wait)
{
    void **tree = &parent->children.dependences;
    dependence *found = accomp_check_look_up(tree, key, is_wait ? 0 : sizeof *found);
    if (!found)
        return;
    if (!found->kind)
        accomp_check_new_lock((uintptr_t)found);
    bool joins_set = kind == found->kind && kind != ACCOMP_DEPEND_OUT;
    const accomp_tasks *earlier = joins_set ? &found->before : &found->latest;
    EACH_ITEM(each, *earlier)
        if (*each != task)
            add_task(&task->awaited, *each);
    if (kind == ACCOMP_DEPEND_MUTEXINOUTSET && (joins_set || !is_wait))
        APPEND(task->locks, (uintptr_t)found);
    if (is_wait)
        return;
    if (!joins_set) {
        clear_tasks(&found->before);
        accomp_check_move_tasks(&found->before, &found->latest);
        found->kind = kind;
    }
    add_task(&found->latest, task);
}

/* The tasks of an iteration are siblings of those that its thread made before the loop. */
static accomp_strand *around(const accomp_strand *parent)
{
    return is_shared_out(parent->kind) ? parent->outer->parent : NULL;
}

static void depend(accomp_task *task, accomp_strand *parent, uintptr_t key, int kind, bool is_wait)
{
    if (around(parent))
        depend_within(task, around(parent), key, kind, true);
    depend_within(task, parent, key, kind, is_wait);
}

static void take_dependences(accomp_task *task, accomp_strand *parent, bool is_wait)
{
    accomp_check_lock_briefly();
    int on_all = ACCOMP_DEPEND_IN;
    EACH_ITEM(each, accomp_check_dependences)
        if (each->kind == ACCOMP_DEPEND_ALL)
            on_all = ACCOMP_DEPEND_OUT;
        else
            depend(task, parent, each->address, each->kind, is_wait);
    if (accomp_check_dependences.count)
        depend(task, parent, ALL_MEMORY, on_all, is_wait);
    accomp_check_unlock_briefly();
}

static void begin(accomp_task *task)
{
    await_tasks(&accomp_check_strand->known, &task->awaited);
    accomp_check_strand->learned = true;
    accomp_check_strand->record = task;
    EACH_ITEM(each, task->locks)
        accomp_check_acquired(*each);
}

void accomp_check_await(accomp_strand *task)
{
    if (!task)
        return;
    accomp_task *record = new_task();
    take_dependences(record, task->outer->parent, false);
    begin(record);
}

void accomp_check_await_dependences(void)
{
    accomp_strand *strand = accomp_check_strand;
    if (!strand)
        return;
    accomp_task wait = {0};
    take_dependences(&wait, strand->parent, true);
    await_tasks(&strand->known, &wait.awaited);
    free(wait.locks.items);
    strand->learned = strand->parent->learned = strand->parent->has_waited = true;
}

static void free_dependence(void *record)
{
    dependence *each = record;
    clear_tasks(&each->latest);
    clear_tasks(&each->before);
    free(each);
}

static void forget_dependences(accomp_children *children)
{
    if (children->dependences)
        tdestroy(children->dependences, free_dependence);
    children->dependences = NULL;
}

static void forget_children(accomp_children *children)
{
    forget_dependences(children);
    clear_tasks(&children->deferred);
    accomp_times_free(&children->done);
}

/* Those that have ended become one, so that a list stays short however long its loop is. */
static void fold_tasks(accomp_tasks *to, accomp_tasks *from)
{
    EACH_ITEM(each, *from) {
        accomp_task *last = to->count ? to->items[to->count - 1] : NULL;
        if ((*each)->team) {
            add_task(to, *each);
            continue;
        }
        if (!last || last->team || last->references > 1)
            APPEND(*to, last = new_task());
        accomp_times_join(&last->done, &(*each)->done);
    }
    clear_tasks(from);
}

static void move_children(accomp_children *to, accomp_children *from)
{
    accomp_times_join(&to->done, &from->done);
    accomp_check_move_tasks(&to->deferred, &from->deferred);
    accomp_check_lock_briefly();
    while (from->dependences) {
        dependence *old = *(dependence **)from->dependences;
        dependence *kept = accomp_check_look_up(&to->dependences, old->key, sizeof *kept);
        /* A set's members may go on sharing its lock only if they had the same one. */
        bool are_readers = old->kind != ACCOMP_DEPEND_MUTEXINOUTSET &&
                           (!kept->kind || kept->kind == old->kind);
        kept->kind = are_readers ? old->kind : ACCOMP_DEPEND_OUT;
        fold_tasks(&kept->latest, &old->latest);
        fold_tasks(&kept->before, &old->before);
        accomp_check_take_out(&from->dependences, old);
    }
    accomp_check_unlock_briefly();
}

void accomp_check_set_children_aside(accomp_strand *loop)
{
    if (loop->goes_on)
        move_children(&loop->earlier_children, &loop->children);
    forget_children(&loop->children);
    loop->has_waited = false;
}

void accomp_check_taskwait(void)
{
    accomp_strand *strand = accomp_check_strand;
    if (!strand)
        return;
    for (accomp_strand *parent = strand->parent; parent; parent = around(parent)) {
        await_tasks(&parent->children.done, &parent->children.deferred);
        learn(strand, &parent->children.done);
    }
    strand->parent->learned = strand->parent->has_waited = true;
    /* What follows a `simd` loop or a group around the wait may not know of it yet. */
    if (strand == strand->parent)
        forget_dependences(&strand->children);
}

void accomp_check_unlock_task(accomp_strand *strand)
{
    if (strand->record)
        EACH_ITEM(each, strand->record->locks)
            accomp_check_releasing(*each);
}

void accomp_check_end_dependences(accomp_strand *strand)
{
    if (strand->goes_on) {
        accomp_check_set_children_aside(strand);
        move_children(&around(strand)->children, &strand->earlier_children);
        forget_children(&strand->earlier_children);
    }
    forget_children(&strand->children);
    if (!strand->record)
        return;
    accomp_check_lock_briefly();
    accomp_times_join(&strand->record->done, &strand->known);
    release(strand->record);
    accomp_check_unlock_briefly();
}

accomp_task *accomp_check_defer(accomp_site *site, int is_deferrable, int has_dependences)
{
    accomp_strand *maker = accomp_check_strand;
    if (!maker)
        return NULL;
    accomp_task *task = new_task();
    task->is_undeferred = !is_deferrable || omp_in_final();
    task->team = accomp_check_resize(NULL, sizeof *task->team);
    *task->team = (accomp_team){
        .site = site, .side = accomp_check_side, .device = accomp_check_device, .is_task = true};
    task->team->epoch.floor = maker->member->floor;
    task->team->number = maker->member->team->number;
    seal(maker);
    maker->parent->learned = true;
    accomp_check_offer_locks(&task->offered, maker);
    accomp_times_copy(&task->team->before, &maker->known);
    if (has_dependences)
        take_dependences(task, maker->parent, false);
    add_task(&maker->parent->children.deferred, task);
    add_task(&maker->deferred, task);
    task->references++; /* until accomp_check_made_task */
    return task;
}

void accomp_check_made_task(accomp_task *task)
{
    if (!task)
        return;
    accomp_check_lock_briefly();
    if (task->is_undeferred)
        learn(accomp_check_strand, &task->done);
    release(task);
    accomp_check_unlock_briefly();
}

void accomp_check_start_task(accomp_task *task)
{
    if (!task)
        return;
    task->interrupted = accomp_check_strand;
    task->interrupted_list = accomp_check_dependences;
    accomp_check_dependences = (accomp_dependences){0};
    task->team->first_thread = &accomp_check_strand;
    task->team->stack_top = (uintptr_t)__builtin_frame_address(0);
    accomp_check_enter(task->team);
    accomp_check_borrow_locks(accomp_check_strand->member, &task->offered);
    begin(task);
}

void accomp_check_end_task(accomp_task *task)
{
    if (!task)
        return;
    accomp_strand *interrupted = task->interrupted;
    accomp_check_unlock_task(accomp_check_strand);
    accomp_check_strand->record = NULL;
    free(accomp_check_dependences.items);
    accomp_check_dependences = task->interrupted_list;
    accomp_check_leave();
    accomp_check_lock_briefly();
    accomp_times_join(&task->done, &task->team->after);
    accomp_times_free(&task->team->before);
    accomp_times_free(&task->team->after);
    release(task);
    accomp_check_unlock_briefly();
    accomp_check_strand = interrupted;
}

/* The task may begin before or after its event is fulfilled. Whichever is second joins the two. */
static void meet(uint64_t handle, accomp_task *task, const accomp_times *fulfilled)
{
    accomp_check_lock_briefly();
    event *first = accomp_check_look_up(&events, handle, 0);
    if (first && !first->task != !task) {
        accomp_times_join(&(task ? task : first->task)->done, task ? &first->fulfilled : fulfilled);
        if (first->task)
            release(first->task);
        accomp_times_free(&first->fulfilled);
        accomp_check_take_out(&events, first);
    } else {
        first = accomp_check_look_up(&events, handle, sizeof *first);
        if ((first->task = task))
            task->references++;
        else
            accomp_times_copy(&first->fulfilled, fulfilled);
    }
    accomp_check_unlock_briefly();
}

void accomp_check_detach(accomp_task *task, uint64_t handle)
{
    if (task)
        meet(handle, task, NULL);
}

void accomp_check_fulfil(uint64_t handle)
{
    accomp_strand *strand = accomp_check_strand;
    if (strand)
        seal(strand);
    meet(handle, NULL, strand ? &strand->known : &(accomp_times){0});
}
