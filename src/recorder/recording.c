#include "recorder/recording.h"

#include "recorder/bell.h"
#include "recorder/processes.h"
#include "recorder/server.h"
#include "recorder/shared_memory.h"
#include "recorder/summary.h"
#include "recorder/timebase.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#define RETIRE_PERIOD_NS (10 * SPUR_NS_PER_MS)
#define FLUSH_PERIOD_NS SPUR_NS_PER_SECOND
#define FIRST_TIMEBASE_PERIOD_NS (20 * SPUR_NS_PER_MS)
#define TIMEBASE_PERIOD_NS SPUR_NS_PER_SECOND

enum {
    IDLE_WAIT_MS = 100,
    WANTING_WAIT_MS = 1, /* nobody rings when a writer lets go of a revoked chunk */
};

struct spur_recording {
    const struct spur_recording_options *options;
    struct spur_budget budget;
    struct spur_archive *archive;
    struct spur_store *store;
    struct spur_registry registry;
    struct spur_switchboard switchboard;
    struct spur_processes processes;
    struct spur_timebase timebase;
    struct spur_bell bell;
    struct spur_server server;
    struct spur_mishaps *mishaps;
    int mishaps_descriptor;
    char invitation[sizeof(struct spur_invitation) + 16];
    uint64_t started_ns, next_retire_ns, next_flush_ns, next_timebase_ns;
    uint64_t turned_away_count;
    bool is_wanting;
};

static uint32_t on_new_event(void *context, const struct spur_registered_type *event)
{
    struct spur_recording *recording = context;
    return spur_switchboard_add(&recording->switchboard, &recording->registry, event);
}

static void say_line(void *context, const char *message)
{
    const struct spur_recording *recording = context;
    recording->options->say("%s", message);
}

static bool attach(struct spur_recording *recording, const struct spur_request *request,
                   struct spur_reply *reply, struct spur_error *error)
{
    struct spur_attach_request identity;
    if (request->size != sizeof identity)
        return spur_error_set(error, "its request has the wrong size");
    memcpy(&identity, request->body, sizeof identity);
    if (!spur_processes_add(&recording->processes, request->pid, &identity,
                            &reply->descriptors[SPUR_DESCRIPTOR_POOL], error))
        return false;

    const struct spur_attach_reply body = {recording->budget.geometry, recording->switchboard.size};
    spur_buffer_append(&reply->body, &body, sizeof body);
    reply->descriptors[SPUR_DESCRIPTOR_DIRECTORY] = recording->switchboard.descriptor;
    reply->descriptors[SPUR_DESCRIPTOR_MISHAPS] = recording->mishaps_descriptor;
    reply->has_descriptors = true;
    return true;
}

static bool on_request(void *context, const struct spur_request *request, struct spur_reply *reply,
                       struct spur_error *error)
{
    struct spur_recording *recording = context;
    bool is_accepted;
    if (request->kind == SPUR_MESSAGE_ATTACH) {
        is_accepted = attach(recording, request, reply, error);
        recording->turned_away_count += !is_accepted;
    } else if (request->kind == SPUR_MESSAGE_REGISTER) {
        is_accepted = spur_registry_register(&recording->registry, request->body, request->size,
                                             &reply->body, error);
    } else {
        is_accepted = spur_error_set(error, "its request is of an unknown kind");
    }

    return is_accepted;
}

static void destroy(struct spur_recording *recording, bool discard)
{
    spur_server_close(&recording->server);
    spur_bell_stop(&recording->bell);
    spur_processes_release(&recording->processes);
    spur_switchboard_close(&recording->switchboard);
    if (recording->mishaps) {
        munmap(recording->mishaps, sizeof *recording->mishaps);
        close(recording->mishaps_descriptor);
    }
    spur_archive_close(recording->archive, discard);
    spur_registry_release(&recording->registry);
    free(recording);
}

static bool start_parts(struct spur_recording *recording, struct spur_error *error)
{
    const struct spur_archive_channel channel = {"events",
                                                 .history_bytes = recording->budget.history_bytes};
    if (!spur_archive_define_channel(recording->archive, 0, &channel, error) ||
        !(recording->store = spur_archive_hold_store(recording->archive,
                                                     &(struct spur_trace_key){getuid()}, error)))
        return false;
    recording->registry = (struct spur_registry){{on_new_event, say_line, recording}};
    recording->processes = (struct spur_processes){&recording->budget,
                                                   recording->store,
                                                   recording->options->say,
                                                   {recording->budget.piece_limit}};
    if (!spur_drain_reserve(&recording->processes.drain, recording->budget.geometry.chunk_count))
        return spur_error_no_memory(error);
    recording->mishaps = spur_shared_memory_create("spur-mishaps", sizeof *recording->mishaps, true,
                                                   &recording->mishaps_descriptor, error);
    if (!recording->mishaps ||
        !spur_switchboard_open(&recording->switchboard, recording->options, recording->store,
                               error) ||
        !spur_bell_start(&recording->bell, recording->switchboard.directory, error) ||
        !spur_server_open(&recording->server, on_request, recording, error))
        return false;
    if (recording->options->use_cycle_counter)
        spur_timebase_start(&recording->timebase, recording->switchboard.directory);

    snprintf(recording->invitation, sizeof recording->invitation, "%d:%.*s", (int)getpid(),
             (int)sizeof(struct spur_invitation), (const char *)&recording->server.invitation);
    recording->started_ns = spur_now_ns();
    recording->next_flush_ns = spur_now_ns() + FLUSH_PERIOD_NS;
    recording->next_timebase_ns = spur_now_ns() + FIRST_TIMEBASE_PERIOD_NS;
    return true;
}

struct spur_recording *spur_recording_start(const struct spur_recording_options *options,
                                            struct spur_error *error)
{
    struct spur_recording *recording = calloc(1, sizeof *recording);
    if (!recording) {
        spur_error_no_memory(error);
        return NULL;
    }
    uint64_t memory_bytes = options->memory_bytes;
    if (memory_bytes < SPUR_LEAST_MEMORY) {
        memory_bytes = SPUR_LEAST_MEMORY;
        options->say("--memory is too little to record with; using the least, %uK",
                     (unsigned)(memory_bytes >> 10));
    }
    recording->options = options;
    recording->budget = spur_budget_plan(memory_bytes, options->on_full);
    const struct spur_archive_options archive_options = {.output = options->output,
                                                         .ctf_version = options->ctf_version,
                                                         .is_flat = true,
                                                         .crowd_bytes =
                                                             recording->budget.crowd_bytes,
                                                         .voice = {say_line, recording}};
    if (!(recording->archive = spur_archive_create(&archive_options, error))) {
        free(recording);
        return NULL;
    }
    if (start_parts(recording, error))
        return recording;
    destroy(recording, true);
    return NULL;
}

const char *spur_recording_invitation(const struct spur_recording *recording)
{
    return recording->invitation;
}

static bool is_due(uint64_t *next_ns, uint64_t now, uint64_t period_ns)
{
    if (now < *next_ns)
        return false;
    *next_ns = now + period_ns;
    return true;
}

static void do_chores(struct spur_recording *recording)
{
    uint64_t now = spur_now_ns();
    if (is_due(&recording->next_retire_ns, now, RETIRE_PERIOD_NS))
        spur_processes_retire(&recording->processes, false);
    if (is_due(&recording->next_timebase_ns, now, TIMEBASE_PERIOD_NS))
        spur_timebase_update(&recording->timebase);

    /* So that a slow thread's events reach the disk even if the recorder is killed later. */
    bool flushes = is_due(&recording->next_flush_ns, now, FLUSH_PERIOD_NS);
    recording->is_wanting = spur_processes_drain(&recording->processes, flushes);
    if (flushes)
        spur_archive_flush(recording->archive, now);
}

bool spur_recording_step(struct spur_recording *recording, int descriptor)
{
    struct pollfd watched[SPUR_MAX_CONNECTIONS + 3] = {{descriptor, POLLIN},
                                                       {recording->bell.descriptor, POLLIN}};
    size_t count = 2 + spur_server_watch(&recording->server, watched + 2);
    poll(watched, count, recording->is_wanting ? WANTING_WAIT_MS : IDLE_WAIT_MS);

    eventfd_t rings;
    if (watched[1].revents)
        eventfd_read(recording->bell.descriptor, &rings);
    spur_server_serve(&recording->server, watched + 2);
    do_chores(recording);
    return watched[0].revents;
}

void spur_recording_finish(struct spur_recording *recording)
{
    /* Processes that are still running carry on untraced. */
    spur_switchboard_turn_all_off(&recording->switchboard);
    spur_bell_stop(&recording->bell);
    spur_server_close(&recording->server);
    spur_processes_retire(&recording->processes, true);
    spur_store_take_losses(recording->store, 0, 0, 0, atomic_load(&recording->mishaps->lost_events),
                           recording->started_ns);
    spur_archive_finish(recording->archive);

    const struct spur_summary summary = {
        .options = recording->options,
        .path = spur_archive_output(recording->archive),
        .totals = spur_archive_totals(recording->archive, SPUR_ALL_CHANNELS),
        .mishaps = recording->mishaps,
        .tally = &recording->switchboard.tally,
        .joined_count = recording->processes.joined_count,
        .turned_away_count = recording->turned_away_count,
        .oversized_count = recording->processes.oversized_count,
        .largest_event_bytes = (uint64_t)recording->budget.geometry.max_extent *
                               (recording->budget.geometry.chunk_size - sizeof(struct spur_chunk)),
    };
    spur_summary_say(&summary);
    destroy(recording, !summary.totals.bytes);
}

void spur_recording_discard(struct spur_recording *recording)
{
    destroy(recording, true);
}
