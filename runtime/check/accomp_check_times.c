/* Sets of times.
 *
 * A loop that takes a lock in each iteration makes sets with as many spans, and copies and joins
 * them each time. So all but a few spans go into a radix tree that is never changed. To copy it is
 * to count a reference, and a join passes over the branches that two trees have in common.
 */
#include <stdlib.h>
#include <string.h>

#include "accomp_check_state.h"

/* Recursive tasks and wavefronts have a span for each level or row, and do better with no tree. */
enum { MOST_SPANS = 1024, MOST_BESIDE_TREE = 16, FEW_SPANS = 4 };
enum { LEAF_BITS = 6, WIDE_SPAN = 1 << 16 };

/* It covers an aligned block of 2^bits times. A leaf has a mask; any other has two halves, which
 * may cover less than their half, or else is full. */
typedef struct accomp_times_node {
    accomp_time first;
    unsigned bits, references;
    uint64_t mask;
    struct accomp_times_node *halves[2];
    uint64_t gatherers[GATHERERS]; /* some of the sets that are known to have all of it */
} node;

static accomp_time low_bits(unsigned bits)
{
    return ((accomp_time)2 << (bits - 1)) - 1;
}

static unsigned bits_between(accomp_time a, accomp_time b)
{
    return 64 - (unsigned)__builtin_clzll((a ^ b) | low_bits(LEAF_BITS));
}

static bool covers(const node *tree, accomp_time time)
{
    return (time & ~low_bits(tree->bits)) == tree->first;
}

static bool is_full(const node *tree)
{
    return tree->mask == UINT64_MAX;
}

static node *retain(node *tree)
{
    if (tree)
        __atomic_fetch_add(&tree->references, 1, __ATOMIC_RELAXED);
    return tree;
}

static void release(node *tree)
{
    if (!tree || __atomic_sub_fetch(&tree->references, 1, __ATOMIC_ACQ_REL))
        return;
    release(tree->halves[0]);
    release(tree->halves[1]);
    free(tree);
}

static node *new_node(accomp_time time, unsigned bits, uint64_t mask)
{
    node *made = accomp_check_resize(NULL, sizeof *made);
    *made = (node){time & ~low_bits(bits), bits, 1, mask, {NULL, NULL}, {0}};
    return made;
}

/* Takes over the references to two trees that lie apart. */
static node *new_fork(node *a, node *b)
{
    unsigned bits = bits_between(a->first, b->first);
    bool fill = is_full(a) && is_full(b) && a->bits == bits - 1 && b->bits == bits - 1;
    node *made = new_node(a->first, bits, fill ? UINT64_MAX : 0);
    if (fill) {
        release(a);
        release(b);
    } else {
        made->halves[a->first > b->first] = a;
        made->halves[a->first < b->first] = b;
    }
    return made;
}

static unsigned references(const node *tree)
{
    return __atomic_load_n(&tree->references, __ATOMIC_RELAXED);
}

/* Of two equal nodes it gives the more used, or else the second, so that sets come to share it. */
static node *unite(node *a, node *b)
{
    if (!a || !b || a == b)
        return retain(a ? a : b);
    bool is_reversed = a->bits == b->bits ? references(a) <= references(b) : a->bits < b->bits;
    if (is_reversed) {
        node *wider = b;
        b = a;
        a = wider;
    }
    if (!covers(a, b->first))
        return new_fork(retain(a), retain(b));
    bool is_peer = a->bits == b->bits;
    if (a->bits == LEAF_BITS || is_full(a) || (is_peer && is_full(b))) {
        uint64_t mask = a->mask | b->mask;
        return mask == a->mask   ? retain(a)
               : mask == b->mask ? retain(b)
                                 : new_node(a->first, LEAF_BITS, mask);
    }
    node *halves[2];
    for (unsigned i = 0; i < 2; i++) {
        node *part = is_peer ? b->halves[i] : (b->first >> (a->bits - 1) & 1) == i ? b : NULL;
        halves[i] = is_reversed ? unite(part, a->halves[i]) : unite(a->halves[i], part);
    }
    node *same = halves[0] == a->halves[0] && halves[1] == a->halves[1]   ? a
                 : halves[0] == b->halves[0] && halves[1] == b->halves[1] ? b
                                                                          : NULL;
    if (!same)
        return new_fork(halves[0], halves[1]);
    release(halves[0]);
    release(halves[1]);
    return retain(same);
}

static void graft(node **tree, node *other)
{
    if (!other || other == *tree)
        return;
    node *old = *tree;
    *tree = unite(old, other);
    release(old);
}

/* For a span within one leaf. */
static uint64_t mask_of(accomp_time first, accomp_time last)
{
    return low_bits((unsigned)(last - first) + 1) << first % 64;
}

static node *tree_of(accomp_time first, accomp_time last)
{
    unsigned bits = bits_between(first, last);
    if (bits == LEAF_BITS)
        return new_node(first, bits, mask_of(first, last));
    if (last - first == low_bits(bits))
        return new_node(first, bits, UINT64_MAX);
    accomp_time middle = last & ~low_bits(bits - 1);
    return new_fork(tree_of(first, middle - 1), tree_of(middle, last));
}

bool accomp_times_in_tree(const node *tree, accomp_time time)
{
    while (covers(tree, time) && tree->halves[0])
        tree = tree->halves[time >> (tree->bits - 1) & 1];
    return covers(tree, time) && tree->mask >> time % 64 & 1;
}

static void move_to_tree(accomp_times *set, accomp_time widest)
{
    node *moved = NULL;
    unsigned kept = 0;
    for (unsigned i = 0; i < set->count; i++) {
        struct accomp_span span = set->spans[i];
        if (span.last - span.first > widest) {
            set->spans[kept++] = span;
            continue;
        }
        node *one = tree_of(span.first, span.last);
        const struct accomp_span *next = &set->spans[i + 1], *end = &set->spans[set->count];
        for (; one->bits == LEAF_BITS && next < end && covers(one, next->last); next++, i++)
            one->mask |= mask_of(next->first, next->last);
        graft(&moved, one);
        release(one);
    }
    set->count = kept;
    graft(&set->tree, moved);
    release(moved);
}

static void reserve(accomp_times *set, unsigned count)
{
    if (count <= set->room)
        return;
    set->room = count + 4;
    set->spans = accomp_check_resize(set->spans, set->room * sizeof *set->spans);
}

static inline void limit_spans(accomp_times *set)
{
    if (set->count <= (set->tree ? MOST_BESIDE_TREE : MOST_SPANS))
        return;
    move_to_tree(set, WIDE_SPAN);
    if (set->count > MOST_BESIDE_TREE / 2)
        move_to_tree(set, UINT64_MAX);
}

void accomp_times_add(accomp_times *set, accomp_time first, accomp_time last)
{
    unsigned at = accomp_times_search(set, first ? first - 1 : 0), end = at;
    for (; end < set->count && set->spans[end].first <= last + 1; end++) {
        first = set->spans[end].first < first ? set->spans[end].first : first;
        last = set->spans[end].last > last ? set->spans[end].last : last;
    }
    if (end != at + 1) {
        reserve(set, set->count + 1);
        memmove(&set->spans[at + 1], &set->spans[end], (set->count - end) * sizeof *set->spans);
        set->count = set->count + 1 - (end - at);
    }
    set->spans[at] = (struct accomp_span){first, last};
    limit_spans(set);
}

static void join_spans(accomp_times *set, const accomp_times *other)
{
    if (!other->count)
        return;
    if (other->count <= FEW_SPANS) {
        for (unsigned i = 0; i < other->count; i++)
            accomp_times_add(set, other->spans[i].first, other->spans[i].last);
        return;
    }
    struct accomp_span merged[2 * MOST_SPANS], *end = merged;
    for (unsigned i = 0, j = 0; i < set->count || j < other->count;) {
        bool is_own =
            j == other->count || (i < set->count && set->spans[i].first < other->spans[j].first);
        struct accomp_span next = is_own ? set->spans[i++] : other->spans[j++];
        if (end == merged || next.first > end[-1].last + 1)
            *end++ = next;
        else if (next.last > end[-1].last)
            end[-1].last = next.last;
    }
    reserve(set, (unsigned)(end - merged));
    set->count = (unsigned)(end - merged);
    memcpy(set->spans, merged, set->count * sizeof *merged);
    limit_spans(set);
}

void accomp_times_join(accomp_times *set, const accomp_times *other)
{
    graft(&set->tree, other->tree);
    join_spans(set, other);
}

/* Gives the part of a tree that the gatherer may lack, and marks all of it as had. */
static node *unmarked_part(node *tree, uint64_t name, unsigned slot)
{
    if (!tree || __atomic_load_n(&tree->gatherers[slot], __ATOMIC_RELAXED) == name)
        return NULL;
    __atomic_store_n(&tree->gatherers[slot], name, __ATOMIC_RELAXED);
    if (!tree->halves[0])
        return retain(tree);
    node *low = unmarked_part(tree->halves[0], name, slot);
    node *high = unmarked_part(tree->halves[1], name, slot);
    return low && high ? new_fork(low, high) : low ? low : high;
}

void accomp_times_gather(accomp_times *set, const accomp_times *other, unsigned slot)
{
    static uint64_t names;
    if (other->tree && !set->name)
        set->name = __atomic_add_fetch(&names, 1, __ATOMIC_RELAXED);
    node *part = unmarked_part(other->tree, set->name, slot);
    graft(&set->tree, part);
    release(part);
    join_spans(set, other);
}

void accomp_times_copy(accomp_times *set, const accomp_times *other)
{
    if (set->tree != other->tree) {
        release(set->tree);
        set->tree = retain(other->tree);
    }
    reserve(set, other->count);
    set->name = 0;
    set->count = other->count;
    if (set->count)
        memcpy(set->spans, other->spans, set->count * sizeof *set->spans);
}

void accomp_times_clear(accomp_times *set)
{
    accomp_times_copy(set, &(accomp_times){0});
}

void accomp_times_free(accomp_times *set)
{
    if (!set->spans && !set->tree)
        return;
    release(set->tree);
    free(set->spans);
    *set = (accomp_times){0};
}
