#include "idle_engine.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

struct spur_recording {
    LIST_ENTRY(spur_recording) link;
    struct spur_voice voice;
};

struct spur_watch {
    LIST_ENTRY(spur_watch) link;
    spur_match_handler *handle;
    void *context;
};

bool idle_engine_fails;
static LIST_HEAD(, spur_recording) recordings;
static LIST_HEAD(, spur_watch) watches;
static uint64_t stirs;

void idle_engine_stir(void)
{
    stirs++;
    char line[] = {'w', (char)(stirs | 1), '\0'};
    for (struct spur_watch *watch = LIST_FIRST(&watches); watch; watch = LIST_NEXT(watch, link))
        watch->handle(watch->context, &(struct spur_match){line, 1, stirs});
    for (struct spur_recording *one = LIST_FIRST(&recordings); one; one = LIST_NEXT(one, link))
        one->voice.say(one->voice.context, line);
}

static bool outcome(struct spur_error *error)
{
    return !idle_engine_fails || spur_error_set(error, "told to fail");
}

static bool make_path(char **path, struct spur_error *error)
{
    return outcome(error) && (*path = strdup("/made"));
}

struct spur_recording *spur_recording_create(struct spur_engine *engine,
                                             const struct spur_archive_options *options,
                                             struct spur_error *error)
{
    struct spur_recording *recording = outcome(error) ? malloc(sizeof *recording) : NULL;
    if (recording) {
        recording->voice = options->voice;
        LIST_INSERT_HEAD(&recordings, recording, link);
    }
    return recording;
}

void spur_recording_destroy(struct spur_recording *recording)
{
    LIST_REMOVE(recording, link);
    free(recording);
}

struct spur_watch *spur_watch_create(struct spur_engine *engine, const struct spur_rule *rule,
                                     spur_match_handler *handle, void *context,
                                     struct spur_error *error)
{
    struct spur_watch *watch = outcome(error) ? malloc(sizeof *watch) : NULL;
    if (watch) {
        *watch = (struct spur_watch){.handle = handle, .context = context};
        LIST_INSERT_HEAD(&watches, watch, link);
    }
    return watch;
}

void spur_watch_destroy(struct spur_watch *watch)
{
    LIST_REMOVE(watch, link);
    free(watch);
}

bool spur_channel_set_rules(struct spur_recording_channel *channel, const struct spur_rule *rules,
                            size_t count, struct spur_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!*rules[i].pattern || rules[i].least_severe_level >= SPUR_LOG_LEVEL_COUNT)
            abort();
    return outcome(error);
}

struct spur_totals spur_archive_totals(const struct spur_archive *archive, uint32_t channel)
{
    return (struct spur_totals){.dropped = stirs, .bytes = stirs * 1000};
}

struct spur_buffer_usage spur_channel_take_usage(struct spur_recording_channel *channel)
{
    return (struct spur_buffer_usage){stirs % 4 * 1000, 3000};
}

struct spur_archive *spur_recording_archive(struct spur_recording *recording)
{
    return (struct spur_archive *)recording;
}

struct spur_recording_channel *
spur_recording_add_channel(struct spur_recording *recording,
                           const struct spur_channel_options *options, struct spur_error *error)
{
    return outcome(error) ? (struct spur_recording_channel *)recording : NULL;
}

bool spur_recording_set_active(struct spur_recording *recording, bool is_active,
                               struct spur_error *error)
{
    return outcome(error);
}

bool spur_recording_track(struct spur_recording *recording, enum spur_attribute attribute,
                          const struct spur_tracked *tracked, struct spur_error *error)
{
    return outcome(error);
}

bool spur_recording_dump_state(struct spur_recording *recording, struct spur_error *error)
{
    return outcome(error);
}

bool spur_channel_set_contexts(struct spur_recording_channel *channel,
                               const struct spur_contexts *contexts, struct spur_error *error)
{
    return outcome(error);
}

bool spur_archive_clear(struct spur_archive *archive, struct spur_error *error)
{
    return outcome(error);
}

bool spur_archive_regenerate_metadata(struct spur_archive *archive, struct spur_error *error)
{
    return outcome(error);
}

bool spur_archive_snapshot(struct spur_archive *archive, const char *output, const char *name,
                           uint64_t most_bytes, char **path, struct spur_error *error)
{
    return make_path(path, error);
}

bool spur_archive_rotate(struct spur_archive *archive, char **path, struct spur_error *error)
{
    return make_path(path, error);
}

void spur_engine_work(struct spur_engine *engine)
{
}

void spur_recording_flush(struct spur_recording *recording)
{
}

void spur_recording_finish(struct spur_recording *recording)
{
}

void spur_recording_discard(struct spur_recording *recording)
{
    spur_recording_destroy(recording);
}

void spur_engine_each_program(struct spur_engine *engine,
                              void (*visit)(void *context, const struct spur_program_listing *),
                              void *context)
{
}

void spur_archive_omit_idle_chunk(struct spur_archive *archive, bool omits)
{
}

const char *spur_archive_last_chunk(const struct spur_archive *archive)
{
    return "/chunk";
}
/* NOLINTEND(misc-unused-parameters) */
