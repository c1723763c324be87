/* Prints the checker's findings, as text or as one JSON object a line, and sets the exit status. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "accomp_check_stamps.h"
#include "accomp_check_state.h"
#include "accomp_stop.h"

enum { FINDINGS_STATUS = 3, NAME_LIMIT = 512, LEAST_REPEATS = 2, LEAST_IDLE_BYTES = 1024 };

static const char *const kind_names[] = {
    [STALE_ON_HOST] = "stale-on-host",   [STALE_ON_DEVICE] = "stale-on-device",
    [UNINITIALIZED] = "uninitialized",   [OUTSIDE_SECTION] = "outside-section",
    [NOT_PRESENT] = "not-present",       [PARTLY_PRESENT] = "partly-present",
    [NOT_ATTACHED] = "not-attached",     [ASYNC_PENDING] = "async-pending",
    [QUEUE_CONFLICT] = "queue-conflict", [RACE] = "race",
    [OUTSIDE_ALLOCATION] = "outside-allocation", [DEVICE_ADDRESS] = "device-address",
    [STILL_MAPPED] = "still-mapped",     [USELESS_TRANSFER] = "useless-transfer",
    [STACK_OVERFLOW] = "stack-overflow",
};

/* Record 0 is no site. The last one serves every site that comes too late to have its own. */
static accomp_record records[UINT16_MAX + 1];
int accomp_check_lines[UINT16_MAX + 1];
static unsigned record_count = 1;
static _Thread_local accomp_finding raised, doubted;
static struct {
    struct suspended {
        accomp_finding finding;
        long *subscripts;
    } *items;
    size_t count;
} suspended;
static accomp_finding *printed;
static size_t printed_count, error_count;

uint16_t accomp_check_enrol(accomp_site *site)
{
    accomp_check_lock_briefly();
    if (!site->id && record_count < UINT16_MAX)
        records[record_count++].site = site;
    if (!site->id) {
        uint16_t id = records[record_count - 1].site == site ? record_count - 1 : UINT16_MAX;
        accomp_check_lines[id] = id == UINT16_MAX ? 0 : site->line;
        site->mark =
            id | (site->flags & ACCOMP_SITE_ANY_THREAD ? MARK_ANY_THREAD : 0) |
            (site->flags & ACCOMP_SITE_ANY_RUNNER ? MARK_ANY_RUNNER : 0) |
            (site->flags & (ACCOMP_SITE_ATOMIC | ACCOMP_SITE_COMBINED) ? 0 : MARK_IS_PLAIN);
        __atomic_store_n(&site->id, id, __ATOMIC_RELEASE);
    }
    accomp_check_unlock_briefly();
    return site->id;
}

accomp_record *accomp_check_record(uint16_t id)
{
    return &records[id];
}

/* The length of a name without its last subscripts. */
static size_t variable_length(const char *name)
{
    size_t length = strlen(name);
    for (int depth = 0; length && (depth || strchr(")] ", name[length - 1])); length--)
        depth += !!strchr(")]", name[length - 1]) - !!strchr("([", name[length - 1]);
    return length ? length : strlen(name);
}

bool accomp_check_same_variable(const accomp_site *first, const accomp_site *second)
{
    size_t length = variable_length(first->name);
    return length == variable_length(second->name) &&
           !strncasecmp(first->name, second->name, length);
}

typedef struct {
    const accomp_finding *finding;
    char element[NAME_LIMIT];
    int variable;
    bool openmp, json;
    FILE *out;
} printer;

static void fill_subscripts(char *element, const char *name, const long *subscripts)
{
    size_t used = 0;
    for (; *name && used < NAME_LIMIT - 24; name++)
        if (*name == '#' && subscripts)
            used += (size_t)sprintf(element + used, "%ld", *subscripts++);
        else
            element[used++] = *name;
    element[used] = 0;
}

static void put_text(const printer *to, const char *text, size_t length)
{
    for (; length && *text; length--, text++)
        if (to->json && ((unsigned char)*text < ' ' || *text == '"' || *text == '\\'))
            fprintf(to->out, "\\u%04x", *text);
        else
            fputc(*text, to->out);
}

static void put_clause(const printer *to, const accomp_site *site)
{
    fputs(site->flags & ACCOMP_SITE_IMPLICIT ? "an implicit '" : "'", to->out);
    put_text(to, site->clause, SIZE_MAX);
    fputc('\'', to->out);
}

static void put_message(const printer *to, const char *text, const accomp_site *site)
{
    for (bool skipping = false; *text; text++)
        if (*text == '{' || *text == '|' || *text == '}')
            skipping = *text != '}' && (*text == '{') == to->openmp;
        else if (skipping)
            continue;
        else if (*text == '@' || *text == '$')
            put_text(to, to->element, *text == '$' ? (size_t)to->variable : SIZE_MAX);
        else if (*text == '^')
            put_clause(to, site);
        else if (*text == '~' || *text == '*')
            fprintf(to->out, "%zu", *text == '~' ? to->finding->bytes : to->finding->count);
        else
            fputc(*text, to->out);
}

/* The caller frees it. NULL if there is no such line. */
static char *source_line(const char *file, int wanted)
{
    FILE *source = fopen(file, "r");
    char *line = NULL;
    size_t room = 0;
    int number = 0;
    while (source && number < wanted && getline(&line, &room, source) >= 0)
        number++;
    if (source)
        fclose(source);
    if (number == wanted)
        return line;
    free(line);
    return NULL;
}

/* `accomp-ignore(KIND)` counts on the site's line, and in a comment that fills the line above. */
static bool is_silenced(const accomp_site *site, accomp_kind kind)
{
    char marker[NAME_LIMIT];
    snprintf(marker, sizeof marker, "accomp-ignore(%s)", kind_names[kind]);
    bool found = false;
    for (int above = 0; above < 2 && !found; above++) {
        char *line = source_line(site->file, site->line - above);
        const char *at = line ? strcasestr(line, marker) : NULL;
        found = at && (!above || line + strspn(line, " \t!/*cC") == at);
        free(line);
    }
    return found;
}

static void put_source_line(const printer *to, const accomp_site *site)
{
    char *line = source_line(site->file, site->line);
    if (line) {
        int length = (int)strcspn(line, "\r\n");
        fprintf(to->out, "%.*s\n", length, line);
        for (int i = 0, column = 1; column < site->column && i < length; i++)
            if ((line[i] & 0xc0) != 0x80 && column++)
                fputc(line[i] == '\t' ? '\t' : ' ', to->out);
        fputs(site->column ? "^\n" : "", to->out);
    }
    free(line);
}

static void put_located(const printer *to, const accomp_site *site, const char *severity,
                        const char *text)
{
    fputs(to->json ? "{\"file\": \"" : "", to->out);
    put_text(to, site->file, SIZE_MAX);
    fprintf(to->out,
            to->json ? "\", \"line\": %d, \"column\": %d, \"severity\": \"%s\", \"message\": \""
                     : ":%d:%d: %s: ",
            site->line, site->column, severity);
    put_message(to, text, site);
    fputc(to->json ? '"' : '\n', to->out);
}

static void put_finding(const printer *to, const char *severity)
{
    const accomp_finding *finding = to->finding;
    put_located(to, finding->place, severity, finding->message);
    if (to->json) {
        fprintf(to->out, ", \"kind\": \"%s\", \"variable\": \"", kind_names[finding->kind]);
        put_message(to, "$\", \"element\": \"@\", \"fix\": \"", NULL);
        put_message(to, finding->fix, NULL);
        put_message(to, finding->bytes ? "\", \"bytes\": ~" : "\"", NULL);
        fputs(", \"notes\": [", to->out);
    } else {
        put_source_line(to, finding->place);
    }
    for (int i = 0, shown = 0; i < 2; i++) {
        const accomp_note *note = &finding->notes[i];
        if (!note->site)
            continue;
        fputs(to->json && shown++ ? ", " : "", to->out);
        put_located(to, note->site, "note", note->text);
        if (to->json)
            fputc('}', to->out);
        else
            put_source_line(to, note->site);
    }
    if (to->json)
        fputs("]}\n", to->out);
    else
        put_located(to, finding->place, "note", finding->fix);
}

/* In one write, since the ranks of an MPI program share the stream or the file. */
static void deliver(const char *text, size_t length)
{
    const char *path = getenv("ACCOMP_CHECK_OUTPUT");
    FILE *file = path && *path ? fopen(path, "a") : stderr;
    if (!file) {
        fprintf(stderr, "accomp check: cannot write to %s\n", path);
        file = stderr;
    }
    fflush(stdout);
    if (file != stderr)
        setvbuf(file, NULL, _IONBF, 0);
    fwrite(text, 1, length, file);
    if (file != stderr)
        fclose(file);
}

/* `a[i] += a[j]` has three sites, and is one finding. */
static bool is_new(const accomp_finding *finding)
{
    const accomp_site *site = finding->place;
    for (size_t i = 0; i < printed_count; i++) {
        const accomp_site *earlier = printed[i].place;
        if (printed[i].kind == finding->kind && earlier->line == site->line &&
            !strcmp(earlier->file, site->file) && accomp_check_same_variable(earlier, site))
            return false;
    }
    printed = accomp_check_resize(printed, (printed_count + 1) * sizeof *printed);
    printed[printed_count++] = *finding;
    return true;
}

static bool wants_json(void)
{
    const char *format = getenv("ACCOMP_CHECK_FORMAT");
    return format && !strcmp(format, "json");
}

__attribute__((constructor)) static void read_format(void)
{
    const char *format = getenv("ACCOMP_CHECK_FORMAT");
    if (format && *format && !wants_json() && strcmp(format, "text"))
        accomp_failf("ACCOMP_CHECK_FORMAT", "'%s' is neither 'text' nor 'json'", format);
}

/* A bug that has been reported often ends in a failed assertion. The status still tells of it. */
void accomp_check_crashed(void)
{
    static const char text[] = "accomp check: the program crashed after the errors above\n";
    if (!error_count)
        return;
    if (!wants_json())
        (void)!write(STDERR_FILENO, text, sizeof text - 1);
    _exit(FINDINGS_STATUS);
}

static void print(const accomp_finding *finding, const long *subscripts)
{
    printer to = {.finding = finding, .json = wants_json()};
    fill_subscripts(to.element, finding->site->name, finding->of_whole ? NULL : subscripts);
    to.variable = (int)variable_length(to.element);
    if (finding->of_whole || strchr(to.element + to.variable, '#'))
        to.element[to.variable] = 0;
    to.openmp = finding->site->flags & ACCOMP_SITE_OPENMP;
    for (int i = 0; i < 2; i++)
        to.openmp |= finding->notes[i].site && finding->notes[i].site->flags & ACCOMP_SITE_OPENMP;
    char *text;
    size_t length;
    if (!(to.out = open_memstream(&text, &length)))
        accomp_fail_memory("accomp check", NAME_LIMIT);
    bool error = finding->kind < STILL_MAPPED;
    error_count += error;
    put_finding(&to, error ? "error" : "warning");
    fclose(to.out);
    deliver(text, length);
    free(text);
}

static bool may_race(accomp_site *site)
{
    if (site && !(site->flags & ACCOMP_SITE_LOOKED_UP))
        site->flags |= ACCOMP_SITE_LOOKED_UP | (is_silenced(site, RACE) ? ACCOMP_SITE_MAY_RACE : 0);
    return site && site->flags & ACCOMP_SITE_MAY_RACE;
}

bool accomp_check_raise(accomp_finding finding)
{
    if (is_reported(finding.site, finding.kind) || raised.site)
        return false;
    /* A race that the other line silences leaves this one free to have another. */
    if (finding.kind == RACE && !may_race(finding.site) &&
        (may_race(finding.place) || may_race(finding.notes[0].site)))
        return false;
    if (finding.holding) {
        doubted = finding;
        return true;
    }
    finding.site->reported |= 1u << finding.kind;
    raised = finding;
    raised.place = finding.place ? finding.place : finding.site;
    return true;
}

/* A task's loop would raise the same again in each of its iterations. */
static void suspend(const accomp_finding *finding, const long *subscripts)
{
    for (size_t i = suspended.count; i-- && suspended.items[i].finding.time == finding->time;)
        if (suspended.items[i].finding.site == finding->site)
            return;
    size_t bytes = 0;
    for (const char *each = finding->site->name; subscripts && *each; each++)
        bytes += *each == '#' ? sizeof *subscripts : 0;
    long *copy = bytes ? memcpy(accomp_check_resize(NULL, bytes), subscripts, bytes) : NULL;
    APPEND(suspended, (struct suspended){*finding, copy});
}

void accomp_check_settle_findings(accomp_time holding, const accomp_times *outlived)
{
    size_t kept = 0;
    EACH_ITEM(each, suspended) {
        if (each->finding.holding != holding) {
            suspended.items[kept++] = *each;
            continue;
        }
        each->finding.holding = 0;
        if (accomp_times_contain(outlived, each->finding.time) && accomp_check_raise(each->finding))
            accomp_check_describe(each->subscripts);
        free(each->subscripts);
    }
    suspended.count = kept;
}

void accomp_check_describe(const long *subscripts)
{
    accomp_check_lock_briefly();
    if (doubted.site)
        suspend(&doubted, subscripts);
    doubted.site = NULL;
    if (raised.site && !is_silenced(raised.place, raised.kind) &&
        !(raised.kind == RACE && may_race(raised.site)) && is_new(&raised))
        print(&raised, subscripts);
    raised.site = NULL;
    accomp_check_unlock_briefly();
}

void accomp_check_describe_at(accomp_site *place)
{
    raised.place = place;
    accomp_check_describe(NULL);
}

void accomp_check_report(accomp_finding finding)
{
    if (accomp_check_raise(finding))
        accomp_check_describe(NULL);
}

void accomp_check_stop(accomp_finding finding)
{
    finding.place = finding.site;
    print(&finding, NULL);
    _exit(FINDINGS_STATUS);
}

/* The lowest priority runs last, after the program's own exit handlers have flushed its files. */
__attribute__((destructor(101))) static void finish(void)
{
    EACH_DEVICE
        for (const accomp_mapping *each = accomp_check_mappings(); each; each = each->next)
            if (!each->declared && !each->holders)
                records[site_id(each->site)].leaked_bytes += each->bytes;
    for (const accomp_record *record = &records[1]; record < &records[record_count]; record++) {
        if (record->leaked_bytes)
            accomp_check_report((accomp_finding){
                .kind = STILL_MAPPED,
                .site = record->site,
                .message = "'@' is never unmapped (~ bytes)",
                .fix = "add {'exit data delete($)'|'target exit data map(delete: $)'} after its "
                       "last use",
                .bytes = record->leaked_bytes});
        size_t count = 0, bytes = 0;
        for (int way = 0; way < 2; way++)
            if (record->idle_transfers[way] >= LEAST_REPEATS) {
                count += record->idle_transfers[way];
                bytes += record->idle_bytes[way];
            }
        if (bytes >= LEAST_IDLE_BYTES)
            accomp_check_report((accomp_finding){
                .kind = USELESS_TRANSFER,
                .site = record->site,
                .message = "* transfers of '@' changed nothing (~ bytes in all)",
                .fix = "keep '$' on the device with a {'data'|'target data'} region, and transfer "
                       "it only after it changes",
                .bytes = bytes,
                .count = count});
    }
    if (error_count) {
        fflush(NULL);
        _exit(FINDINGS_STATUS);
    }
}
