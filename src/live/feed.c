#include "live/feed.h"

#include "ctf/metadata.h"
#include "read/opening.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

enum {
    ROUND_BYTES = 4 << 20,
    BYTES_PER_PACKET = 256, /* what keeping one costs beyond its own */
};

#define MOST_HELD_BYTES (UINT64_C(3) << 30)

struct held_packet {
    struct spur_packet_entry entry;
    char *bytes;
    size_t size;
    bool has_events;
};

struct feed_stream {
    struct spur_stream stream; /* first, so that the reader's list leads here */
    struct spur_feed_trace *trace;
    uint64_t class_id;
    SLIST_ENTRY(feed_stream) link;
    LIST_ENTRY(feed_stream) waiting_link; /* while it has packets */

    struct held_packet *packets;
    size_t count, capacity;
    struct spur_horizon read_until;  /* of the first packet, if a round has ended within it */
    struct spur_packet_entry before; /* the last one let go; its size is 0 if there is none */
    uint64_t latest_begin_cycles;
};

struct spur_feed_trace {
    struct spur_trace trace; /* first, likewise */
    struct spur_arena arena, names;
    const char *folder;
    LIST_ENTRY(spur_feed_trace) link;
    SLIST_HEAD(, feed_stream) streams;
    struct spur_map streams_by_id;
    size_t packet_count;
    bool has_ended;
};

struct spur_feed {
    int64_t clock_offset_ns;
    void (*report_damage)(void *context, const char *message);
    void *context;

    LIST_HEAD(, spur_feed_trace) traces;
    LIST_HEAD(, feed_stream) waiting;
    size_t held_bytes, bytes_left_over;
    bool has_new_types;

    struct spur_reader reader;
    struct spur_horizon horizon;
    struct spur_arena round;
};

struct spur_feed *spur_feed_create(int64_t clock_offset_ns,
                                   void (*report_damage)(void *context, const char *message),
                                   void *context)
{
    struct spur_feed *feed = malloc(sizeof *feed);
    if (feed)
        *feed = (struct spur_feed){clock_offset_ns, report_damage, context};
    return feed;
}

static void destroy_trace(struct spur_feed_trace *trace)
{
    for (struct feed_stream *stream = SLIST_FIRST(&trace->streams); stream;
         stream = SLIST_NEXT(stream, link)) {
        for (size_t i = 0; i < stream->count; i++)
            free(stream->packets[i].bytes);
        free(stream->packets);
    }
    spur_plan_destroy(trace->trace.plan);
    spur_trace_class_destroy(trace->trace.trace_class);
    free(trace->trace.files);
    spur_map_release(&trace->streams_by_id);
    spur_arena_release(&trace->names);
    spur_arena_release(&trace->arena);
    free(trace);
}

void spur_feed_destroy(struct spur_feed *feed)
{
    for (struct spur_feed_trace *trace = LIST_FIRST(&feed->traces), *next; trace; trace = next) {
        next = LIST_NEXT(trace, link);
        destroy_trace(trace);
    }
    free((void *)feed->reader.traces);
    free((void *)feed->reader.streams);
    spur_arena_release(&feed->reader.arena);
    spur_arena_release(&feed->round);
    free(feed);
}

struct spur_feed_trace *spur_feed_add_trace(struct spur_feed *feed, const char *name,
                                            const char *path)
{
    struct spur_feed_trace *trace = calloc(1, sizeof *trace);
    if (!trace)
        return NULL;
    LIST_INSERT_HEAD(&feed->traces, trace, link);
    trace->trace.clock_offset_ns = feed->clock_offset_ns;
    trace->trace.path = spur_arena_format(&trace->arena, "%s", path);
    trace->folder = name ? spur_arena_format(&trace->arena, "%s", name) : NULL;
    return trace->trace.path && (trace->folder || !name) ? trace : NULL;
}

void spur_feed_end_trace(struct spur_feed_trace *trace)
{
    if (trace)
        trace->has_ended = true;
}

static bool has_classes_in_use(const struct spur_feed_trace *trace, const struct spur_plan *plan,
                               struct spur_error *error)
{
    for (struct feed_stream *stream = SLIST_FIRST(&trace->streams); stream;
         stream = SLIST_NEXT(stream, link))
        if (!spur_plan_find_stream(plan, stream->class_id))
            return spur_error_set(error, "stream class %" PRIu64 " is gone", stream->class_id);
    return true;
}

bool spur_feed_set_metadata(struct spur_feed *feed, struct spur_feed_trace *trace,
                            const struct spur_buffer *metadata, struct spur_error *error)
{
    struct spur_trace fresh = trace->trace;
    struct spur_arena names = {0};
    fresh.name = trace->folder;
    fresh.trace_class = spur_metadata_parse(metadata->bytes, metadata->size, error);
    fresh.plan = fresh.trace_class
                     ? spur_plan_compile(fresh.trace_class, feed->clock_offset_ns, error)
                     : NULL;
    bool is_sound = fresh.plan && has_classes_in_use(trace, fresh.plan, error) &&
                    (spur_name_trace(&fresh, &names) || spur_error_no_memory(error));
    const struct spur_trace *unused = is_sound ? &trace->trace : &fresh;
    spur_plan_destroy(unused->plan);
    spur_trace_class_destroy(unused->trace_class);
    spur_arena_release(is_sound ? &trace->names : &names);
    if (!is_sound)
        return spur_error_prefix(error, "%s/metadata", fresh.path);
    trace->trace = fresh;
    trace->names = names;
    for (struct feed_stream *stream = SLIST_FIRST(&trace->streams); stream;
         stream = SLIST_NEXT(stream, link))
        stream->stream.origin.stream = stream->stream.plan =
            spur_plan_find_stream(fresh.plan, stream->class_id);
    feed->has_new_types = true;
    return true;
}

bool spur_feed_time_ns(const struct spur_feed_trace *trace, uint64_t stream_class_id,
                       uint64_t cycles, int64_t *time_ns)
{
    const struct spur_stream_plan *plan =
        trace->trace.plan ? spur_plan_find_stream(trace->trace.plan, stream_class_id) : NULL;
    if (plan)
        *time_ns = spur_clock_ns(&plan->clock, cycles);
    return plan;
}

static enum spur_packet_verdict decode_head(const struct spur_plan *plan,
                                            const struct spur_feed_packet *packet,
                                            struct spur_packet_info *info,
                                            struct spur_error *problem)
{
    struct spur_arena storage = {0};
    struct spur_wide_text wide_text = {0};
    struct spur_roles roles;
    uint64_t *frame = SPUR_ARENA_NEW(&storage, uint64_t, plan->packet_slot_count);
    struct spur_decoder decoder = {
        .base = spur_position_of(packet->bytes),
        .limit = 8 * packet->size,
        .frames = {[SPUR_FRAME_PACKET] = frame},
        .storage = &storage,
        .wide_text = &wide_text,
        .roles = &roles,
    };
    memset(packet->bytes + packet->size, 0, SPUR_DATA_PADDING);
    enum spur_packet_verdict verdict =
        frame ? spur_packet_decode(plan, &decoder, packet->size, (struct spur_packet_prior){0},
                                   info, problem)
              : SPUR_PACKET_FAILED;
    spur_wide_text_release(&wide_text);
    spur_arena_release(&storage);
    if (verdict == SPUR_PACKET_NEEDS_MORE ||
        (verdict == SPUR_PACKET_SOUND && info->content_bits > 8 * packet->size)) {
        spur_error_set(problem, "the packet is cut off");
        return SPUR_PACKET_BAD;
    }
    return verdict;
}

/* A packet that goes back in time starts a stream of its own, where nothing holds it up. */
static struct feed_stream *stream_for(struct spur_feed_trace *trace,
                                      const struct spur_feed_packet *packet,
                                      const struct spur_packet_info *info)
{
    const uint64_t id = info->roles & SPUR_ROLE_STREAM_ID ? info->stream_id : packet->stream_id;
    const uint64_t key[] = {info->stream->stream_class->id, id};
    struct feed_stream *stream = spur_map_get(&trace->streams_by_id, key, sizeof key);
    if (stream && info->begin_cycles >= stream->latest_begin_cycles)
        return stream;
    const char *path = spur_arena_format(&trace->arena, "%s", packet->path);
    stream = SPUR_ARENA_NEW(&trace->arena, struct feed_stream, 1);
    if (!path || !stream || !spur_map_put(&trace->streams_by_id, key, sizeof key, stream))
        return NULL;
    *stream = (struct feed_stream){
        {.trace = &trace->trace,
         .plan = info->stream,
         .origin = {info->stream, info->roles, id, info->discarded_mask, info->sequence_mask},
         .id = id,
         .path = path,
         .ends_rise = true},
        trace,
        key[0],
        .read_until = SPUR_NO_HORIZON,
    };
    SLIST_INSERT_HEAD(&trace->streams, stream, link);
    return stream;
}

static bool hold(struct spur_feed *feed, struct spur_feed_trace *trace,
                 const struct spur_feed_packet *packet, const struct spur_packet_info *info)
{
    struct feed_stream *stream = stream_for(trace, packet, info);
    if (!stream || !SPUR_ARRAY_RESERVE(stream->packets, stream->capacity, stream->count + 1))
        return false;
    if (!stream->count)
        LIST_INSERT_HEAD(&feed->waiting, stream, waiting_link);
    stream->packets[stream->count++] = (struct held_packet){
        {packet->offset_bytes, info->size_bytes, info->content_bits, info->begin_cycles,
         MAX(info->begin_cycles, info->end_cycles), info->discarded, info->sequence_number},
        packet->bytes,
        packet->size,
        info->content_bits > info->first_event_bits,
    };
    stream->latest_begin_cycles = info->begin_cycles;
    trace->packet_count++;
    feed->held_bytes += packet->size + BYTES_PER_PACKET;
    return true;
}

void spur_feed_report_damage(const struct spur_feed *feed, const char *message)
{
    feed->report_damage(feed->context, message);
}

bool spur_feed_add_packet(struct spur_feed *feed, struct spur_feed_trace *trace,
                          struct spur_feed_packet packet, struct spur_error *error)
{
    if (feed->held_bytes > MOST_HELD_BYTES) {
        free(packet.bytes);
        return spur_error_set(error,
                              "%s: over %" PRIu64 " GiB of packets are waiting for their turn",
                              packet.path, MOST_HELD_BYTES >> 30);
    }
    struct spur_packet_info info;
    struct spur_error problem = {"the packet has no metadata"}, line;
    enum spur_packet_verdict verdict =
        trace->trace.plan ? decode_head(trace->trace.plan, &packet, &info, &problem)
                          : SPUR_PACKET_BAD;
    if (verdict == SPUR_PACKET_SOUND && hold(feed, trace, &packet, &info))
        return true;
    free(packet.bytes);
    if (verdict != SPUR_PACKET_BAD)
        return spur_error_no_memory(error);
    spur_error_set(&line, "%s: offset %" PRIu64 ": %s; skipped it", packet.path,
                   packet.offset_bytes, problem.message);
    spur_feed_report_damage(feed, line.message);
    return true;
}

/* What is left over is read again, so each round takes at least as much that is new. */
bool spur_feed_is_full(const struct spur_feed *feed)
{
    return feed->held_bytes - feed->bytes_left_over >= MAX(ROUND_BYTES, feed->bytes_left_over);
}

static int64_t horizon_ns(const struct spur_stream_plan *plan, struct spur_horizon horizon)
{
    return horizon.is_in_cycles ? spur_clock_ns(&plan->clock, (uint64_t)horizon.time)
                                : horizon.time;
}

static bool list_types(struct spur_feed *feed, struct spur_error *error)
{
    struct spur_reader *reader = &feed->reader;
    spur_arena_release(&reader->arena);
    reader->type_count = reader->trace_count = 0;
    for (struct spur_feed_trace *trace = LIST_FIRST(&feed->traces); trace;
         trace = LIST_NEXT(trace, link)) {
        if (!SPUR_ARRAY_RESERVE(reader->traces, reader->trace_capacity, reader->trace_count + 1))
            return spur_error_no_memory(error);
        if (trace->trace.plan)
            reader->traces[reader->trace_count++] = &trace->trace;
    }
    /* Oldest first, so that a table's columns keep their order. */
    for (size_t i = 0, last = reader->trace_count - 1; 2 * i < reader->trace_count; i++) {
        struct spur_trace *newer = reader->traces[i];
        (reader->traces[i] = reader->traces[last - i])->index = i;
        (reader->traces[last - i] = newer)->index = last - i;
    }
    return spur_list_types(reader, error);
}

/* To the reader, each packet is a file. */
static bool list_due_packets(struct spur_feed *feed, struct feed_stream *stream,
                             struct spur_round *round)
{
    struct spur_stream *listed = &stream->stream;
    struct spur_trace *trace = &stream->trace->trace;
    struct spur_reader *reader = &feed->reader;
    const int64_t until_ns = horizon_ns(listed->plan, feed->horizon);
    size_t count = 0;
    while (count < stream->count &&
           spur_stream_packet_range(listed, &stream->packets[count].entry).begin_ns <= until_ns)
        count++;
    if (!count || until_ns == INT64_MIN || until_ns <= horizon_ns(listed->plan, stream->read_until))
        return true;
    listed->packets = SPUR_ARENA_NEW(&feed->round, struct spur_packet_entry, count);
    listed->packet_count = count;
    if (!listed->packets ||
        !SPUR_ARRAY_RESERVE(trace->files, trace->file_capacity, trace->file_count + count) ||
        !SPUR_ARRAY_RESERVE(reader->streams, reader->stream_capacity, reader->stream_count + 1))
        return false;
    reader->streams[reader->stream_count++] = listed;
    for (size_t i = 0; i < count; i++) {
        const struct held_packet *packet = &stream->packets[i];
        const uint64_t offset = packet->entry.offset_bytes;
        listed->packets[i] = packet->entry;
        listed->packets[i].file = (uint32_t)trace->file_count;
        trace->files[trace->file_count++] = (struct spur_data_file){
            listed->path, "", offset + packet->size, SPUR_INDEX_ABSENT, packet->bytes, offset};
        round->bytes += packet->size;
        round->has_events |= packet->has_events;
    }
    return true;
}

/* Whether the round ends within the last packet that is due. */
static bool is_cut(const struct spur_feed *feed, const struct spur_stream *stream)
{
    return spur_stream_packet_range(stream, &stream->packets[stream->packet_count - 1]).end_ns >
           horizon_ns(stream->plan, feed->horizon);
}

/* The losses before a packet are reported by the first round that has it. */
static struct spur_stretch stretch_of(const struct spur_feed *feed,
                                      const struct feed_stream *stream)
{
    const struct spur_stream_plan *plan = stream->stream.plan;
    const int64_t read_ns = horizon_ns(plan, stream->read_until);
    const bool is_begun = read_ns != INT64_MIN;
    return (struct spur_stretch){{read_ns + is_begun, is_cut(feed, &stream->stream)
                                                          ? horizon_ns(plan, feed->horizon)
                                                          : INT64_MAX},
                                 !is_begun && stream->before.size_bytes ? &stream->before : NULL};
}

bool spur_feed_begin_round(struct spur_feed *feed, struct spur_horizon horizon,
                           struct spur_round *round, struct spur_error *error)
{
    struct spur_reader *reader = &feed->reader;
    feed->horizon = horizon;
    *round =
        (struct spur_round){reader, .until_ns = INT64_MIN, .has_new_types = feed->has_new_types};
    if (feed->has_new_types && !list_types(feed, error))
        return false;
    feed->has_new_types = false;
    if (reader->trace_count && horizon.time != INT64_MAX)
        round->until_ns = horizon_ns(reader->traces[0]->plan->streams, horizon);
    for (struct feed_stream *stream = LIST_FIRST(&feed->waiting); stream;
         stream = LIST_NEXT(stream, waiting_link))
        if (!list_due_packets(feed, stream, round))
            return spur_error_no_memory(error);
    if (!reader->stream_count)
        return true;
    spur_sort_streams(reader);
    struct spur_stretch *stretches =
        SPUR_ARENA_NEW(&feed->round, struct spur_stretch, reader->stream_count);
    for (size_t i = 0; stretches && i < reader->stream_count; i++)
        stretches[i] = stretch_of(feed, (struct feed_stream *)reader->streams[i]);
    round->stretches = stretches;
    return stretches || spur_error_no_memory(error);
}

static void let_go(struct spur_feed *feed, struct feed_stream *stream)
{
    const bool keeps_last = is_cut(feed, &stream->stream);
    const size_t count = stream->stream.packet_count - keeps_last;
    stream->read_until = keeps_last ? feed->horizon : SPUR_NO_HORIZON;
    for (size_t i = 0; i < count; i++) {
        stream->before = stream->packets[i].entry;
        feed->held_bytes -= stream->packets[i].size + BYTES_PER_PACKET;
        free(stream->packets[i].bytes);
    }
    stream->count -= count;
    memmove(stream->packets, stream->packets + count, stream->count * sizeof *stream->packets);
    stream->trace->packet_count -= count;
    stream->trace->trace.file_count = 0;
    if (!stream->count)
        LIST_REMOVE(stream, waiting_link);
}

void spur_feed_end_round(struct spur_feed *feed)
{
    for (size_t i = 0; i < feed->reader.stream_count; i++)
        let_go(feed, (struct feed_stream *)feed->reader.streams[i]);
    feed->reader.stream_count = 0;
    feed->bytes_left_over = feed->held_bytes;
    spur_arena_release(&feed->round);
    for (struct spur_feed_trace *trace = LIST_FIRST(&feed->traces), *next; trace; trace = next) {
        next = LIST_NEXT(trace, link);
        if (!trace->has_ended || trace->packet_count)
            continue;
        LIST_REMOVE(trace, link);
        destroy_trace(trace);
        feed->has_new_types = true;
    }
}
