/* Runs an engine as a daemon would, on commands from stdin. Usage: driver user|system FOLDER */
#include "commands.h"

#include "archive/live_mark.h"
#include "base/buffer.h"
#include "recorder/engine.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

/* Commands name a recording, and then a channel, by number. */
static struct {
    struct spur_recording *recording;
    struct spur_recording_channel *channels[4];
    size_t channel_count;
    struct spur_follower *follower;
} recordings[80];

static struct spur_engine *engine;
static struct spur_watch *watch;
static struct spur_error error;
static struct spur_buffer heard;

#define RECORDING recordings[number(line, 1)].recording
#define CHANNEL recordings[number(line, 1)].channels[number(line, 2)]

static void check(bool has_worked)
{
    if (!has_worked)
        printf("error: %s", error.message);
}

static void hear(void *context, const char *text)
{
    (void)context;
    spur_buffer_format(&heard, "%s\t", text);
}

static void hear_match(void *context, const struct spur_match *match)
{
    (void)context;
    spur_buffer_format(&heard, "%s %d %" PRIu64 "\t", match->event_name, (int)match->pid,
                       match->time_ns);
}

static void tell_heard(const struct line *line)
{
    (void)line;
    printf("%.*s", (int)heard.size, heard.size ? heard.bytes : "");
    heard.size = 0;
}

static const char *optional(const char *word)
{
    return *word ? word : NULL;
}

/* OUTPUT SHM_PATH */
static void create(const struct line *line)
{
    const struct spur_archive_options options = {"test", optional(line->words[2]),
                                                 optional(line->words[3]), .ctf_version = 1,
                                                 .voice = {hear}};
    recordings[number(line, 1)].channel_count = 0;
    check((RECORDING = spur_recording_create(engine, &options, &error)) != NULL);
}

static void destroy(const struct line *line)
{
    spur_recording_destroy(RECORDING);
    RECORDING = NULL;
}

/* NAME MEMORY BLOCKING_NS OVERWRITES IS_PER_PROCESS FLUSH_PERIOD_NS */
static void add_channel(const struct line *line)
{
    const struct spur_channel_options options = {
        line->words[2],  number(line, 3), number(line, 5),
        number(line, 4), number(line, 6), .flush_period_ns = number(line, 7)};
    struct spur_recording_channel *channel =
        spur_recording_add_channel(RECORDING, &options, &error);
    recordings[number(line, 1)].channels[recordings[number(line, 1)].channel_count++] = channel;
    check(channel != NULL);
}

static struct spur_rule rule_at(const struct line *line, size_t index)
{
    return (struct spur_rule){line->words[index], .least_severe_level = SPUR_LEVEL_DEBUG,
                              .filter = optional(line->words[index + 1])};
}

/* Then a pattern and a filter for each rule. */
static void set_rules(const struct line *line)
{
    struct spur_rule rules[MOST_WORDS];
    size_t count = 0;
    for (size_t i = 3; i + 1 < line->count; i += 2)
        rules[count++] = rule_at(line, i);
    check(spur_channel_set_rules(CHANNEL, rules, count, &error));
}

static void set_contexts(const struct line *line)
{
    struct spur_contexts contexts = {0};
    for (size_t i = 3; i < line->count; i++)
        for (unsigned context = 0; context < SPUR_CONTEXT_COUNT; context++)
            if (strcmp(spur_context_field_of(context)->name, line->words[i]) == 0)
                contexts.items[contexts.count++] = context;
    check(spur_channel_set_contexts(CHANNEL, &contexts, &error));
}

static void set_active(const struct line *line)
{
    check(spur_recording_set_active(RECORDING, strcmp(line->words[0], "start") == 0, &error));
}

static void flush(const struct line *line)
{
    spur_recording_flush(RECORDING);
}

static void dump_state(const struct line *line)
{
    check(spur_recording_dump_state(RECORDING, &error));
}

/* ATTRIBUTE, then "all" or the values. */
static void track(const struct line *line)
{
    uint32_t values[MOST_WORDS];
    struct spur_tracked tracked = {strcmp(line->words[3], "all") == 0, values};
    for (size_t i = 3; i < line->count; i++)
        values[tracked.count++] = number(line, i);
    check(spur_recording_track(RECORDING, number(line, 2), &tracked, &error));
}

static void tell_totals(const struct line *line)
{
    const struct spur_totals totals =
        spur_archive_totals(spur_recording_archive(RECORDING), number(line, 2));
    printf("%" PRIu64 "\t%" PRIu64, totals.recorded, totals.dropped);
}

static void tell_usage(const struct line *line)
{
    const struct spur_buffer_usage usage = spur_channel_take_usage(CHANNEL);
    printf("%" PRIu64 "\t%" PRIu64, usage.used_bytes, usage.capacity_bytes);
}

static void snapshot(const struct line *line)
{
    char *path = NULL;
    spur_recording_flush(RECORDING);
    check(spur_archive_snapshot(spur_recording_archive(RECORDING), line->words[2], "snapshot", 0,
                                &path, &error));
    free(path);
}

/* OUTPUT. Gives the time up to which it is complete, and follows it from the first call on. */
static void follow(const struct line *line)
{
    struct spur_follower **follower = &recordings[number(line, 1)].follower;
    struct spur_live_mark mark = {0};
    check((*follower || spur_follower_open(line->words[2], follower, &error)) &&
          spur_follower_read(*follower, &mark, &error));
    printf("%" PRIu64, mark.complete_until_ns);
}

static void set_watch(const struct line *line)
{
    spur_watch_destroy(watch);
    const struct spur_rule rule = rule_at(line, 1);
    watch = NULL;
    check(line->count == 1 || (watch = spur_watch_create(engine, &rule, hear_match, NULL, &error)));
}

static void print_program(void *context, const struct spur_program_listing *program)
{
    (void)context;
    printf("%d %u %s", (int)program->pid, (unsigned)program->uid, program->name);
    for (size_t i = 0; i < program->event_count; i++)
        printf(" %s", program->events[i]->name);
    printf("\t");
}

static void list(const struct line *line)
{
    (void)line;
    spur_engine_each_program(engine, print_program, NULL);
}

static void tell_wait(const struct line *line)
{
    (void)line;
    printf("%d", spur_engine_wait_ms(engine));
}

static const struct command commands[] = {
    {"create", create},
    {"destroy", destroy},
    {"channel", add_channel},
    {"rules", set_rules},
    {"contexts", set_contexts},
    {"start", set_active},
    {"stop", set_active},
    {"flush", flush},
    {"dump", dump_state},
    {"track", track},
    {"totals", tell_totals},
    {"usage", tell_usage},
    {"snapshot", snapshot},
    {"follow", follow},
    {"watch", set_watch},
    {"list", list},
    {"wait", tell_wait},
    {"heard", tell_heard},
    {0},
};

static bool await_line(struct line *line)
{
    printf("\n");
    fflush(stdout);
    for (;;) {
        struct pollfd watched[] = {{STDIN_FILENO, POLLIN},
                                   {spur_engine_descriptor(engine), POLLIN}};
        if (poll(watched, 2, spur_engine_wait_ms(engine)) == 0 || watched[1].revents)
            spur_engine_work(engine);
        if (watched[0].revents)
            return read_line(STDIN_FILENO, line);
    }
}

int main(int argc, char **argv)
{
    const struct spur_engine_options options = {strcmp(argv[1], "user") == 0 ? SPUR_ENGINE_USER
                                                                             : SPUR_ENGINE_SYSTEM,
                                                argv[argc - 1],
                                                true,
                                                {hear}};
    check((engine = spur_engine_start(&options, &error)) != NULL);
    if (!engine)
        return 1;
    for (struct line line; await_line(&line);)
        find_command(commands, line.words[0])->run(&line);

    spur_watch_destroy(watch);
    for (size_t i = 0; i < SPUR_COUNT_OF(recordings); i++) {
        if (recordings[i].recording)
            spur_recording_destroy(recordings[i].recording);
        if (recordings[i].follower)
            spur_follower_close(recordings[i].follower);
    }
    spur_engine_stop(engine);
    spur_buffer_release(&heard);
    return 0;
}
