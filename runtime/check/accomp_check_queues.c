/* Which asynchronous work is known to have ended, by a vector clock for each queue.
 *
 * Each OpenMP `nowait` task and each MPI request is a queue of its own. A queue has a lane of the
 * clocks for as long as its work may be running.
 */
#include "accomp_acc.h"
#include "accomp_check_state.h"

enum { HOST = -1, FIRST_TASK = -16, NUMBERS = 1 << 29, FIRST_MESSAGE = FIRST_TASK - NUMBERS };

typedef struct {
    uint32_t start, end;
    int lane, device, direction;
    uintptr_t data;
    size_t bytes;
    accomp_site *site;
    accomp_times read[2]; /* addresses whose cells have a later read instead: plain, and atomic */
} work;

typedef struct {
    struct accomp_dependence item;
    int queue;
} dependence;

/* For each lane: its work that began up to this time ends before what the owner does next. */
typedef struct {
    uint32_t *items;
    size_t count;
} vector_clock;

struct owner {
    int queue, device;
};

static struct {
    struct lane {
        struct owner owner;
        uint64_t team; /* that it was last used in */
        uint32_t latest;
        vector_clock ended;
    } *items;
    size_t count;
} lanes;
static vector_clock ended_for_host;
static struct {
    work *items;
    size_t count;
} pending;
static struct {
    dependence *items;
    size_t count;
} dependences;
static uintptr_t present_key;
static int present_lane = HOST;
static unsigned task_count;

#define EACH_LANE(name) for (int name = 0; name < (int)lanes.count; name++)

static vector_clock *clock_of_lane(int lane)
{
    return lane == HOST ? &ended_for_host : &lanes.items[lane].ended;
}

static uint32_t ended(int lane, int other)
{
    const vector_clock *times = clock_of_lane(lane);
    return (size_t)other < times->count ? times->items[other] : 0;
}

static void note_ended(int lane, int other, uint32_t time)
{
    if (time <= ended(lane, other))
        return;
    vector_clock *times = clock_of_lane(lane);
    while (times->count <= (size_t)other)
        APPEND(*times, 0);
    times->items[other] = time;
}

static bool is_task(int queue)
{
    return queue <= FIRST_TASK && queue > FIRST_MESSAGE;
}

static struct owner owner_of(int queue)
{
    if (queue == acc_async_noval || queue == acc_async_default)
        queue = acc_get_default_async();
    return (struct owner){queue, queue < 0 ? 0 : accomp_check_device};
}

bool accomp_check_is_deferred(int queue)
{
    queue = owner_of(queue).queue;
    return queue >= 0 || queue <= FIRST_TASK;
}

uintptr_t accomp_check_key_of_queue(int queue)
{
    struct owner owner = owner_of(queue);
    return owner.queue < 0 ? 0 : ~((uintptr_t)owner.queue * ACCOMP_MAX_DEVICES + owner.device);
}

/* HOST if the queue has no lane, and so no work. */
static int find_lane(int queue)
{
    struct owner wanted = owner_of(queue);
    for (int lane = (int)lanes.count - 1; lane >= 0; lane--) {
        struct owner each = lanes.items[lane].owner;
        if (each.queue == wanted.queue && each.device == wanted.device)
            return lane;
    }
    return HOST;
}

/* Whether the host has waited for all that the lane has done, or has itself waited for. */
static bool is_idle(int lane)
{
    bool idle = lanes.items[lane].latest <= ended(HOST, lane);
    for (int other = 0; idle && (size_t)other < lanes.items[lane].ended.count; other++)
        idle = ended(lane, other) <= ended(HOST, other);
    return idle;
}

static int lane_of(int queue)
{
    if (!accomp_check_is_deferred(queue))
        return HOST;
    int lane = find_lane(queue);
    if (lane != HOST)
        return lane;
    for (lane = 0; lane < (int)lanes.count && !is_idle(lane);)
        lane++;
    if (lane == (int)lanes.count)
        APPEND(lanes, (struct lane){0});
    lanes.items[lane].owner = owner_of(queue);
    lanes.items[lane].team = accomp_check_team_number();
    return lane;
}

static uint32_t ended_for(int lane, int other)
{
    uint32_t own = lane == other ? UINT32_MAX : ended(lane, other);
    return own > ended(HOST, other) ? own : ended(HOST, other);
}

static bool may_overlap(const work *earlier, int lane)
{
    return earlier->start > ended_for(lane, earlier->lane);
}

static void note_end_in_team(const work *done)
{
    USE_DEVICE(done->device);
    int queue = lanes.items[done->lane].owner.queue;
    accomp_awaited awaited = {done->start, done->end ? done->end : accomp_run.clock,
                              accomp_check_key_of_queue(queue), done->site, 0};
    accomp_check_note_wait(awaited, is_task(queue) ? ACCOMP_ALL_TASKS : ACCOMP_ALL_QUEUES,
                           done->direction, done->data, done->bytes);
}

static void drop_ended_work(void)
{
    EACH_ITEM(each, pending)
        if (accomp_check_strand && !may_overlap(each, HOST) && !is_implied_scalar(each->site))
            note_end_in_team(each);
    size_t kept = 0;
    EACH_ITEM(each, pending)
        if (may_overlap(each, HOST)) {
            pending.items[kept++] = *each;
        } else {
            accomp_times_free(&each->read[0]);
            accomp_times_free(&each->read[1]);
        }
    pending.count = kept;
    accomp_run.displaces &= kept > 0;
}

static void order(int awaited, int lane)
{
    if (awaited == HOST || awaited == lane)
        return;
    EACH_ITEM(time, lanes.items[awaited].ended)
        note_ended(lane, (int)(time - lanes.items[awaited].ended.items), *time);
    note_ended(lane, awaited, lanes.items[awaited].latest);
}

static void forget_dependences_of(uint64_t team)
{
    size_t kept = 0;
    EACH_ITEM(each, dependences) {
        int lane = find_lane(each->queue);
        if (lane != HOST && lanes.items[lane].team != team)
            dependences.items[kept++] = *each;
    }
    dependences.count = kept;
}

void accomp_check_wait_for_tasks(uint64_t team)
{
    if (accomp_check_side || !task_count)
        return;
    accomp_check_lock();
    EACH_LANE(lane)
        if (is_task(lanes.items[lane].owner.queue) && lanes.items[lane].team == team)
            order(lane, HOST);
    forget_dependences_of(team);
    drop_ended_work();
    accomp_check_learn_of_ends(0, ACCOMP_ALL_TASKS);
    accomp_check_unlock();
}

void accomp_check_wait(int awaited, int queue)
{
    if (awaited == ACCOMP_ALL_TASKS) {
        accomp_check_wait_for_tasks(accomp_check_team_number());
        return;
    }
    if (accomp_check_side || !accomp_run.operations)
        return;
    accomp_check_lock();
    int lane = lane_of(queue), own = find_lane(awaited);
    bool may_have_joined = own == HOST || lanes.items[own].ended.count;
    if (awaited == ACCOMP_ALL_QUEUES) {
        EACH_LANE(other) {
            struct owner each = lanes.items[other].owner;
            if (each.queue >= 0 && each.device == accomp_check_device)
                order(other, lane);
        }
    } else {
        order(own, lane);
    }
    if (lane == HOST)
        drop_ended_work();
    uintptr_t key = may_have_joined ? 0 : accomp_check_key_of_queue(awaited);
    accomp_check_learn_of_ends(key, ACCOMP_ALL_QUEUES);
    accomp_check_unlock();
}

void accomp_check_wait_on(int device, int awaited, int queue)
{
    if ((device = accomp_check_resolve(device)) == ACCOMP_NO_DEVICE)
        return;
    USE_DEVICE(device);
    accomp_check_wait(awaited, queue);
}

int accomp_check_task(void)
{
    return FIRST_TASK - (int)(__atomic_fetch_add(&task_count, 1, __ATOMIC_RELAXED) % NUMBERS);
}

int accomp_check_message_queue(void)
{
    return accomp_check_task() - NUMBERS;
}

static bool must_follow(const struct accomp_dependence *later,
                        const struct accomp_dependence *earlier)
{
    if (later->kind == ACCOMP_DEPEND_ALL || earlier->kind == ACCOMP_DEPEND_ALL)
        return true;
    bool in_one_set = later->kind == earlier->kind &&
                      (later->kind == ACCOMP_DEPEND_IN || later->kind == ACCOMP_DEPEND_INOUTSET);
    return later->address == earlier->address && !in_one_set;
}

void accomp_check_depend(int queue)
{
    if (accomp_check_side || (!accomp_run.operations && !accomp_check_is_deferred(queue)))
        return;
    accomp_check_lock();
    int lane = lane_of(queue);
    EACH_ITEM(item, accomp_check_dependences) {
        size_t kept = 0;
        EACH_ITEM(earlier, dependences) {
            if (must_follow(item, &earlier->item))
                order(find_lane(earlier->queue), lane);
            /* Whatever would follow the earlier one follows this. */
            if (item->kind != ACCOMP_DEPEND_OUT || earlier->item.kind == ACCOMP_DEPEND_ALL ||
                item->address != earlier->item.address)
                dependences.items[kept++] = *earlier;
        }
        dependences.count = kept;
        if (lane != HOST)
            APPEND(dependences, (dependence){*item, queue});
    }
    if (lane == HOST)
        drop_ended_work();
    accomp_check_learn_of_ends(0, ACCOMP_ALL_TASKS);
    accomp_check_unlock();
}

bool accomp_check_runs_alone(void)
{
    return present_lane == HOST && accomp_run.horizon == accomp_run.start;
}

void accomp_check_begin(accomp_site *site, int queue, int direction, uintptr_t data, size_t bytes)
{
    if (pending.count && !pending.items[pending.count - 1].end)
        pending.items[pending.count - 1].end = accomp_run.clock;
    uint32_t now = accomp_run.start = accomp_run.horizon = accomp_check_tick();
    accomp_run.innermost = now;
    accomp_run.operations++;
    int lane = present_lane = lane_of(queue);
    for (int other = 0; pending.count && other < (int)lanes.count; other++) {
        uint32_t known = ended_for(lane, other);
        if (lanes.items[other].latest > known && known < accomp_run.horizon)
            accomp_run.horizon = known + 1;
    }
    present_key = accomp_check_key_of_queue(queue);
    accomp_run.horizon = accomp_check_horizon_of_team(accomp_run.horizon);
    if (lane == HOST)
        return;
    APPEND(pending, (work){now, 0, lane, accomp_check_device, direction, data, bytes, site, {{0}}});
    lanes.items[lane].latest = now;
}

static work *unordered_work(uint32_t time)
{
    work *found = LAST_UP_TO(pending, start, time);
    return found && time <= found->end && may_overlap(found, present_lane) ? found : NULL;
}

accomp_site *accomp_check_unordered(uint32_t time)
{
    const work *found = unordered_work(time);
    return found ? found->site : accomp_check_awaited_by_another(time, present_key);
}

void accomp_check_displace_read(const accomp_cell *cell, uintptr_t address)
{
    work *reader = unordered_work(cell->read);
    if (!reader)
        return;
    uintptr_t last = address | ((1u << page_at(address)->shift) - 1);
    accomp_check_lock_briefly();
    accomp_times_add(&reader->read[!!(cell->state & ATOMIC_READ)], address, last);
    accomp_run.displaces = true;
    accomp_check_unlock_briefly();
}

accomp_site *accomp_check_unordered_reader(const accomp_cell *cell, uintptr_t address, bool atomic)
{
    if (cell->read < accomp_run.horizon)
        return NULL;
    accomp_site *found =
        atomic && cell->state & ATOMIC_READ ? NULL : accomp_check_unordered(cell->read);
    if (found || !accomp_run.displaces)
        return found;
    accomp_check_lock_briefly();
    EACH_ITEM(each, pending)
        if (may_overlap(each, present_lane) &&
            (accomp_times_contain(&each->read[0], address) ||
             (!atomic && accomp_times_contain(&each->read[1], address))))
            found = each->site;
    accomp_check_unlock_briefly();
    return found;
}

accomp_site *accomp_check_in_flight(accomp_cell *cell, uintptr_t address, bool writes, int queue)
{
    bool any = false;
    accomp_check_lock();
    accomp_site *found = accomp_check_message_using(address, writes, &any);
    int lane = lane_of(queue);
    for (size_t i = pending.count; i-- > 0 && !found;) {
        const work *each = &pending.items[i];
        if (address - each->data >= each->bytes || !may_overlap(each, HOST))
            continue;
        any = true;
        if ((writes || each->direction == ACCOMP_FROM) && may_overlap(each, lane))
            found = each->site;
    }
    if (!any && !found)
        cell->state &= ~IN_FLIGHT;
    accomp_check_unlock();
    return found;
}

bool accomp_check_meets_host_use(uintptr_t start, size_t bytes, bool writes)
{
    if (accomp_check_has_host_buffers())
        return true;
    for (size_t i = 0; i < pending.count && accomp_run.horizon < accomp_run.start; i++) {
        const work *each = &pending.items[i];
        bool overlaps = each->data < start + bytes && start < each->data + each->bytes;
        if (overlaps && (writes || each->direction == ACCOMP_FROM) &&
            may_overlap(each, present_lane))
            return true;
    }
    return false;
}

bool accomp_check_is_being_transferred(uintptr_t start, size_t bytes)
{
    EACH_ITEM(each, pending)
        if (each->data < start + bytes && start < each->data + each->bytes)
            return true;
    return false;
}

void accomp_check_visit_queue_times(void (*visit)(uint32_t *))
{
    EACH_ITEM(each, pending) {
        visit(&each->start);
        visit(&each->end);
    }
    accomp_check_visit_awaited_times(visit);
    EACH_ITEM(time, ended_for_host)
        visit(time);
    EACH_ITEM(each, lanes) {
        visit(&each->latest);
        EACH_ITEM(time, each->ended)
            visit(time);
    }
}
