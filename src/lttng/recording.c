/*
 * A probe reserves room, writes each field and commits. Nearly always the room is in the thread's
 * chunk. Otherwise it is on a stage, from which the tracer copies the payload to each taker.
 */
#include "lttng/recording.h"

#include "lttng/describe.h"
#include "lttng/numbers.h"
#include "lttng/stage.h"
#include "lttng/trial.h"
#include "tracer/fast_path.h"
#include "tracer/text.h"

#include <lttng/ust-ringbuffer-context.h>
#include <sys/param.h>

enum {
    LEAST_PAGE_SIZE = 4096,
    IS_STAGED = 1,
    IS_SPOILT = 2, /* the probe tried to write more than it had reserved */
};

/* The probe never reads its context again, so after reserving, this takes its place. */
struct __attribute__((may_alias)) writing {
    uint32_t struct_size;
    struct lttng_ust_event_recorder *recorder;
    unsigned char *at, *end;
    struct spur_probe_stage *stage;
    uintptr_t state; /* the probe has left it 0 */
};
static_assert(sizeof(struct writing) <= sizeof(struct lttng_ust_ring_buffer_ctx) &&
                  offsetof(struct writing, recorder) ==
                      offsetof(struct lttng_ust_ring_buffer_ctx, client_priv) &&
                  offsetof(struct writing, state) ==
                      offsetof(struct lttng_ust_ring_buffer_ctx, priv),
              "it overlays the context");

/* Relaxed: a probe that sees a stale value takes a slower way to the same result. */
static void set_filtering(struct spur_probe_data *data, bool has_filter)
{
    const int wanted = has_filter || data->always_filters;
    if (__atomic_load_n(&data->common.eval_filter, __ATOMIC_RELAXED) != wanted)
        __atomic_store_n(&data->common.eval_filter, wanted, __ATOMIC_RELAXED);
}

/*
 * An event that passes brings its takers to reserve() on a stage, which takes the place of the
 * address in the probe's context. A size of 0 there says so.
 */
static int run_filter(const struct lttng_ust_event_common *event, const char *stack,
                      struct lttng_ust_probe_ctx *probe, void *unused)
{
    (void)unused;
    struct spur_probe_data *data = spur_probe_data_of(event->child);
    if (data->is_from_libc && spur_thread.mute_depth)
        return LTTNG_UST_EVENT_FILTER_REJECT;
    struct spur_takers takers;
    spur_private_choose(data->tracepoint, stack, (uintptr_t)probe->ip, &takers);
    set_filtering(data, takers.met_filter);
    if (!takers.count)
        return LTTNG_UST_EVENT_FILTER_REJECT;
    if (!takers.met_filter)
        return LTTNG_UST_EVENT_FILTER_ACCEPT;

    struct spur_probe_stage *stage = spur_stage_take(0);
    if (!stage) {
        spur_private_store(&takers, NULL, 0, (uintptr_t)probe->ip);
        return LTTNG_UST_EVENT_FILTER_REJECT;
    }
    stage->ip = (uintptr_t)probe->ip;
    stage->takers.count = takers.count;
    for (unsigned i = 0; i < takers.count; i++)
        stage->takers.words[i] = takers.words[i];
    *probe = (struct lttng_ust_probe_ctx){0, stage};
    return LTTNG_UST_EVENT_FILTER_ACCEPT;
}

/* Returns a large enough stage in place of `chosen`, or NULL with the event counted as lost. */
static struct spur_probe_stage *take_large_stage(const struct spur_probe_data *data, size_t size,
                                                 struct spur_probe_stage *chosen, uintptr_t ip)
{
    struct spur_takers takers;
    if (chosen) {
        takers = chosen->takers;
        spur_stage_give_back(chosen);
    } else {
        spur_private_choose(data->tracepoint, NULL, ip, &takers);
    }
    /* Asked first, so that a wild length is never followed through memory. */
    struct spur_probe_stage *stage =
        size <= SPUR_LARGEST_PAYLOAD && spur_private_may_fit(&takers, size)
            ? spur_stage_take(2 * data->stack_size + size)
            : NULL;
    if (stage)
        stage->takers = takers;
    else
        spur_private_store(&takers, NULL, 0, ip);
    return stage;
}

/* A stage holds a stack, the payload, and the slack that advance() needs. */
static __attribute__((noinline)) int reserve_stage(struct lttng_ust_ring_buffer_ctx *context)
{
    const struct spur_probe_data *data = spur_probe_data_of(context->client_priv);
    const size_t size = context->data_size, stack_size = data->stack_size;
    struct spur_probe_stage *chosen =
        context->probe_ctx->struct_size ? NULL : context->probe_ctx->ip;
    const uintptr_t ip = chosen ? chosen->ip : (uintptr_t)context->probe_ctx->ip;

    struct spur_probe_stage *stage = NULL;
    if (size <= SPUR_LEAST_STAGE_ROOM && 2 * stack_size + size <= SPUR_LEAST_STAGE_ROOM)
        stage = chosen ? chosen : spur_stage_take(0);
    if (!stage && !(stage = take_large_stage(data, size, chosen, ip)))
        return -ENOBUFS;
    stage->ip = ip;
    stage->is_chosen = chosen != NULL;
    unsigned char *payload = stage->bytes + stack_size;
    *(struct writing *)context = (struct writing){
        0, context->client_priv, payload, payload + size + stack_size, stage, IS_STAGED};
    return 0;
}

static inline int reserved(struct lttng_ust_ring_buffer_ctx *context, struct spur__room room)
{
    struct writing *writing = (struct writing *)context;
    writing->at = room.at;
    writing->end = room.end;
    return 0;
}

static inline bool may_go_to_chunk(const struct lttng_ust_ring_buffer_ctx *context)
{
    return !SPUR_UNLIKELY(!context->probe_ctx->struct_size) &&
           !SPUR_UNLIKELY(spur_thread.event_frame);
}

/* The program's code runs inside the event, so any deeper frame is to count as nested in it. */
#define EVENT_FRAME (SPUR_FRAME + SPUR_LEAST_SIGNAL_FRAME - 1)

static __attribute__((noinline)) int reserve_slowly(struct lttng_ust_ring_buffer_ctx *context)
{
    const struct spur_probe_data *data = spur_probe_data_of(context->client_priv);
    if (spur_thread.event_frame)
        spur_private_forget_abandoned(SPUR_FRAME);
    if (!may_go_to_chunk(context))
        return reserve_stage(context);
    spur_set_event_frame(EVENT_FRAME);
    const struct spur__room room = spur_private_begin_elsewhere(
        spur_word_of(data->event_switch), (uintptr_t)context->probe_ctx->ip,
        context->data_size + data->stack_size);
    return room.at ? reserved(context, room) : reserve_stage(context);
}

static int reserve(struct lttng_ust_ring_buffer_ctx *context)
{
    const struct spur_probe_data *data = spur_probe_data_of(context->client_priv);
    if (SPUR_UNLIKELY(!may_go_to_chunk(context)))
        return reserve_slowly(context);
    spur_set_event_frame(EVENT_FRAME);
    const struct spur__room room = spur_begin_briefly(spur_word_of(data->event_switch),
                                                      (const void *const *)&context->probe_ctx->ip,
                                                      context->data_size + data->stack_size);
    return SPUR_UNLIKELY(!room.at) ? reserve_slowly(context) : reserved(context, room);
}

static int reserve_warily(struct lttng_ust_ring_buffer_ctx *context)
{
    const struct spur_probe_data *data = spur_probe_data_of(context->client_priv);
    if (data->is_from_libc && spur_thread.mute_depth)
        return -EAGAIN;
    return context->data_size > data->most_unchecked ? reserve_stage(context) : reserve(context);
}

static void commit_stage(struct spur_probe_data *data, const struct writing *writing)
{
    struct spur_probe_stage *stage = writing->stage;
    const unsigned char *payload = stage->bytes + data->stack_size;
    const size_t size = writing->at - payload;
    if (!stage->is_chosen)
        spur_private_choose(data->tracepoint, NULL, stage->ip, &stage->takers);
    /* A daemon has just added a filter. From now on the probe asks before it writes. */
    const bool filters_late = !stage->is_chosen && stage->takers.met_filter;
    if (filters_late)
        set_filtering(data, true);

    bool is_sound = !(writing->state & IS_SPOILT);
    if (is_sound && (filters_late || size > data->most_unchecked))
        is_sound = spur_unpack_event(data->tracepoint, payload, size, stage->bytes);
    if (is_sound && filters_late && !data->has_unstored_fields)
        spur_private_choose(data->tracepoint, stage->bytes, stage->ip, &stage->takers);
    spur_private_store(&stage->takers, is_sound ? payload : NULL, size, stage->ip);
    spur_stage_give_back(stage);
}

static __attribute__((noinline)) void commit_slowly(const struct writing *writing)
{
    struct spur_probe_data *data = spur_probe_data_of(writing->recorder);
    if (writing->state & IS_STAGED) {
        commit_stage(data, writing);
        return;
    }
    struct spur_takers takers;
    spur_end_event_in((const void *)writing->end);
    spur_private_choose(data->tracepoint, NULL, 0, &takers);
    spur_private_store(&takers, NULL, 0, 0);
}

static void commit(struct lttng_ust_ring_buffer_ctx *context)
{
    const struct writing *writing = (const struct writing *)context;
    if (SPUR_UNLIKELY(writing->state))
        commit_slowly(writing);
    else
        spur_end_event(writing->at, writing->end);
}

/*
 * Takes room for a field. A negative length can make the reserved size wrap round to a small one.
 * Numbers and short strings are not checked for that: they use up at most the *slack*, which is
 * reserved besides, and is as large as a stack.
 */
static inline bool advance(struct lttng_ust_ring_buffer_ctx *context, size_t size,
                           unsigned char **at)
{
    struct writing *writing = (struct writing *)context;
    const ptrdiff_t room =
        writing->end - writing->at - spur_probe_data_of(writing->recorder)->stack_size;
    *at = writing->at;
    if (SPUR_UNLIKELY(room < 0 || size > (size_t)room)) {
        writing->state |= IS_SPOILT;
        return false;
    }
    writing->at = *at + size;
    return true;
}

/* Copies `size` bytes as two pieces of `step` bytes, which may overlap. */
static SPUR_ALWAYS_INLINE void write_ends(struct writing *writing, const char *bytes, size_t size,
                                          size_t step)
{
    unsigned char *at = writing->at;
    writing->at = at + size;
    memcpy(at, bytes, step);
    memcpy(at + size - step, bytes + size - step, step);
}

/* Fields are packed, whatever alignment the probe has allowed for. The commonest sizes come first.
 */
static void write_bytes(struct lttng_ust_ring_buffer_ctx *context, const void *bytes, size_t size,
                        size_t alignment)
{
    (void)alignment;
    struct writing *writing = (struct writing *)context;
    unsigned char *at;
    if (!SPUR_UNLIKELY(size != 8))
        write_ends(writing, bytes, 8, 8);
    else if (!SPUR_UNLIKELY(size != 4))
        write_ends(writing, bytes, 4, 4);
    else if (size > 8 && advance(context, size, &at))
        memcpy(at, bytes, size);
    else if (size > 4 && size < 8)
        write_ends(writing, bytes, size, 4);
    else if (size == 2 || size == 3)
        write_ends(writing, bytes, size, 2);
    else if (size == 1)
        write_ends(writing, bytes, 1, 1);
}

/* A string that has shrunk since it was measured is filled up with '#'. */
static __attribute__((noinline)) void write_any_string(struct lttng_ust_ring_buffer_ctx *context,
                                                       const char *text, size_t size)
{
    unsigned char *at;
    if (!size || !advance(context, size, &at))
        return;
    unsigned char *end = at + size, *next = spur__copy_string(at, end, text, size - 1);
    if (next != end) {
        memset(next - 1, '#', end - next);
        end[-1] = 0;
    }
}

/* `size` counts the NUL. Within one page, even a string that has shrunk can be read that far. */
static void write_string(struct lttng_ust_ring_buffer_ctx *context, const char *text, size_t size)
{
    struct writing *writing = (struct writing *)context;
    unsigned char *at = writing->at;
    if (SPUR_UNLIKELY(size - 1 >= SPUR_SHORT_TEXT_SIZE ||
                      (((uintptr_t)text + size - 1) ^ (uintptr_t)text) >= LEAST_PAGE_SIZE ||
                      spur_copy_short_text(at, text, size - 1))) {
        write_any_string(context, text, size);
        return;
    }
    at[size - 1] = 0;
    writing->at = at + size;
}

static void write_text(struct lttng_ust_ring_buffer_ctx *context, const char *text, size_t size)
{
    unsigned char *at;
    if (size && advance(context, size, &at))
        strncpy((char *)at, text, size);
}

void spur_probe_data_prepare(struct spur_probe_data *data, const struct spur_tracepoint *tracepoint,
                             const struct lttng_ust_tracepoint_class *class,
                             enum spur_switching switching)
{
#define OPERATIONS(reserve)                                                              \
    {                                                                                    \
        sizeof(struct lttng_ust_channel_buffer_ops), NULL, reserve, commit, write_bytes, \
            write_string, write_text                                                     \
    }
    static struct lttng_ust_channel_buffer_ops operations[] = {OPERATIONS(reserve),
                                                               OPERATIONS(reserve_warily)};
    const bool is_from_libc = strncmp(tracepoint->name, "lttng_ust_libc:", 15) == 0 ||
                              strncmp(tracepoint->name, "lttng_ust_pthread:", 18) == 0;
    /* All that a probe reads of its session is whether it is active, and that is the switch. */
    struct lttng_ust_session *session =
        (void *)((uintptr_t)tracepoint->enable - offsetof(struct lttng_ust_session, active));
    *data = (struct spur_probe_data){
        {sizeof data->common, NULL, LTTNG_UST_EVENT_TYPE_RECORDER, &data->recorder, 1, 0,
         run_filter},
        {sizeof data->recorder, &data->common, NULL, &data->buffer},
        {sizeof data->buffer, &data->channel, NULL, NULL},
        {sizeof data->channel, NULL, LTTNG_UST_CHANNEL_TYPE_BUFFER, &data->buffer, 1, session},
        tracepoint,
        (const void *)tracepoint->enable,
        SPUR_LARGEST_PAYLOAD,
        tracepoint->field_count * (size_t)SPUR_STACK_SLOT_SIZE,
        is_from_libc,
    };
    for (uint32_t i = 0; i < tracepoint->field_count; i++) {
        const struct spur_schema_field *field = &tracepoint->fields[i];
        if (field->flags & SPUR_SCHEMA_FILTER_ONLY)
            data->has_unstored_fields = true;
        else if (field->selector == SPUR_SCHEMA_U8 || field->selector == SPUR_SCHEMA_U16)
            data->most_unchecked = MIN(data->most_unchecked,
                                       field->selector == SPUR_SCHEMA_U8 ? UINT8_MAX : UINT16_MAX);
    }
    data->buffer.ops = &operations[is_from_libc || data->most_unchecked < SPUR_LARGEST_PAYLOAD];
    /* A filter that comes unannounced can be run on the payload, unless it needs more than that. */
    data->always_filters = data->has_unstored_fields && switching == SPUR_SWITCHING_LATER;
    struct spur_takers takers;
    spur_private_choose(tracepoint, NULL, 0, &takers);
    set_filtering(data, takers.met_filter);
    data->entry = data->probe = class->probe_callback;
    spur_use_stack_if_all_numbers(data, switching);
    spur_start_trial(data, class->signature);
}
