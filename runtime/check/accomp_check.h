/* What code built by `accomp check` or with -fsanitize=offload calls.
 *
 * The program has one copy of its memory. Beside each element that has been on the device lies a
 * shadow cell, which says what the two copies of a real run would hold.
 */
#ifndef ACCOMP_CHECK_H
#define ACCOMP_CHECK_H

#include <stddef.h>
#include <stdint.h>

/* Compilers take a `const` pointer argument for a read, and the hooks are given unset variables. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#pragma GCC diagnostic ignored "-Wuninitialized"

/* A place in the user's source. In `name`, each # stands for a subscript. */
typedef struct {
    const char *file, *name, *clause;
    int line, column;
    uint32_t flags;
    uint16_t id, reported;
    uint32_t mark; /* see accomp_check_stamps.h */
    uint64_t place_sources, value_sources; /* of a GANG_STORE: see repeated_stores.py */
} accomp_site;

enum {
    ACCOMP_SITE_SCALAR = 1,
    ACCOMP_SITE_RECORD = 2,
    ACCOMP_SITE_ATOMIC = 4,
    ACCOMP_SITE_OPENMP = 8,
    ACCOMP_SITE_IMPLICIT = 16,
    ACCOMP_SITE_MEMBER = 32, /* reached through a pointer or an allocatable in a record */
    ACCOMP_SITE_ON_HOST = 64, /* the first value of a firstprivate copy, which the host reads */
    ACCOMP_SITE_MOVED = 128,  /* copied and not used, so it may be unset */
    ACCOMP_SITE_GLOBAL = 256,
    ACCOMP_SITE_GANG_STORE = 512,    /* every gang may make this store */
    ACCOMP_SITE_HIDES_COPIES = 1024, /* a region with copies whose addresses we are not told */
    ACCOMP_SITE_COMBINED = 2048,     /* the threads' results of a clause, which arrive in turn */
    ACCOMP_SITE_ACROSS_TEAMS = 4096, /* a loop whose iterations no lock keeps apart */
    ACCOMP_SITE_MESSAGE = 8192,         /* an MPI call */
    ACCOMP_SITE_DEVICE_ADDRESS = 16384, /* through a variable of `use_device` */
    ACCOMP_SITE_COPIED = 32768,         /* read only to be stored in another array */
    ACCOMP_SITE_COPY_TARGET = 1 << 16,  /* that store */
    ACCOMP_SITE_CONCURRENT = 1 << 17,   /* a DO CONCURRENT */
    ACCOMP_SITE_ANY_THREAD = 1 << 18,   /* it does not depend on which thread of its team runs it */
    ACCOMP_SITE_ANY_TEAM = 1 << 19,     /* nor on which team of its region */
    ACCOMP_SITE_LEAGUE = 1 << 20,       /* a loop whose iterations are a region's gangs */
    ACCOMP_SITE_DISCARDED = 1 << 21,    /* a store to a firstprivate copy */
    ACCOMP_SITE_MERGEABLE = 1 << 22,    /* or to a task's, which may be the variable itself */
    ACCOMP_SITE_BIT_FIELD = 1 << 23,    /* it covers the neighbouring bit-fields too */
    ACCOMP_SITE_ACCUMULATES = 1 << 24,  /* read only to update the same variable */
    ACCOMP_SITE_ANY_RUNNER = 1 << 25,   /* it does not depend on which thread runs its task */
    ACCOMP_SITE_VARIES = 1 << 26,       /* a store of a value that changes within its loop */
    ACCOMP_SITE_STATIC = 1 << 27,       /* a routine's static variable, which nothing privatises */
    ACCOMP_SITE_LOOKED_UP = 1 << 28,    /* the runtime has read its line, for a comment that */
    ACCOMP_SITE_MAY_RACE = 1 << 29,     /* silences its races */
    ACCOMP_SITE_ANY_ORDER = 1 << 30     /* DO CONCURRENT may pass it on, as with `reduce` */
};
#define ACCOMP_SITE_LISTED_SHARED (1u << 31) /* by a DO CONCURRENT around it */

#define ACCOMP_ANY_SITE(place, value, file, line, column, name, clause, flags)      \
    __extension__({                                                                 \
        static accomp_site accomp_here = {                                          \
            file, name, clause, line, column, flags, 0, 0, 0, place, value};        \
        &accomp_here;                                                               \
    })
#define ACCOMP_SITE(...) ACCOMP_ANY_SITE(0, 0, __VA_ARGS__)
#define ACCOMP_GANG_SITE(...) ACCOMP_ANY_SITE(__VA_ARGS__ | ACCOMP_SITE_GANG_STORE)

/* Where this thread is. In a device team, races are found by strands, as on the host. */
enum { ACCOMP_ON_HOST, ACCOMP_ON_DEVICE, ACCOMP_IN_DEVICE_TEAM };
/* Position-independent code would otherwise call a function to find these, at every access. */
#define ACCOMP_THREAD_STATE __attribute__((tls_model("initial-exec"))) _Thread_local
extern ACCOMP_THREAD_STATE int accomp_check_side;

static inline int accomp_check_where(void)
{
    return accomp_check_side;
}

typedef struct accomp_team accomp_team;
typedef struct accomp_strand accomp_strand;
/* The work that this thread is doing for an OpenMP team, if any: see accomp_check_strands.h. */
extern ACCOMP_THREAD_STATE accomp_strand *accomp_check_strand;

/* Each device has its own shadow. The first has a page wherever any has one. */
enum { ACCOMP_PAGE_BITS = 12, ACCOMP_TABLE_BITS = 20, ACCOMP_TABLES = 1 << 16 };
enum { ACCOMP_MAX_DEVICES = 8, ACCOMP_CURRENT_DEVICE = -2, ACCOMP_NO_DEVICE = -1 };
extern struct accomp_page **accomp_check_tables[ACCOMP_MAX_DEVICES][ACCOMP_TABLES];

static inline struct accomp_page *accomp_check_page_of(int device, uintptr_t address)
{
    uintptr_t number = address >> ACCOMP_PAGE_BITS;
    struct accomp_page **table =
        accomp_check_tables[device][(uint16_t)(number >> ACCOMP_TABLE_BITS)];
    return table ? table[number & ((1 << ACCOMP_TABLE_BITS) - 1)] : NULL;
}

#define accomp_check_page(address) accomp_check_page_of(0, address)

/* Accesses. Each gives true if it has a finding, which accomp_check_describe then reports. */
int accomp_check_read(uintptr_t address, size_t bytes, accomp_site *site);
int accomp_check_write(uintptr_t address, size_t bytes, accomp_site *site);
/* `address` was reached through the pointer or the descriptor at `slot`. */
int accomp_check_through(uintptr_t address, uintptr_t slot, accomp_site *site);
/* These look for races between strands, and for nothing else. */
int accomp_check_read_in_team(uintptr_t address, size_t bytes, accomp_site *site);
int accomp_check_write_in_team(uintptr_t address, size_t bytes, accomp_site *site);
/* For a block of the heap that is about to be freed. */
int accomp_check_freeing(uintptr_t block, uintptr_t unused, accomp_site *site);
void accomp_check_describe(const long *subscripts);

#define ACCOMP_CHECK(check, watched, address, extent, site, ...)                        \
    __extension__({                                                                     \
        uintptr_t accomp_at = (uintptr_t)(address);                                     \
        if (__builtin_expect((watched) && check(accomp_at, (uintptr_t)(extent), site), 0)) \
            accomp_check_describe((const long[]){__VA_ARGS__});                         \
    })
#define ACCOMP_WATCHED \
    (((uintptr_t)accomp_check_strand | (unsigned)accomp_check_side) || accomp_check_page(accomp_at))
#define ACCOMP_READ_POINTER(...) \
    ACCOMP_CHECK(accomp_check_read_in_team, accomp_check_strand, __VA_ARGS__)
#define ACCOMP_WRITE_POINTER(...) \
    ACCOMP_CHECK(accomp_check_write_in_team, accomp_check_strand, __VA_ARGS__)
#define ACCOMP_FREE_POINTER(...) ACCOMP_CHECK(accomp_check_freeing, 1, __VA_ARGS__)
#define ACCOMP_READ(...) ACCOMP_CHECK(accomp_check_read, ACCOMP_WATCHED, __VA_ARGS__)
#define ACCOMP_WRITE(...) ACCOMP_CHECK(accomp_check_write, ACCOMP_WATCHED, __VA_ARGS__)
#define ACCOMP_READ_MANY(...) ACCOMP_CHECK(accomp_check_read, 1, __VA_ARGS__)
#define ACCOMP_WRITE_MANY(...) ACCOMP_CHECK(accomp_check_write, 1, __VA_ARGS__)

/* Before a loop nest: each array that it may write, then a window on each that it only reads. */
void accomp_check_survey(void);
void accomp_check_will_write(uintptr_t array);
uintptr_t accomp_check_window(uintptr_t array);
size_t accomp_check_window_size(void);

/* Only a race is looked for when the host reads a pointer. A nest's variable is born unset. */
typedef enum {
    ACCOMP_SKIPS,
    ACCOMP_READS,
    ACCOMP_WRITES,
    ACCOMP_READS_POINTER,
    ACCOMP_UNSETS
} accomp_verb;

/* One access of a loop, whose address moves by a fixed stride. */
typedef struct {
    uintptr_t first, last;
    size_t bytes;
    accomp_site *site;
    accomp_verb verb;
} accomp_stream;

typedef enum {
    ACCOMP_WHOLE_LOOP,
    ACCOMP_STRANDLESS, /* its iterations are strands only if this fails */
    ACCOMP_PART_OF_LOOP /* its other accesses keep their hooks */
} accomp_strip_kind;

/* Gives true if it has checked the streams, and false if their hooks must. The iterations are those
 * of a device's `level`, or the next steps of `strand`, or in order. */
int accomp_check_strip(size_t trips, int level, accomp_strand *strand, accomp_strip_kind kind,
                       const accomp_stream *streams, size_t count);
#define ACCOMP_ROW(...) {__VA_ARGS__}
#define ACCOMP_STRIP(trips, level, strand, kind, ...)                                             \
    __extension__({                                                                               \
        const accomp_stream accomp_streams[] = {__VA_ARGS__};                                     \
        accomp_check_strip((size_t)(trips), level, strand, kind, accomp_streams,                  \
                           sizeof accomp_streams / sizeof *accomp_streams);                       \
    })

/* A rectangular loop nest, and its accesses in the order of the source. */
enum { ACCOMP_NEST_DEPTH = 8 };
typedef struct {
    size_t trips;
    int is_parallel;
} accomp_nest_loop;

typedef struct {
    uintptr_t first;
    uintptr_t last[ACCOMP_NEST_DEPTH]; /* with one loop at its end; 0 if that does not move it */
    size_t bytes;
    accomp_site *site;
    accomp_verb verb;
    int is_certain; /* it is under no condition */
    int depth;
    int home;             /* for a variable of the nest's own, the loops around its declaration */
    size_t offset, limit; /* of `first` in an array of fixed size, and that size */
    int loops[ACCOMP_NEST_DEPTH];
} accomp_nest_access;

/* If one of the first two gives true, the accesses are listed. Then the last gives true if it has
 * checked all of the nest, and false if it has done nothing. */
int accomp_check_open_nest(int level);
int accomp_check_open_host_nest(int is_teams_work);
void accomp_check_nest_access(const accomp_nest_access *access);
int accomp_check_nest(const accomp_nest_loop *loops);
#define ACCOMP_NEST_ACCESS(...) accomp_check_nest_access(&(const accomp_nest_access){__VA_ARGS__})
#define ACCOMP_NEST(...) accomp_check_nest((const accomp_nest_loop[]){__VA_ARGS__})

#define ACCOMP_IN_WINDOW(start, size, address, bytes) ((address) - (start) < ((size) & -(bytes)))
#define ACCOMP_WITHIN(start, size, first, last, bytes) \
    (ACCOMP_IN_WINDOW(start, size, first, bytes) && ACCOMP_IN_WINDOW(start, size, last, bytes))

/* An access at `offset` in an array of fixed size. */
int accomp_check_overrun(accomp_site *site);
#define ACCOMP_IS_OUTSIDE(offset, bytes, site) ((offset) >= (bytes) && accomp_check_overrun(site))
#define ACCOMP_INSIDE(...) ACCOMP_CHECK(ACCOMP_IS_OUTSIDE, 1, __VA_ARGS__)

/* The bytes of a record that an initialiser sets. They are looked for once. */
typedef struct {
    size_t start, bytes;
} accomp_bits;
accomp_bits accomp_check_find_bits(const void *probe, size_t bytes, accomp_bits *known);
#define ACCOMP_BITS(record, ...)                                                          \
    __extension__({                                                                       \
        static const __typeof__(*(record)) accomp_probe = __VA_ARGS__;                    \
        static accomp_bits accomp_known;                                                  \
        accomp_check_find_bits((const void *)&accomp_probe, sizeof accomp_probe, &accomp_known); \
    })
#define ACCOMP_BITS_START(record, ...) \
    ((uintptr_t)(record) + ACCOMP_BITS(record, __VA_ARGS__).start)
#define ACCOMP_BITS_SIZE(record, ...) (ACCOMP_BITS(record, __VA_ARGS__).bytes)

/* A buffer of an MPI call. Its role is a sum of these; the root is the call's `peer`. */
enum {
    ACCOMP_MPI_WRITES = 1,
    ACCOMP_MPI_AT_ROOT = 2,
    ACCOMP_MPI_NOT_AT_ROOT = 4,
    ACCOMP_MPI_FOR_EACH_RANK = 8,
    ACCOMP_MPI_NONBLOCKING = 16,
    ACCOMP_MPI_FORTRAN = 32,
    ACCOMP_MPI_RECEIVES = 64,   /* its peer may be any */
    ACCOMP_MPI_BETWEEN_TWO = 128,
    ACCOMP_MPI_PERSISTENT = 256, /* the buffer is used each time that the request is started */
    ACCOMP_MPI_WAS_LENT = 512    /* and was a device address when the request was made */
};
uintptr_t accomp_check_describe_message(int role, long count, const void *counts,
                                        const void *displacements, intptr_t type,
                                        intptr_t communicator, int peer);
/* The status of the receive that has just been described, which says how much came. */
void accomp_check_describe_status(uintptr_t status);
/* After a nonblocking call, and before its buffers are described. */
void accomp_check_request(uintptr_t request, size_t bytes, int role);
/* Around a call that may complete some of an array of requests. */
void accomp_check_before_completion(uintptr_t requests, size_t bytes, long count);
/* With `has_ended`, so have those at the `count` positions, counted from `first`, or else all. */
void accomp_check_after_completion(int has_ended, const int *positions, long count, int first);
void accomp_check_start_requests(uintptr_t requests, size_t bytes, long count, accomp_site *site);
void accomp_check_complete_request(int64_t handle);
void accomp_check_complete_all_messages(void);
/* Code that we cannot see was given this, and may have waited for requests. */
void accomp_check_find_completed_requests(const volatile void *argument);
int accomp_check_message(uintptr_t buffer, uintptr_t description, accomp_site *site);
#define ACCOMP_MESSAGE_MANY(...) ACCOMP_CHECK(accomp_check_message, 1, __VA_ARGS__)

/* Which of the host's pointers are device addresses. Until it has one, each is one test. */
extern int accomp_check_has_exposed_data;
#define ACCOMP_IF_EXPOSED(call) \
    (__builtin_expect(accomp_check_has_exposed_data, 0) ? (void)(call) : (void)0)
#define ACCOMP_EXPOSED_AND(call) (__builtin_expect(accomp_check_has_exposed_data, 0) && (call))
/* Whether a `host_data` that names the data has given the device's address for it. */
int accomp_check_is_lent(uintptr_t data);
/* After a pointer or a descriptor is stored, and after it is loaded. */
void accomp_check_note_pointer(uintptr_t slot, int is_device);
int accomp_check_holds_device(uintptr_t slot);
/* After a record is copied, or set in another way if `from` is 0. */
void accomp_check_copy_pointers(uintptr_t to, uintptr_t from, size_t bytes);
/* For an argument of the next call; for the result, the position is -1. */
void accomp_check_pass(long position, int is_device);
int accomp_check_passed(long position);
void accomp_check_end_passing(void);
/* The next access is through a device address. */
void accomp_check_via_device(uintptr_t address);
#define ACCOMP_NOTE_POINTER(...) ACCOMP_IF_EXPOSED(accomp_check_note_pointer(__VA_ARGS__))
#define ACCOMP_HOLDS_DEVICE(slot) ACCOMP_EXPOSED_AND(accomp_check_holds_device(slot))
#define ACCOMP_COPY_POINTERS(...) ACCOMP_IF_EXPOSED(accomp_check_copy_pointers(__VA_ARGS__))
#define ACCOMP_PASS(...) ACCOMP_IF_EXPOSED(accomp_check_pass(__VA_ARGS__))
#define ACCOMP_PASSED(position) ACCOMP_EXPOSED_AND(accomp_check_passed(position))
#define ACCOMP_END_PASSING() ACCOMP_IF_EXPOSED(accomp_check_end_passing())
#define ACCOMP_VIA(is_device, address) \
    (__builtin_expect(is_device, 0) ? accomp_check_via_device(address) : (void)0)

/* Memory's life. On the device, `sharing` is a sum of these. */
enum {
    ACCOMP_PER_GANG = 1, /* a loop's `grain` is one of the first three, too */
    ACCOMP_PER_WORKER = 2,
    ACCOMP_PER_LANE = 3,
    ACCOMP_FOR_NEXT_LOOP = 4, /* the next loop's iterations each have their own */
    ACCOMP_FOR_THIS_LOOP = 8, /* the same, for the loop that is running */
    ACCOMP_IS_SCALAR = 16,
    ACCOMP_STARTS_UNSET = 32
};
void accomp_check_born(const volatile void *data, size_t bytes, int sharing);
/* Before each use of a device routine's static variable, which no clause brings to the device. */
void accomp_check_static(const volatile void *data, size_t bytes);
/* A block that the C library has made, of a size that only it knows. */
void accomp_check_born_in_heap(const volatile void *block);
/* A block of the heap; 0 bytes if its size is not certain. */
void accomp_check_allocated(const volatile void *data, size_t bytes);
void accomp_check_freed(const volatile void *block);

/* Code that was not instrumented may have written from here on. */
void accomp_check_foreign(const volatile void *data);

/* Each instrumented function counts its calls, so a caller can tell whether it called one. */
extern ACCOMP_THREAD_STATE long accomp_check_call_count;

/* The latest function or array to take room on this thread's stack, and where that stack ends. */
typedef struct {
    accomp_site *site;
    size_t bytes;
    uintptr_t limit;
} accomp_frame;
extern ACCOMP_THREAD_STATE accomp_frame accomp_check_frame;
/* Gives the top of this thread's stack. */
uintptr_t accomp_check_measure_stack(void);
/* Stops the program unless the stack has so many more bytes. */
void accomp_check_room(size_t bytes);

#define ACCOMP_FRAME(place, size, is_allocated)                                 \
    __extension__({                                                             \
        ptrdiff_t accomp_bytes = (ptrdiff_t)(size);                             \
        accomp_check_frame.site = place;                                        \
        accomp_check_frame.bytes = accomp_bytes > 0 ? (size_t)accomp_bytes : 0; \
        if (accomp_bytes > 0 || __builtin_expect(!accomp_check_frame.limit, 0)) \
            accomp_check_room(is_allocated ? 0 : accomp_check_frame.bytes);     \
    })
#define ACCOMP_GROW(place, size) ACCOMP_FRAME(place, size, 0)
#define ACCOMP_ENTER_FRAME(place, size) (accomp_check_call_count++, ACCOMP_FRAME(place, size, 1))

static inline long accomp_check_calls(void)
{
    return accomp_check_call_count;
}

/* A region ends with this value in its copy of an implicitly firstprivate variable. */
void accomp_check_lose(uintptr_t variable, size_t bytes, accomp_site *site);
#define ACCOMP_LOSE(variable, value, site)                                           \
    __extension__({                                                                  \
        __typeof__(value) accomp_old = *(variable), accomp_new = (value);            \
        if (accomp_old != accomp_new && (accomp_old == accomp_old || accomp_new == accomp_new)) \
            accomp_check_lose((uintptr_t)(variable), sizeof accomp_old, site);       \
    })

/* A device's parallel loops, and its gangs. */
int accomp_check_loop(accomp_site *site, int grain);
void accomp_check_loop_end(int level);
/* From here on, the region's code outside its gang loops is what every gang runs. */
void accomp_check_every_gang(void);
/* The sources that differ among the gangs in the routine that is running, if all of them run it;
 * otherwise 0. Bit 0 always does, and the next are the arguments. */
extern ACCOMP_THREAD_STATE uint64_t accomp_check_own_sources;
#define ACCOMP_IN_REGION ((uint64_t)1 << 63)
/* Given the sources of a call's path and of each argument, it gives the caller's own. */
uint64_t accomp_check_begin_gang_call(const uint64_t *sources, size_t count);
/* Before a routine returns: the sources of its result, and of what each argument points to. */
void accomp_check_gang_outputs(const uint64_t *sources, size_t count);
/* Given ACCOMP_IN_REGION or 0, and then the source that each of those outputs is to the caller. */
void accomp_check_end_gang_call(uint64_t outer, const uint64_t *sources, size_t count);

#define ACCOMP_WITH_SOURCES(call, ...)                                       \
    __extension__({                                                          \
        static const uint64_t accomp_sources[] = {__VA_ARGS__};              \
        const size_t accomp_count = sizeof accomp_sources / sizeof(uint64_t); \
        call;                                                                \
    })
#define ACCOMP_BEGIN_GANG_CALL(...)                                                    \
    ACCOMP_WITH_SOURCES(*accomp_sources & ACCOMP_IN_REGION || accomp_check_own_sources \
                            ? accomp_check_begin_gang_call(accomp_sources, accomp_count) \
                            : 0,                                                       \
                        __VA_ARGS__)
#define ACCOMP_GANG_OUTPUTS(...)                                                       \
    ACCOMP_WITH_SOURCES(if (accomp_check_own_sources)                                  \
                            accomp_check_gang_outputs(accomp_sources, accomp_count),   \
                        __VA_ARGS__)
#define ACCOMP_END_GANG_CALL(outer, ...)                                                       \
    ACCOMP_WITH_SOURCES(if ((outer) || accomp_check_own_sources)                               \
                            accomp_check_end_gang_call(outer, accomp_sources, accomp_count),   \
                        __VA_ARGS__)

/* For a gang loop in such a region, or one that is not its region's only one. */
void accomp_check_gang_loop(int level);
void accomp_check_gang_iteration(int level);
void accomp_check_gang_loop_end(int level);
/* For a routine's gang loop: its level if the caller has several gangs, and otherwise none. */
int accomp_check_if_every_gang(int level);
/* Around a loop that the gangs may share, if it is not known which has which iteration. */
void accomp_check_unnumbered_loop(int change);
/* The teams of a region take turns. The other two correct the library's answer. */
void accomp_check_play_team(int level, int number, int count);
int accomp_check_team_num(int answer);
int accomp_check_num_teams(int answer);
/* Code that we cannot see may have asked for the team's number. */
void accomp_check_may_know_team(void);
void accomp_check_exclusive(int change);
/* Around the code that adds a gang's result to a reduction's variable. */
void accomp_check_combining(int change);
/* Code that knows its thread's number can keep to data of its own, as one thread cannot show. */
void accomp_check_identified(void);
/* The same for the strands alone. A thread that remembers its share knows as much. */
void accomp_check_identify_members(void);

/* How many of this thread's unfinished calls may depend on its number. A function's accesses are
 * ANY_THREAD only while there is none. */
extern ACCOMP_THREAD_STATE int accomp_check_personal_calls;

static inline void accomp_check_personal_call(int change)
{
    accomp_check_personal_calls += change;
}

/* OpenMP teams. With `pretends`, one thread runs what the source gives to several. */
accomp_team *accomp_check_fork(accomp_site *site, int pretends);
void accomp_check_enter(accomp_team *team);
void accomp_check_leave(void);
void accomp_check_join_team(accomp_team *team);
/* Before the thread may have to wait for another, and where it may be spinning. */
void accomp_check_give_up_turn(void);
void accomp_check_poll(void);
/* Before and after a barrier. */
void accomp_check_arrive(void);
void accomp_check_depart(void);

/* Kinds of strand, and what `size` is for each. */
enum {
    ACCOMP_CHECKED,          /* none: the loop has been checked as a whole */
    ACCOMP_FIXED_SHARES,     /* a static schedule; the chunk size */
    ACCOMP_ANY_SHARES,       /* other worksharing; the chunk size */
    ACCOMP_TASK_SHARES,      /* a `taskloop`; 1, or 0 if it is not split */
    ACCOMP_LANES,            /* a `simd` loop; its `safelen`, or 0 */
    ACCOMP_CONCURRENT,       /* DO CONCURRENT; 1 */
    ACCOMP_TASK,             /* whether it may be deferred */
    ACCOMP_GROUP
};
/* Gives NULL, which the others accept, if nothing can run at the same time. */
accomp_strand *accomp_check_branch(accomp_site *site, int kind, long size);
/* Static loops of one `shape` are shared out alike. With `goes_on`, no barrier follows. */
void accomp_check_describe_shares(accomp_strand *strand, long shape, int goes_on);
void accomp_check_next_strand(accomp_strand *strand);
void accomp_check_merge(accomp_strand *strand);
void accomp_check_taskwait(void);

/* Before a directive with `depend` clauses: they are listed anew, one item at a time. */
enum {
    ACCOMP_DEPEND_IN = 1,
    ACCOMP_DEPEND_OUT,
    ACCOMP_DEPEND_INOUTSET,
    ACCOMP_DEPEND_MUTEXINOUTSET,
    ACCOMP_DEPEND_ALL /* `omp_all_memory` */
};
void accomp_check_list_dependences(void);
void accomp_check_depends(const volatile void *address, int kind);
/* Each task that really is deferred depends on this, and writes it if C cannot list its items. */
extern char accomp_check_all_memory;
/* The listed dependences are those of this task, or of a wait. */
void accomp_check_await(accomp_strand *task);
void accomp_check_await_dependences(void);

/* A task that cannot run at once: before and after it is made, and at each end of its body. */
typedef struct accomp_task accomp_task;
accomp_task *accomp_check_defer(accomp_site *site, int is_deferrable, int has_dependences);
void accomp_check_made_task(accomp_task *task);
void accomp_check_start_task(accomp_task *task);
void accomp_check_end_task(accomp_task *task);
/* The task lasts until its event is fulfilled. */
void accomp_check_detach(accomp_task *task, uint64_t event);
void accomp_check_fulfil(uint64_t event);

static inline void accomp_check_step(accomp_strand *strand)
{
    if (strand)
        accomp_check_next_strand(strand);
}

/* A lock's key is its address, and a critical section's comes from its name. */
void accomp_check_new_lock(uintptr_t key);
void accomp_check_will_acquire(uintptr_t key);
void accomp_check_acquired(uintptr_t key);
void accomp_check_acquired_to_read(uintptr_t key);
void accomp_check_releasing(uintptr_t key);
void accomp_check_released(void);
/* What came before any signal on an object comes before all that follows a later receive. */
void accomp_check_signal(const volatile void *object);
void accomp_check_receive(const volatile void *object);
/* The same for the blocks of an allocator that is not instrumented. */
void accomp_check_gives_up_memory(void);
void accomp_check_gets_memory(void);

/* C's memory orders. A relaxed operation orders only what lies beyond a fence. */
enum { ACCOMP_RELAXED, ACCOMP_ACQUIRE = 2, ACCOMP_RELEASE, ACCOMP_ACQ_REL, ACCOMP_SEQ_CST };
void accomp_check_fence(int order);
/* Around an atomic operation. `how` is a sum of these; it loads if the program gets the value. */
enum { ACCOMP_LOADS = 1, ACCOMP_STORES = 2, ACCOMP_UPDATES = 4, ACCOMP_INITIALIZES = 8 };
void accomp_check_begin_atomic(void);
void accomp_check_end_atomic(const volatile void *address, int how, int order);

/* In place of both, before an update whose value the program does not get. */
void accomp_check_relaxed_update(const volatile void *address);

/* `ordered`. The key stands for an iteration's indices. Each `sink` directive of a loop has a bit,
 * so that a source can be forgotten once all have waited for it. */
void accomp_check_source(uint64_t key, uint64_t sinks);
void accomp_check_will_sink(uint64_t key);
void accomp_check_sink(uint64_t key, uint64_t sink);

/* Queues: OpenACC's numbers, these, or what accomp_check_task gives. */
enum {
    ACCOMP_DEFAULT_QUEUE = -1,
    ACCOMP_AT_ONCE = -2,
    ACCOMP_ALL_QUEUES = -8,
    ACCOMP_ALL_TASKS = -9
};
int accomp_check_task(void);
/* The listed dependences are those of the queue's next work. */
void accomp_check_depend(int queue);
void accomp_check_wait(int awaited, int queue);
void accomp_check_wait_on(int device, int awaited, int queue);

/* Directives. An action is a sum of these. */
enum {
    ACCOMP_TO = 1,
    ACCOMP_FROM = 2,
    ACCOMP_ZEROED = 4,
    ACCOMP_ALWAYS = 8,
    ACCOMP_REQUIRED = 16, /* absent data is an error */
    ACCOMP_EXISTING = 32, /* absent data is passed over */
    ACCOMP_ENTER = 64,    /* with none of these three, it lasts until the directive is closed */
    ACCOMP_EXIT = 128,
    ACCOMP_UPDATE = 256,
    ACCOMP_FINAL = 512,
    ACCOMP_DECLARED = 1024, /* it lasts as long as the memory does */
    ACCOMP_EXPOSED = 2048,  /* the program gets its device address */
    ACCOMP_UNCOUNTED = 4096 /* an earlier run of the same section has counted for its mapping */
};
typedef struct accomp_directive accomp_directive;

/* Gives NULL, which the others accept, for a directive that leaves the device alone. */
accomp_directive *accomp_check_open(accomp_site *site, int device, int queue);
/* The size of the array in the next clause, where it is fixed. */
void accomp_check_array_size(accomp_directive *directive, size_t bytes);
/* `array` is the start of the array that `data` is a section of. */
void accomp_check_map(accomp_directive *directive, accomp_site *site, int action,
                      const volatile void *data, size_t bytes, const volatile void *array);
/* `shape` has a lower bound, an extent and a stride for each dimension, fastest first. */
/* For a section with gaps, as accomp_section.h describes it. It is absent if `count` is 0. */
void accomp_check_map_section(accomp_directive *directive, accomp_site *site, int action,
                              const volatile void *array, ptrdiff_t count, const ptrdiff_t *shape);
void accomp_check_map_rows(accomp_directive *directive, accomp_site *site, int action,
                           const void *rows, size_t count, size_t offset, size_t bytes);
void accomp_check_attach(accomp_directive *directive, int action, const volatile void *slot,
                         size_t bytes);
/* A pointer in a `deviceptr` or `is_device_ptr` clause. */
void accomp_check_device_pointer(accomp_directive *directive, accomp_site *site,
                                 const volatile void *data);
void accomp_check_launch(accomp_directive *directive);
void accomp_check_close(accomp_directive *directive);

/* The runtime routines of OpenACC and OpenMP. The host's number is the last. */
int accomp_check_devices(void);
int accomp_check_device_number(void);
void accomp_check_set_device_number(int device, int type);
int accomp_check_default_device(void);
void accomp_check_set_default_device(int device);
int accomp_check_device_type(void);
void accomp_check_set_device_type(int type);
int accomp_check_device_count(int type);
int accomp_check_on_device(int type);
int accomp_check_is_present(const volatile void *data, size_t bytes, int device);
void *accomp_check_device_address(const volatile void *data, int device);

static inline void *accomp_check_host_address(const volatile void *data)
{
    return accomp_check_device_address(data, ACCOMP_CURRENT_DEVICE);
}

void *accomp_check_allocate(accomp_site *site, size_t bytes, int device);
void accomp_check_release(void *data);
int accomp_check_copy(accomp_site *site, void *to, const void *from, size_t bytes,
                      size_t to_offset, size_t from_offset, int to_device, int from_device,
                      int queue);
int accomp_check_copy_block(accomp_site *site, void *to, const void *from, size_t element, int rank,
                            const size_t *volume, const size_t *to_offsets,
                            const size_t *from_offsets, const size_t *to_shape,
                            const size_t *from_shape, int to_device, int from_device);
void *accomp_check_data(accomp_site *site, int action, const void *data, size_t bytes, int queue);
void accomp_check_pointer(accomp_site *site, int action, const void *slot, int queue);
/* The queues are numbered from `first`. */
int accomp_check_wait_any(int count, const int *queues, int first);
int accomp_check_associate(accomp_site *site, const void *host, const void *device, size_t bytes,
                           size_t offset, int number);
int accomp_check_disassociate(const void *host, int device);
void accomp_check_shutdown(int device);

#endif
