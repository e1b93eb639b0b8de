#include "read/lane.h"

#include <errno.h>
#include <inttypes.h>

/* Padding of more than this is not worth reading through to get to the next packet. */
#define LONG_PADDING_BYTES 4096

bool spur_lane_init(struct spur_lane *lane, struct spur_lane_host *host,
                    const struct spur_stream *stream)
{
    *lane = (struct spur_lane){
        .state = SPUR_LANE_DONE,
        .plan = stream->plan,
        .decoder = {.wide_text = &host->wide_text, .roles = &host->roles},
        .host = host,
        .stream = stream,
        .bounds = {INT64_MIN, INT64_MAX},
        .end_packet = stream->packet_count,
        .descriptor = -1,
    };
    return (lane->decoder.frames[SPUR_FRAME_HEADER] =
                calloc(stream->plan->header_slot_count, sizeof(uint64_t)));
}

static void drop_packet(struct spur_lane *lane)
{
    spur_pool_drop_packet(&lane->host->pool, lane->packet);
    lane->packet = NULL;
}

static void finish(struct spur_lane *lane)
{
    drop_packet(lane);
    spur_pool_drop_window(&lane->host->pool, lane->window);
    lane->window = NULL;
    spur_lane_close_file(lane);
    spur_packet_list_release(&lane->detour);
    spur_arena_release(&lane->detour_messages);
    spur_arena_release(&lane->header_storage);
    spur_pile_release(&lane->made);
    lane->after_detour = NULL;
    lane->state = SPUR_LANE_DONE;
}

void spur_lane_release(struct spur_lane *lane)
{
    finish(lane);
    free(lane->decoder.frames[SPUR_FRAME_HEADER]);
}

static size_t first_packet_reaching(const struct spur_lane *lane, int64_t time_ns)
{
    const struct spur_stream *stream = lane->stream;
    size_t low = lane->first_packet, high = lane->end_packet;
    while (stream->origin.roles & SPUR_ROLE_TIMESTAMP && low < high) {
        size_t middle = stream->ends_rise ? low + (high - low) / 2 : low;
        if (spur_stream_packet_range(stream, &stream->packets[middle]).end_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    /* For a time between two packets, look into the earlier one, whose end may be wrong. */
    bool is_between = low == lane->end_packet ||
                      spur_stream_packet_range(stream, &stream->packets[low]).begin_ns >= time_ns;
    return low > lane->first_packet && is_between &&
                   !spur_packet_entry_is_gap(&stream->packets[low - 1])
               ? low - 1
               : low;
}

/* One wrong timestamp must not end a range early, so where packets have times, they decide. */
static bool ends_by_event(const struct spur_lane *lane)
{
    return !(lane->stream->origin.roles & SPUR_ROLE_TIMESTAMP);
}

void spur_lane_start(struct spur_lane *lane, int64_t time_ns)
{
    const struct spur_packet_entry *packets = lane->stream->packets;
    finish(lane);
    lane->range = lane->bounds;
    if (time_ns > lane->range.begin_ns)
        lane->range.begin_ns = time_ns;
    lane->too_late_ns = lane->range.end_ns < SPUR_TIME_MAX && ends_by_event(lane)
                            ? lane->range.end_ns + 1
                            : SPUR_TIME_MAX;
    if (lane->stream->keeps_file_order)
        lane->too_late_ns = INT64_MIN;
    size_t first = first_packet_reaching(lane, lane->range.begin_ns), before = first;
    lane->next_entry = packets + first;
    lane->end_entry = packets + lane->end_packet;
    lane->time_ns = INT64_MIN;
    lane->decoder.cycles = 0;

    while (before && spur_packet_entry_is_gap(&packets[before - 1]))
        before--;
    lane->past = (struct spur_lane_past){0};
    if (before) {
        const struct spur_packet_entry *past = &packets[before - 1];
        lane->past = (struct spur_lane_past){true, before == first, past->end_cycles,
                                             past->discarded, past->sequence_number};
    }
    if (first < lane->end_packet && lane->range.begin_ns <= lane->range.end_ns) {
        spur_lane_use_file(lane, packets[first].file);
        lane->state = SPUR_LANE_BETWEEN;
    }
}

/* Points the decoder at the part of the packet that the window has. */
static void aim_decoder(struct spur_lane *lane)
{
    const struct spur_window *window = lane->window;
    uint64_t start = lane->entry.offset_bytes;
    uint64_t held_bits = 8 * (window->offset_bytes + window->size - start);
    lane->decoder.base = spur_position_of(window->bytes) + 8 * (start - window->offset_bytes);
    lane->decoder.limit = held_bits < lane->content_bits ? held_bits : lane->content_bits;
}

/* Loads from a byte of the packet on, and at least `least` bytes. */
static bool load(struct spur_lane *lane, uint64_t from, uint64_t least)
{
    const struct spur_packet_entry *entry = &lane->entry;
    uint64_t size = lane->host->pool.window_bytes, content = (entry->content_bits + 7) / 8;
    if (entry->size_bytes - content > LONG_PADDING_BYTES && from < content && content - from < size)
        size = content - from;
    if (!spur_lane_load(lane, entry->offset_bytes + from, size > least ? size : least))
        return false;
    aim_decoder(lane);
    return true;
}

static bool has_shrunk_below(const struct spur_lane *lane, uint64_t offset_bytes)
{
    return lane->file_end < offset_bytes &&
           lane->file_end < lane->stream->trace->files[lane->file].size_bytes;
}

void spur_lane_abandon_file(struct spur_lane *lane, uint64_t offset_bytes)
{
    struct spur_error problem;
    if ((errno = lane->file_errno))
        spur_error_from_errno(&problem, "cannot read the rest of the file");
    else
        spur_error_set(&problem, "the file shrank while it was being read");
    spur_lane_report_damage(lane, offset_bytes, problem.message);
    while (lane->next_entry < lane->end_entry && lane->next_entry->file == lane->file)
        lane->next_entry++;
    drop_packet(lane);
    lane->past.is_adjacent = false;
    lane->state = SPUR_LANE_BETWEEN;
}

static enum spur_packet_verdict decode_packet(struct spur_lane *lane, struct spur_error *problem)
{
    struct spur_decoder *decoder = &lane->decoder;
    struct spur_packet_prior prior = {lane->plan, decoder->cycles};
    if (lane->stream->origin.roles & SPUR_ROLE_TIMESTAMP)
        prior.cycles = lane->entry.begin_cycles;
    uint64_t start = lane->entry.offset_bytes;
    decoder->frames[SPUR_FRAME_PACKET] = lane->packet->slots;
    decoder->storage = &lane->packet->storage;
    uint64_t end = lane->stream->trace->fxt ? start + lane->window->size : lane->file_end;
    return spur_packet_decode(lane->stream->trace->plan, decoder, end > start ? end - start : 0,
                              prior, &lane->info, problem);
}

static enum spur_packet_verdict read_packet_start(struct spur_lane *lane,
                                                  struct spur_error *problem)
{
    const struct spur_window *window = lane->window;
    uint64_t start = lane->entry.offset_bytes, least = 0;
    enum spur_packet_verdict verdict = SPUR_PACKET_NEEDS_MORE;
    lane->content_bits = UINT64_MAX;
    if (window && start >= window->offset_bytes && start - window->offset_bytes < window->size) {
        aim_decoder(lane);
        verdict = decode_packet(lane, problem);
    }
    for (; verdict == SPUR_PACKET_NEEDS_MORE; least = 2 * lane->window->size) {
        if (!load(lane, 0, least))
            return SPUR_PACKET_FAILED;
        verdict = decode_packet(lane, problem);
    }
    if (verdict == SPUR_PACKET_FAILED)
        spur_lane_fail_no_memory(lane);
    return verdict;
}

/* A packet that outlasts its first window keeps a copy of its start, and not all the window. */
static bool keep_packet_start(struct spur_lane *lane)
{
    struct spur_packet *packet = lane->packet;
    if (lane->decoder.limit >= lane->content_bits) {
        (packet->window = lane->window)->references++;
        return true;
    }
    size_t size = (lane->info.first_event_bits + 7) / 8;
    packet->window = spur_pool_take_window(&lane->host->pool, size);
    if (!packet->window)
        return spur_lane_fail_no_memory(lane);
    memcpy(packet->window->bytes, spur_bytes_at(lane->decoder.base), size + SPUR_DATA_PADDING);
    lane->decoder.base = spur_position_of(packet->window->bytes);
    lane->decoder.limit = 8 * size;
    struct spur_packet_info info = lane->info;
    struct spur_error problem;
    bool kept = decode_packet(lane, &problem) != SPUR_PACKET_FAILED;
    lane->info = info;
    return kept || spur_lane_fail_no_memory(lane);
}

static void enter_packet(struct spur_lane *lane)
{
    struct spur_packet_info *info = &lane->info;
    lane->content_bits = info->content_bits < lane->entry.content_bits ? info->content_bits
                                                                       : lane->entry.content_bits;
    if (!keep_packet_start(lane))
        return;
    aim_decoder(lane);
    if (info->end_cycles < info->begin_cycles)
        info->end_cycles = lane->entry.end_cycles;
    lane->packet->stream = lane->stream;
    lane->held_by = 0;
    lane->at = info->first_event_bits;
    /* A short timestamp that starts the clock afresh says nothing of the packet before. */
    if (!lane->plan->carries_clock &&
        (!(info->roles & SPUR_ROLE_TIMESTAMP) ||
         lane->host->roles.masks[SPUR_ROLE_INDEX(SPUR_ROLE_TIMESTAMP)] != UINT64_MAX))
        lane->time_ns = INT64_MIN;
    lane->has_waited = lane->stepped_back = false;
    lane->state = spur_lane_has_losses(lane) ? SPUR_LANE_LOSS : SPUR_LANE_HEADER;
}

static void skip_packet(struct spur_lane *lane, const char *problem)
{
    spur_lane_report_damage(lane, lane->entry.offset_bytes, problem);
    lane->past.is_adjacent = false;
}

/* The header is not what the list led the lane to expect. */
static void distrust_list(struct spur_lane *lane, bool is_sound)
{
    uint64_t offset = lane->entry.offset_bytes;
    drop_packet(lane);
    if (has_shrunk_below(lane, offset + lane->entry.size_bytes)) {
        spur_lane_abandon_file(lane, offset);
    } else if (lane->after_detour) {
        skip_packet(lane, "the packet does not belong in this stream; skipped it");
    } else {
        spur_lane_take_detour(lane);
        /* Otherwise the new list's first entry tells what is wrong. */
        if (is_sound && lane->detour.entry_count && !lane->detour.entries->damage)
            spur_lane_report_damage(lane, offset,
                                    "the packet does not match the index; read on without it");
    }
}

static bool matches_entry(const struct spur_lane *lane)
{
    const struct spur_packet_info *info = &lane->info;
    const struct spur_packet_entry *entry = &lane->entry;
    const unsigned both_times = SPUR_ROLE_TIMESTAMP | SPUR_ROLE_END_TIMESTAMP;
    bool is_indexed = lane->stream->trace->files[lane->file].index_state == SPUR_INDEX_USED &&
                      !lane->after_detour;
    bool has_indexed_times = is_indexed && (info->roles & both_times) == both_times &&
                             !lane->stream->has_corrected_times;
    return spur_packet_entry_agrees(entry, info) &&
           (!is_indexed || info->stream_id == lane->stream->origin.stream_id) &&
           (!has_indexed_times ||
            (entry->begin_cycles == info->begin_cycles && entry->end_cycles == info->end_cycles));
}

static void open_made_packet(struct spur_lane *lane)
{
    struct spur_error problem;
    lane->state = SPUR_LANE_BETWEEN;
    if (!(lane->packet = spur_pool_take_packet(&lane->host->pool)))
        spur_lane_fail_no_memory(lane);
    else if (spur_lane_make_packet(lane) && read_packet_start(lane, &problem) == SPUR_PACKET_SOUND)
        enter_packet(lane);
    else
        drop_packet(lane);
}

static void open_packet(struct spur_lane *lane)
{
    if (lane->entry.file != lane->file)
        spur_lane_use_file(lane, lane->entry.file);
    if (spur_packet_entry_is_gap(&lane->entry)) {
        skip_packet(lane, lane->entry.damage);
        return;
    }
    if (lane->stream->trace->fxt) {
        spur_pool_drop_window(&lane->host->pool, lane->window);
        lane->window = NULL;
        lane->state = SPUR_LANE_DUE;
        return;
    }
    lane->packet = spur_pool_take_packet(&lane->host->pool);
    if (!lane->packet) {
        spur_lane_fail_no_memory(lane);
        return;
    }
    struct spur_error problem;
    enum spur_packet_verdict verdict = read_packet_start(lane, &problem);
    bool is_sound = verdict == SPUR_PACKET_SOUND;
    if (is_sound && lane->info.stream == lane->plan &&
        lane->info.first_event_bits <= lane->entry.content_bits &&
        (lane->entry.damage || has_shrunk_below(lane, UINT64_MAX) || matches_entry(lane)))
        enter_packet(lane);
    else if (verdict != SPUR_PACKET_FAILED)
        distrust_list(lane, is_sound);
}

static bool is_past_range(const struct spur_lane *lane)
{
    if (lane->range.end_ns == INT64_MAX || lane->after_detour || !lane->stream->ends_rise ||
        !(lane->stream->origin.roles & SPUR_ROLE_TIMESTAMP))
        return false;
    /* A loss is dated from the end of the packet before. */
    uint64_t cycles = lane->next_entry->begin_cycles;
    if (lane->past.is_known && lane->past.end_cycles < cycles)
        cycles = lane->past.end_cycles;
    return spur_clock_ns(&lane->plan->clock, cycles) > lane->range.end_ns;
}

static void go_to_next_packet(struct spur_lane *lane)
{
    if (lane->next_entry == lane->end_entry && lane->after_detour) {
        lane->next_entry = lane->after_detour;
        lane->end_entry = lane->stream->packets + lane->end_packet;
        lane->after_detour = NULL;
    }
    if (lane->next_entry == lane->end_entry || is_past_range(lane)) {
        finish(lane);
        return;
    }
    lane->entry = *lane->next_entry++;
    open_packet(lane);
}

/* Either the event's time or the packet's is wrong, and a seek goes by the packet's. */
static bool ends_before_its_events(const struct spur_lane *lane)
{
    return lane->info.roles & SPUR_ROLE_END_TIMESTAMP && !lane->stream->has_corrected_times &&
           !lane->stepped_back && lane->at > lane->info.first_event_bits &&
           lane->info.end_cycles != UINT64_MAX &&
           lane->time_ns > spur_clock_ns(&lane->plan->clock, lane->info.end_cycles);
}

static void leave_packet(struct spur_lane *lane)
{
    const struct spur_packet_info *info = &lane->info;
    if (lane->entry.damage)
        spur_lane_report_damage(lane, lane->entry.offset_bytes, lane->entry.damage);
    else if (lane->at >= lane->content_bits && ends_before_its_events(lane))
        spur_lane_report_damage(lane, lane->entry.offset_bytes,
                                "the packet's last event is later than its end");
    lane->past = (struct spur_lane_past){true, !lane->entry.damage, info->end_cycles,
                                         info->discarded, info->sequence_number};
    drop_packet(lane);
    lane->state = SPUR_LANE_BETWEEN;
}

/* Moves the window on to the event, and makes it larger if that alone does not help. */
static void load_more(struct spur_lane *lane)
{
    uint64_t from = lane->at / 8, needed = (lane->decoder.fault.value + 7) / 8 - from;
    uint64_t held = lane->decoder.limit / 8 - from;
    if (has_shrunk_below(lane, lane->entry.offset_bytes + from + needed))
        spur_lane_abandon_file(lane, lane->entry.offset_bytes + from);
    else
        load(lane, from, needed > 2 * held ? needed : 2 * held);
}

static void handle_fault(struct spur_lane *lane)
{
    struct spur_fault *fault = &lane->decoder.fault;
    lane->decoder.cycles = lane->cycles_before;
    lane->decoder.last_was_big_endian = lane->order_before;
    lane->state = SPUR_LANE_HEADER;
    if (fault->kind == SPUR_FAULT_NO_MEMORY) {
        spur_lane_fail_no_memory(lane);
        return;
    }
    if (fault->kind == SPUR_FAULT_OVERRUN && fault->value <= lane->content_bits) {
        if (fault->value - lane->at <= 8 * SPUR_DECODE_MAX_BYTES) {
            load_more(lane);
            return;
        }
        fault->kind = SPUR_FAULT_SIZE_LIMIT;
    }
    /* What other streams have before this packet comes before its damage. */
    if (lane->at == lane->info.first_event_bits && !lane->has_waited) {
        lane->has_waited = true;
        lane->state = SPUR_LANE_WAITING;
        return;
    }
    /* That the last event of a packet which is cut off is incomplete goes without saying. */
    if (fault->kind != SPUR_FAULT_OVERRUN || lane->content_bits == lane->info.content_bits) {
        struct spur_error cause, problem;
        spur_fault_describe(fault, &cause);
        spur_error_set(&problem, "%s; skipped the rest of the packet", cause.message);
        spur_lane_report_damage(lane, lane->entry.offset_bytes + lane->at / 8, problem.message);
    }
    leave_packet(lane);
}

static bool decode_header(struct spur_lane *lane)
{
    struct spur_decoder *decoder = &lane->decoder;
    struct spur_header *next = &lane->next;
    lane->cycles_before = decoder->cycles;
    lane->order_before = decoder->last_was_big_endian;
    *next = spur_decode_quick_header(decoder, lane->plan, lane->at, decoder->cycles);
    if (next->type && next->end <= decoder->limit)
        return true;
    if (lane->header_storage.blocks)
        spur_arena_release(&lane->header_storage);
    decoder->storage = &lane->header_storage;
    next->end = spur_decode_header(decoder, lane->plan, lane->at, &next->type);
    next->cycles = decoder->cycles;
    return next->end != SPUR_DECODE_FAILED;
}

static void report_step_back(struct spur_lane *lane, int64_t time_ns)
{
    struct spur_error problem;
    spur_error_set(&problem, "the clock steps back by %" PRIu64 " ns",
                   (uint64_t)lane->time_ns - (uint64_t)time_ns);
    spur_lane_report_damage(lane, lane->entry.offset_bytes + lane->at / 8, problem.message);
    lane->stepped_back = true;
}

static void go_to_next_event(struct spur_lane *lane)
{
    if (lane->at >= lane->content_bits) {
        leave_packet(lane);
        return;
    }
    if (!decode_header(lane)) {
        handle_fault(lane);
        return;
    }
    int64_t time_ns = spur_clock_ns(&lane->plan->clock, lane->next.cycles);
    if (time_ns == SPUR_TIME_MAX) {
        spur_decode_fail(&lane->decoder, SPUR_FAULT_TIME_RANGE, NULL, lane->next.cycles);
        handle_fault(lane);
        return;
    }
    if (time_ns < lane->time_ns && !lane->stepped_back)
        report_step_back(lane, time_ns);
    lane->time_ns = time_ns;
    lane->state = SPUR_LANE_EVENT;
}

static void go_to_next_made_event(struct spur_lane *lane)
{
    if (lane->next_made == lane->end_made) {
        leave_packet(lane);
        return;
    }
    lane->time_ns = spur_clock_ns(&lane->plan->clock, lane->next_made->time);
    lane->state = SPUR_LANE_READY;
}

static int64_t merge_key(const struct spur_lane *lane)
{
    if (lane->state == SPUR_LANE_DONE)
        return SPUR_MERGE_DONE;
    if (lane->state == SPUR_LANE_HEADER || lane->state == SPUR_LANE_BETWEEN)
        return INT64_MIN;
    if (lane->stream->keeps_file_order)
        return (int64_t)lane->entry.offset_bytes;
    if (lane->state == SPUR_LANE_EVENT || lane->state == SPUR_LANE_READY)
        return lane->time_ns;
    if (lane->state == SPUR_LANE_DUE)
        return spur_clock_ns(&lane->plan->clock, lane->entry.begin_cycles);
    uint64_t past = lane->past.end_cycles, begin = lane->info.begin_cycles;
    return spur_clock_ns(&lane->plan->clock,
                         lane->state == SPUR_LANE_LOSS && past < begin ? past : begin);
}

static int64_t go_on(struct spur_lane *lane, size_t report_count)
{
    const struct spur_lane_host *host = lane->host;
    while (host->report_count == report_count && !host->failed) {
        if (lane->state == SPUR_LANE_HEADER && lane->stream->trace->fxt)
            go_to_next_made_event(lane);
        else if (lane->state == SPUR_LANE_HEADER)
            go_to_next_event(lane);
        else if (lane->state == SPUR_LANE_BETWEEN)
            go_to_next_packet(lane);
        else
            break;
    }
    if (lane->state == SPUR_LANE_EVENT && lane->time_ns > lane->range.end_ns && ends_by_event(lane))
        finish(lane);
    return merge_key(lane);
}

int64_t spur_lane_advance(struct spur_lane *lane)
{
    size_t report_count = lane->host->report_count;
    if (lane->state == SPUR_LANE_LOSS)
        spur_lane_report_losses(lane);
    if (lane->state == SPUR_LANE_LOSS || lane->state == SPUR_LANE_WAITING)
        lane->state = SPUR_LANE_HEADER;
    else if (lane->state == SPUR_LANE_DUE)
        open_made_packet(lane);
    return go_on(lane, report_count);
}

int64_t spur_lane_recover(struct spur_lane *lane)
{
    size_t report_count = lane->host->report_count;
    handle_fault(lane);
    return go_on(lane, report_count);
}
