/* Filling a batch: the loop that every event goes through. */
#include "read/cursor_state.h"

/* A batch ends early rather than keep more than this alive, in windows or in storage. */
#define MAX_BATCH_BYTES (2 << 20)

/* Where the next event goes. */
struct space {
    const struct spur_event **event, **events_end;
    uint64_t *word, *words_end;
};

SPUR_INLINE bool has_room(const struct space *space)
{
    return space->event < space->events_end && space->word < space->words_end;
}

/* Returns the offset after the event. */
SPUR_INLINE uint64_t decode_body(struct spur_lane *lane, struct spur_header *header,
                                 struct spur_event *event, struct space *space)
{
    const struct spur_event_type *type = header->type;
    struct spur_decoder *decoder = &lane->decoder;
    if (type->is_fixed) {
        uint64_t start = spur_align(header->end, type->align_mask), end = start + type->fixed_bits;
        event->slots[0] = decoder->base + start;
        return SPUR_LIKELY(end <= decoder->limit)
                   ? end
                   : spur_decode_fail(decoder, SPUR_FAULT_OVERRUN, NULL, end);
    }
    decoder->frames[SPUR_FRAME_EVENT] = event->slots;
    decoder->storage = lane->host->storage;
    decoder->cycles = header->cycles;
    uint64_t end = spur_decode(decoder, type->program, SPUR_FRAME_EVENT, header->end);
    header->cycles = decoder->cycles; /* in CTF 1.8 any field can move the clock */
    if (SPUR_UNLIKELY(decoder->storage_used) && decoder->storage->total_bytes > MAX_BATCH_BYTES)
        space->words_end = space->word;
    return end;
}

enum outcome {
    PAUSED,      /* at an event */
    NEEDS_HELP,  /* the next header is the lane's to deal with */
    BODY_FAILED, /* the decoder has the fault */
};

/* Takes the lane's next event, and those after it that are earlier than `until_ns`. */
SPUR_INLINE enum outcome take_events(const struct spur_selector *selector, struct spur_lane *lane,
                                     struct space *space, int64_t until_ns)
{
    const struct spur_stream_plan *plan = lane->plan;
    struct spur_header header = lane->next;
    int64_t time_ns = lane->time_ns;
    for (;;) {
        struct spur_event *event = (struct spur_event *)space->word;
        *event = (struct spur_event){header.type, lane->packet, time_ns, header.cycles};
        uint64_t at = decode_body(lane, &header, event, space);
        if (SPUR_UNLIKELY(at == SPUR_DECODE_FAILED || at == lane->at)) {
            if (at == lane->at)
                spur_decode_fail(&lane->decoder, SPUR_FAULT_EMPTY_EVENT, NULL, 0);
            return BODY_FAILED;
        }
        if (SPUR_LIKELY(time_ns >= lane->range.begin_ns) &&
            (!selector || spur_selector_accepts(selector, event))) {
            *space->event++ = event;
            space->word = event->slots + header.type->slot_count;
        }

        lane->at = at;
        lane->cycles_before = header.cycles;
        if (SPUR_UNLIKELY(!spur_decode_shaped_header(plan, lane->decoder.base, at,
                                                     lane->decoder.limit, header.cycles, &header)))
            return NEEDS_HELP;
        int64_t next_ns = spur_clock_ns(&plan->clock, header.cycles);
        if (SPUR_UNLIKELY(next_ns < time_ns || next_ns >= lane->too_late_ns))
            return NEEDS_HELP;
        lane->time_ns = time_ns = next_ns;
        if (time_ns >= until_ns || SPUR_UNLIKELY(!has_room(space))) {
            lane->next = header;
            return PAUSED;
        }
    }
}

static void hold(struct spur_cursor *cursor, struct spur_batch_store *store, struct spur_lane *lane)
{
    lane->held_by = cursor->batch_number;
    lane->packet->references++;
    lane->window->references++;
    store->holds[store->hold_count++] = (struct spur_hold){lane->packet, lane->window};
}

static bool must_stop(const struct spur_cursor *cursor)
{
    return cursor->host.failed || (cursor->is_strict && cursor->host.found_damage);
}

/* Lets the lane do what it must, and gives any reports their place among the events. */
static SPUR_OUTLINE int64_t help(struct spur_cursor *cursor, struct spur_lane *lane,
                                 enum outcome outcome, size_t event_count)
{
    struct spur_lane_host *host = &cursor->host;
    size_t first_report = host->report_count;
    if (outcome == NEEDS_HELP) {
        lane->decoder.cycles = lane->cycles_before;
        lane->state = SPUR_LANE_HEADER;
    }
    int64_t key = outcome == BODY_FAILED ? spur_lane_recover(lane) : spur_lane_advance(lane);
    for (size_t i = first_report; i < host->report_count; i++)
        host->reports[i]->event_index = event_count;
    return key;
}

SPUR_INLINE size_t merge_events(struct spur_cursor *cursor, struct spur_batch_store *store,
                                const struct spur_selector *selector)
{
    const struct spur_lane_host *host = &cursor->host;
    const struct spur_merge merge = cursor->merge;
    const uint64_t bytes_limit = host->pool.bytes_taken + MAX_BATCH_BYTES;
    struct space space = {store->events, store->events + store->event_capacity, store->words,
                          store->words + store->event_capacity * SPUR_STORE_WORDS_PER_EVENT};
    size_t previous = SIZE_MAX;
    for (struct spur_merge_node first = merge.nodes[1];
         first.key != SPUR_MERGE_DONE && has_room(&space);) {
        struct spur_lane *lane = &cursor->lanes[first.entrant];
        enum outcome outcome = PAUSED;
        bool has_event = SPUR_LIKELY(lane->state == SPUR_LANE_EVENT);
        if (has_event) {
            /* A lane that wins twice running may well have a long run, which needs no merging. */
            int64_t until_ns = first.entrant == previous
                                   ? spur_merge_losing_key(&merge, first.entrant)
                                   : INT64_MIN;
            const struct spur_event **before = space.event;
            outcome = take_events(selector, lane, &space, until_ns);
            if (SPUR_UNLIKELY(lane->held_by != cursor->batch_number) && space.event != before) {
                hold(cursor, store, lane);
                if (store->hold_count == SPUR_STORE_MAX_HOLDS)
                    space.words_end = space.word;
            }
        }
        int64_t key = lane->time_ns;
        if (SPUR_UNLIKELY(!has_event || outcome != PAUSED)) {
            key = help(cursor, lane, outcome, space.event - store->events);
            if (must_stop(cursor) || host->pool.bytes_taken > bytes_limit ||
                host->report_count + SPUR_LANE_MAX_REPORTS > SPUR_CURSOR_MAX_REPORTS)
                space.words_end = space.word;
        }
        previous = first.entrant;
        first = spur_merge_set(&merge, first.entrant, key);
    }
    return space.event - store->events;
}

static SPUR_OUTLINE size_t merge_all(struct spur_cursor *cursor, struct spur_batch_store *store)
{
    return merge_events(cursor, store, NULL);
}

static SPUR_OUTLINE size_t merge_selected(struct spur_cursor *cursor,
                                          struct spur_batch_store *store)
{
    return merge_events(cursor, store, &cursor->selector);
}

static void announce(struct spur_cursor *cursor)
{
    const struct spur_reader *reader = cursor->reader;
    struct spur_lane_host *host = &cursor->host;
    while (cursor->announced < cursor->announcement_count && !must_stop(cursor) &&
           host->report_count < SPUR_CURSOR_MAX_REPORTS) {
        size_t index = cursor->announced++;
        struct spur_report *report = SPUR_ARENA_NEW(host->storage, struct spur_report, 1);
        if (!report) {
            host->failed = !spur_error_no_memory(&host->error);
            return;
        }
        *report = index < reader->finding_count
                      ? reader->findings[index]
                      : (struct spur_report){
                            .kind = SPUR_REPORT_NOTICE,
                            .message = cursor->selector.notices[index - reader->finding_count]};
        host->found_damage |= report->kind == SPUR_REPORT_DAMAGE;
        host->reports[host->report_count++] = report;
    }
}

enum spur_read_status spur_cursor_fill(struct spur_cursor *cursor, struct spur_batch_store *store,
                                       const struct spur_batch **batch, struct spur_error *error)
{
    struct spur_lane_host *host = &cursor->host;
    spur_cursor_empty_store(cursor, store);
    host->storage = &store->storage;
    host->reports = store->reports;
    host->report_count = 0;
    cursor->batch_number++;
    if (host->failed) {
        *error = host->error;
        return SPUR_READ_FAILED;
    }
    bool has_announcements = cursor->announced < cursor->announcement_count;
    if (must_stop(cursor) || (!has_announcements && cursor->merge.nodes[1].key == SPUR_MERGE_DONE))
        return SPUR_READ_END;

    size_t event_count = 0;
    if (has_announcements)
        announce(cursor);
    else
        event_count =
            cursor->is_selective ? merge_selected(cursor, store) : merge_all(cursor, store);
    store->batch =
        (struct spur_batch){store->events, event_count,
                            (const struct spur_report *const *)store->reports, host->report_count};
    *batch = &store->batch;
    return SPUR_READ_BATCH;
}
