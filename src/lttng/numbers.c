#include "lttng/numbers.h"

#include "tracer/fast_path.h"
#include "tracer/values.h"

/* On the stack each number has this many bytes, and the low ones come first. */
#define SLOT_SIZE sizeof(uint64_t)

#define PAIR_SIZE (2 * SLOT_SIZE)

/* The stack has two slots for each field, so both can be read. */
static inline unsigned char *put_pair(const struct spur_number_pair *pair, const char *stack,
                                      unsigned char *at)
{
    unsigned char *between = at + pair->first_size, *end = at + pair->size;
    memcpy(at, stack, SLOT_SIZE);
    memcpy(between, stack + SLOT_SIZE, SLOT_SIZE);
    return end;
}

/* It needs the data's `stack_size` of room. Returns the numbers' end. */
static inline unsigned char *pack(const struct spur_probe_data *data, const char *stack,
                                  unsigned char *at)
{
    for (const struct spur_number_pair *pair = data->pairs; pair->size; pair++, stack += PAIR_SIZE)
        at = put_pair(pair, stack, at);
    return at;
}

static __attribute__((noinline)) int record_slowly(struct spur_probe_data *data, const char *stack,
                                                   uintptr_t ip)
{
    if (spur_thread.event_frame)
        spur_private_forget_abandoned(SPUR_FRAME);
    if (!spur_thread.event_frame) {
        spur_set_event_frame(SPUR_FRAME);
        const struct spur__room room =
            spur_private_begin_elsewhere(spur_word_of(data->event_switch), ip, data->stack_size);
        if (room.at) {
            spur_end_event(pack(data, stack, room.at), room.end);
            return LTTNG_UST_EVENT_FILTER_REJECT;
        }
    }
    struct spur_takers takers;
    unsigned char payload[SPUR_MOST_NUMBERS * SLOT_SIZE];
    spur_private_choose(data->tracepoint, stack, ip, &takers);
    if (takers.count)
        spur_private_store(&takers, payload, pack(data, stack, payload) - payload, ip);
    else if (!spur_probe_data_is_on(data))
        /* Relaxed: with either type, the event is not recorded. */
        __atomic_store_n(&data->common.type, LTTNG_UST_EVENT_TYPE_RECORDER, __ATOMIC_RELAXED);
    return LTTNG_UST_EVENT_FILTER_REJECT;
}

static SPUR_ALWAYS_INLINE int record(const struct lttng_ust_event_common *event, const char *stack,
                                     const struct lttng_ust_probe_ctx *probe, bool is_one_pair)
{
    struct spur_probe_data *data = (struct spur_probe_data *)event;
    if (SPUR_UNLIKELY(spur_thread.event_frame))
        return record_slowly(data, stack, (uintptr_t)probe->ip);
    spur_set_event_frame(SPUR_FRAME);
    const struct spur__room room =
        spur_begin_briefly(spur_word_of(data->event_switch), (const void *const *)&probe->ip,
                           is_one_pair ? PAIR_SIZE : data->stack_size);
    if (SPUR_UNLIKELY(!room.at))
        return record_slowly(data, stack, (uintptr_t)probe->ip);
    spur_end_event(is_one_pair ? put_pair(data->pairs, stack, room.at) : pack(data, stack, room.at),
                   room.end);
    return LTTNG_UST_EVENT_FILTER_REJECT;
}

static int record_one_pair(const struct lttng_ust_event_common *event, const char *stack,
                           struct lttng_ust_probe_ctx *probe, void *unused)
{
    (void)unused;
    return record(event, stack, probe, true);
}

static int record_pairs(const struct lttng_ust_event_common *event, const char *stack,
                        struct lttng_ust_probe_ctx *probe, void *unused)
{
    (void)unused;
    return record(event, stack, probe, false);
}

static int record_unless_muted(const struct lttng_ust_event_common *event, const char *stack,
                               struct lttng_ust_probe_ctx *probe, void *unused)
{
    return spur_thread.mute_depth ? LTTNG_UST_EVENT_FILTER_REJECT
                                  : record_pairs(event, stack, probe, unused);
}

void spur_use_stack_if_all_numbers(struct spur_probe_data *data, enum spur_switching switching)
{
    const struct spur_tracepoint *tracepoint = data->tracepoint;
    if (tracepoint->field_count > SPUR_MOST_NUMBERS || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        return;
    for (uint32_t i = 0; i < tracepoint->field_count; i++) {
        const struct spur_schema_field *field = &tracepoint->fields[i];
        const unsigned kind = spur_stored_kind(field);
        if (field->flags &
                (SPUR_SCHEMA_INDIRECT | SPUR_SCHEMA_FILTER_ONLY | SPUR_FOREIGN_SWAPPED) ||
            !(spur_kind_is_integer(kind) || kind == SPUR_SCHEMA_F64))
            return;
        struct spur_number_pair *pair = &data->pairs[i / 2];
        pair->size += spur_kind_size(kind);
        if (i % 2 == 0)
            pair->first_size = pair->size;
    }
    const size_t pair_count = (tracepoint->field_count + 1) / 2;
    data->stack_size = pair_count * PAIR_SIZE;
    data->common.run_filter = data->is_from_libc ? record_unless_muted
                              : pair_count == 1  ? record_one_pair
                                                 : record_pairs;
    data->common.eval_filter = 1;
    /*
     * A notifier's probe does not follow four pointers to ask whether its session is on, and it
     * differs otherwise only after a filter accepts. It is one until the switch goes off for good.
     */
    if (switching == SPUR_SWITCHING_DONE)
        data->common.type = LTTNG_UST_EVENT_TYPE_NOTIFIER;
}
