/*
 * A traced program that does as it is told on a socket, and can wait at the tracer's stop points.
 * Its first descriptor is 0; the tests hand it more, for its children and threads.
 */
#include "subject.h"

#include "../record/programs/common.h"
#include "tracer/stop_point.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>

struct point {
    int16_t x;
    const char *label;
};

struct shape {
    uint8_t kind;
    double radius;
    struct point corner;
};

SPUR_STRUCT(point, struct point, (i16, x), (string, label));
SPUR_VARIANT(shape, struct shape, (u8, kind), (0, f64, radius), (1, struct(point), corner));
SPUR_STATE_EVENT(test, named, (u32, id), (string, name));
SPUR_STATE_EVENT(test, drawn, (sequence(struct(point)), points), (variant(shape), shape),
                 (filter_only(u32), secret), (text, title), (u32, id));

static _Thread_local int voice;
static _Thread_local char awaited_point[32];
static _Atomic bool should_stop;
static pthread_t runners[4];

static void serve(void);

void spur_stop_point(const char *name)
{
    if (!awaited_point[0] || strcmp(name, awaited_point) != 0)
        return;
    awaited_point[0] = '\0';
    /* Commands that come before "go" run as a signal handler would. */
    dprintf(voice, "at %s", name);
    serve();
}

static void set_trap(const struct line *line)
{
    snprintf(awaited_point, sizeof awaited_point, "%s", line->words[1]);
}

/* SOURCE FIRST COUNT */
static void emit_ticks(const struct line *line)
{
    errno = EDOM;
    ticks(number(line, 1), number(line, 2), number(line, 3));
    REQUIRE(errno == EDOM);
}

/* SOURCE FIRST: until the trap has sprung. Tells the next number. */
static void tick_into_trap(const struct line *line)
{
    uint64_t next = number(line, 2);
    while (awaited_point[0])
        tick(number(line, 1), next++);
    dprintf(voice, "%llu", (unsigned long long)next);
}

/* TEXT REPEATS */
static void mark(const struct line *line)
{
    size_t length = strlen(line->words[1]), repeats = line->count > 2 ? number(line, 2) : 1;
    char *text = calloc(length * repeats + 1, 1);
    for (size_t i = 0; i < repeats; i++)
        memcpy(text + i * length, line->words[1], length);
    SPUR_EMIT(test, mark, text);
    free(text);
}

/* FIRST_ID NAME COUNT */
static void name_things(const struct line *line)
{
    for (uint64_t i = 0; i < (line->count > 3 ? number(line, 3) : 1); i++)
        SPUR_EMIT(test, named, number(line, 1) + i, line->words[2]);
}

/* COUNT: names things at a leisurely pace, after it has answered. */
static void name_slowly(const struct line *line)
{
    dprintf(voice, "\n");
    for (uint64_t i = 0; i < number(line, 1); i++) {
        SPUR_EMIT(test, named, i, "");
        usleep(1);
    }
}

static void draw(const struct line *line)
{
    (void)line;
    const struct point points[] = {{-5, "a"}, {7, "bc"}};
    SPUR_EMIT(test, drawn, points, 2, &(struct shape){0, 2.5}, 9, "one", 3, 1);
    SPUR_EMIT(test, drawn, points + 1, 1, (&(struct shape){1, 0, {3, "d"}}), 8, "two", 3, 2);
}

static void name_thread(const struct line *line)
{
    SPUR_THREAD_NAME(line->words[1]);
}

static void tell_enabled(const struct line *line)
{
    (void)line;
    dprintf(voice, "%d", SPUR_ENABLED(test, tick));
}

/* NAME TIMES: defines an event, emits it and destroys it, over and over. */
static void define(const struct line *line)
{
    static const struct spur_schema_field field = {"n", .kind = SPUR_SCHEMA_U32};
    for (uint32_t i = 0; i < number(line, 2); i++) {
        struct spur_tracepoint *event =
            spur_tracepoint_define(line->words[1], SPUR_LEVEL_INFO, 0, &field, 1);
        spur_tracepoint_emit(event, &i);
        spur_tracepoint_destroy(event);
    }
}

static void *serve_on(void *descriptor)
{
    voice = (int)(intptr_t)descriptor;
    dprintf(voice, "%d", (int)gettid());
    serve();
    return NULL;
}

/* DESCRIPTOR. With a second word, no fork handler runs. */
static void start_child(const struct line *line)
{
    if ((line->count > 2 ? _Fork() : fork()) != 0)
        return;
    close(voice);
    serve_on((void *)(uintptr_t)number(line, 1));
    _exit(0);
}

static void start_thread(const struct line *line)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, serve_on, (void *)(uintptr_t)number(line, 1)) == 0);
    pthread_detach(thread);
}

static void *run(void *source)
{
    uint64_t next = 0;
    while (!should_stop)
        tick((uintptr_t)source, next++);
    return (void *)(uintptr_t)next;
}

/* Two threads tick, as sources 0 and 1, until "halt" tells how far they got. */
static void start_runners(const struct line *line)
{
    (void)line;
    for (uintptr_t i = 0; i < 2; i++)
        REQUIRE(pthread_create(&runners[i], NULL, run, (void *)i) == 0);
}

static void halt_runners(const struct line *line)
{
    (void)line;
    should_stop = true;
    for (int i = 0; i < 2; i++) {
        void *count;
        pthread_join(runners[i], &count);
        dprintf(voice, "%s%zu", i ? "\t" : "", (size_t)count);
    }
}

/* PROGRAM ARGUMENT */
static void execute(const struct line *line)
{
    dup2(voice, STDIN_FILENO);
    REQUIRE(execl(line->words[1], line->words[1], line->words[2], NULL) == 0);
}

/* UID ROOT */
static void drop_privileges(const struct line *line)
{
    REQUIRE(chroot(line->words[2]) == 0 && setgid(number(line, 1)) == 0 &&
            setuid(number(line, 1)) == 0);
}

/* Its next child is in namespaces of its own. */
static void isolate_children(const struct line *line)
{
    REQUIRE(unshare(CLONE_NEWPID | (line->count > 1 ? CLONE_NEWNET : 0)) == 0);
}

static void limit_descriptors(const struct line *line)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = number(line, 1);
    setrlimit(RLIMIT_NOFILE, &limit);
}

static const struct command commands[] = {
    {"trap", set_trap},
    {"ticks", emit_ticks},
    {"until", tick_into_trap},
    {"mark", mark},
    {"name", name_things},
    {"name-slowly", name_slowly},
    {"draw", draw},
    {"title", name_thread},
    {"enabled", tell_enabled},
    {"define", define},
    {"fork", start_child},
    {"thread", start_thread},
    {"run", start_runners},
    {"halt", halt_runners},
    {"exec", execute},
    {"drop", drop_privileges},
    {"isolate", isolate_children},
    {"descriptors", limit_descriptors},
    {0},
};

/* Ends the line that is under way, and runs commands until "go" or the end. */
static void serve(void)
{
    struct line line;
    int saved_errno = errno;
    while (write(voice, "\n", 1) == 1 && read_line(voice, &line) &&
           strcmp(line.words[0], "go") != 0) {
        const struct command *command = find_command(commands, line.words[0]);
        (command ? command : find_command(misdeeds, line.words[0]))->run(&line);
    }
    errno = saved_errno;
}

int main(void)
{
    signal(SIGCHLD, SIG_IGN);
    serve_on(NULL);
    _exit(0);
}
