#include "lttng/pointers.h"

#ifdef SPUR_KNOWS_ARGUMENTS

#include "lttng/stage.h"
#include "tracer/fast_path.h"

#include <emmintrin.h>

#define LEAST_PAGE_SIZE 4096

/* A word of the stack: a number, a pointer, or a list's length, which its pointer follows. */
union slot {
    uint64_t number;
    const char *pointer;
};

/* It may read past the value's end, as strlen() does, which spares all branches on the size. */
static inline __attribute__((no_sanitize("address", "thread"))) __m128i
copy_block(unsigned char *to, const char *from)
{
    const __m128i block = *(const __m128i_u *)(const void *)from;
    *(__m128i_u *)(void *)to = block;
    return block;
}

/* Moves `*at` past the string or list, or returns false if it takes more than a block. */
static SPUR_ALWAYS_INLINE bool put_short(unsigned char **at, const struct spur_probe_step *step,
                                         unsigned kind, const union slot *slot)
{
    const char *from = slot->pointer;
    if (SPUR_UNLIKELY((uintptr_t)from % LEAST_PAGE_SIZE > LEAST_PAGE_SIZE - SPUR_BLOCK_SIZE))
        return false;
    if (kind == SPUR_STEP_STRING) {
        const unsigned nuls =
            _mm_movemask_epi8(_mm_cmpeq_epi8(copy_block(*at, from), _mm_setzero_si128()));
        if (SPUR_UNLIKELY(!nuls))
            return false;
        *at += (size_t)(unsigned)__builtin_ctz(nuls) + 1;
        return true;
    }
    const uint64_t length = slot[-1].number;
    if (SPUR_UNLIKELY(length >= step->least_long))
        return false;
    /* An empty list's pointer may be anything. Lengths vary, so this is not to be a branch. */
    __asm__("test %1, %1; cmovz %2, %0" : "+r"(from) : "r"(length), "r"(slot - 1) : "cc");
    const size_t size = length * step->stride;
    copy_block(*at, from);
    *at += size;
    return true;
}

static bool has_sound_length(const struct spur_probe_step *step, uint64_t length)
{
    const unsigned size = step->size - (step->count == 2 ? step->first_size : 0);
    return length <= (size == 1 ? UINT8_MAX : size == 2 ? UINT16_MAX : SPUR_LARGEST_PAYLOAD);
}

/* Returns the end of the string or list, or NULL if it would pass `limit`. */
static unsigned char *put_any(unsigned char *at, const unsigned char *limit,
                              const struct spur_probe_step *step, const union slot *slot)
{
    if (step->kind == SPUR_STEP_STRING)
        return at < limit ? spur__copy_string(at, limit, slot->pointer, SIZE_MAX) : NULL;
    const size_t size = slot[-1].number * step->stride;
    if (!has_sound_length(step, slot[-1].number) || limit - at < (ptrdiff_t)size)
        return NULL;
    if (size && step->kind == SPUR_STEP_TEXT)
        strncpy((char *)at, slot->pointer, size);
    else if (size)
        memcpy(at, slot->pointer, size);
    return at + size;
}

/* The stack has two words for each field, so both can be read. */
static SPUR_ALWAYS_INLINE unsigned char *
put_numbers(unsigned char *at, const struct spur_probe_step *step, const union slot **slot)
{
    const uint64_t first = (*slot)[0].number, second = (*slot)[1].number;
    unsigned char *between = at + step->first_size, *end = at + step->size;
    *slot += step->count;
    memcpy(at, &first, sizeof first);
    memcpy(between, &second, sizeof second);
    return end;
}

/* The data's slack comes after `limit`. */
static unsigned char *pack(const struct spur_probe_step *step, const union slot *slot,
                           unsigned char *at, const unsigned char *limit)
{
    do {
        at = put_numbers(at, step, &slot);
        if (step->kind && !put_short(&at, step, step->kind, slot) &&
            !(at = put_any(at, limit, step, slot)))
            return NULL;
        slot += step->kind != SPUR_STEP_NUMBERS;
    } while (!step++->is_last);
    return at;
}

static inline bool is_argument(const struct spur_probe_step *step, const union slot *slot)
{
    return (uintptr_t)slot->pointer == spur_argument_word(step->argument);
}

/* A probe puts a constant in the place of a string that is NULL. */
static bool stands_for_null(const struct spur_probe_step *step, const union slot *slot)
{
    return step->kind == SPUR_STEP_STRING && !spur_argument_word(step->argument) &&
           strcmp(slot->pointer, "(null)") == 0;
}

static bool has_only_arguments(const struct spur_probe_step *step, const union slot *slot)
{
    do {
        slot += step->count;
        if (step->kind && !is_argument(step, slot) && !stands_for_null(step, slot))
            return false;
        slot += step->kind != SPUR_STEP_NUMBERS;
    } while (!step++->is_last);
    return true;
}

/* SIZE_MAX if a length does not fit its type. */
static size_t measure(const struct spur_probe_step *step, const union slot *slot)
{
    size_t size = 0;
    do {
        size += step->size;
        slot += step->count;
        if (step->kind == SPUR_STEP_STRING)
            size += strlen(slot++->pointer) + 1;
        else if (step->kind && has_sound_length(step, slot[-1].number))
            size += slot++ [-1].number * step->stride;
        else if (step->kind)
            return SIZE_MAX;
    } while (!step++->is_last);
    return size;
}

static void store_from_stage(const struct spur_probe_data *data, const union slot *stack,
                             const struct spur_takers *takers, uintptr_t ip)
{
    /* Another thread may make a string longer after it was measured. */
    for (const unsigned char *end = NULL; !end;) {
        const size_t size = measure(data->steps, stack);
        const bool may_fit = size <= SPUR_LEAST_STAGE_ROOM ||
                             (size <= SPUR_LARGEST_PAYLOAD && spur_private_may_fit(takers, size));
        struct spur_probe_stage *stage = may_fit ? spur_stage_take(size + data->slack) : NULL;
        if (!stage) {
            spur_private_store(takers, NULL, 0, ip);
            return;
        }
        const unsigned char *limit = (unsigned char *)stage + stage->size - data->slack;
        if ((end = pack(data->steps, stack, stage->bytes, limit)))
            spur_private_store(takers, stage->bytes, end - stage->bytes, ip);
        spur_stage_give_back(stage);
    }
}

/* Ends an event that has begun in a chunk, or gives it up if there is no `end`. */
static bool settle(struct spur__room room, const unsigned char *end)
{
    if (end)
        spur_end_event(end, room.end);
    else
        spur_end_event_in((const void *)room.end);
    return end;
}

static __attribute__((noinline)) int record_slowly(struct spur_probe_data *data, const char *stack,
                                                   struct lttng_ust_probe_ctx *probe)
{
    const union slot *slots = (const void *)stack;
    if (spur_arguments.data != data || !has_only_arguments(data->steps, slots)) {
        /* Relaxed: either function gives the same result. */
        __atomic_store_n(&data->common.run_filter, data->plain_filter, __ATOMIC_RELAXED);
        return data->plain_filter(&data->common, stack, probe, NULL);
    }
    const uintptr_t ip = (uintptr_t)probe->ip;
    if (spur_thread.event_frame)
        spur_private_forget_abandoned(SPUR_FRAME);
    if (!spur_thread.event_frame) {
        spur_set_event_frame(SPUR_FRAME);
        const struct spur__room room =
            spur_private_begin_elsewhere(spur_word_of(data->event_switch), ip, data->slack);
        if (room.at && settle(room, pack(data->steps, slots, room.at, room.end - data->slack)))
            return LTTNG_UST_EVENT_FILTER_REJECT;
    }
    struct spur_takers takers;
    spur_private_choose(data->tracepoint, stack, ip, &takers);
    if (takers.count)
        store_from_stage(data, slots, &takers, ip);
    return LTTNG_UST_EVENT_FILTER_REJECT;
}

/* Starts the payload afresh, for values that are not all short. */
static __attribute__((noinline)) int record_long(struct spur_probe_data *data, const char *stack,
                                                 struct lttng_ust_probe_ctx *probe,
                                                 struct spur__room room)
{
    const union slot *slots = (const void *)stack;
    const unsigned char *end = has_only_arguments(data->steps, slots)
                                   ? pack(data->steps, slots, room.at, room.end - data->slack)
                                   : NULL;
    return settle(room, end) ? LTTNG_UST_EVENT_FILTER_REJECT : record_slowly(data, stack, probe);
}

/* False if the step's pointer is no argument, or its value is not short. */
static SPUR_ALWAYS_INLINE bool put_step(unsigned char **at, const struct spur_probe_step *step,
                                        unsigned kind, const union slot **slot)
{
    *at = put_numbers(*at, step, slot);
    return kind == SPUR_STEP_NUMBERS ||
           (!SPUR_UNLIKELY(!is_argument(step, *slot)) && put_short(at, step, kind, (*slot)++));
}

/* What the code for a shape of event knows of its first two steps. */
enum known_step {
    NUMBERS = SPUR_STEP_NUMBERS,
    STRING = SPUR_STEP_STRING,
    LIST = SPUR_STEP_LIST,
    ANY = SPUR_STEP_TEXT + 1, /* any kind, and any number of steps */
    NONE,
};

static SPUR_ALWAYS_INLINE bool put_steps(unsigned char **at, const struct spur_probe_step *step,
                                         const union slot *slot, enum known_step first,
                                         enum known_step second)
{
    if (first != ANY)
        return put_step(at, step, first, &slot) &&
               (second == NONE || put_step(at, step + 1, second, &slot));
    do {
        if (SPUR_UNLIKELY(!put_step(at, step, step->kind, &slot)))
            return false;
    } while (!step++->is_last);
    return true;
}

static SPUR_ALWAYS_INLINE int record_briefly(struct spur_probe_data *data, const char *stack,
                                             uint64_t counter, struct lttng_ust_probe_ctx *probe,
                                             struct spur_writer *writer, uint64_t word,
                                             enum known_step first, enum known_step second)
{
    const struct spur__room room =
        spur_go_on_briefly(writer, word, counter, (const void *const *)&probe->ip,
                           first == ANY ? data->slack : 2 * SPUR_STEP_SLACK);
    if (SPUR_UNLIKELY(!room.at))
        return record_slowly(data, stack, probe);
    unsigned char *at = room.at;
    if (SPUR_UNLIKELY(!put_steps(&at, data->steps, (const void *)stack, first, second)))
        return record_long(data, stack, probe, room);
    spur_end_event(at, room.end);
    return LTTNG_UST_EVENT_FILTER_REJECT;
}

typedef int shaped_recorder(struct spur_probe_data *data, const char *stack, uint64_t counter,
                            struct lttng_ust_probe_ctx *probe, struct spur_writer *writer,
                            uint64_t word);

static SPUR_ALWAYS_INLINE int record(const struct lttng_ust_event_common *event, const char *stack,
                                     struct lttng_ust_probe_ctx *probe, shaped_recorder *go_on)
{
    struct spur_probe_data *data = (struct spur_probe_data *)event;
    if (SPUR_UNLIKELY(spur_thread.event_frame) || SPUR_UNLIKELY(spur_arguments.data != data))
        return record_slowly(data, stack, probe);
    spur_set_event_frame(SPUR_FRAME);
    struct spur_writer *writer = spur_thread.writer;
    const uint64_t word = spur_word_of(data->event_switch);
    if (spur_may_begin_briefly(writer, word))
        return go_on(data, stack, spur_read_ticks(), probe, writer, word);
    spur_set_event_frame(0);
    return record_slowly(data, stack, probe);
}

/* Most events have one or two steps. These get code with no loop, and no test of a step's kind. */
/* clang-format off */
#define EACH_SHAPE(X)                                                    \
    X(NUMBERS, STRING) X(NUMBERS, LIST)                                  \
    X(STRING, NONE) X(STRING, NUMBERS) X(STRING, STRING) X(STRING, LIST) \
    X(LIST, NONE) X(LIST, NUMBERS) X(LIST, STRING) X(LIST, LIST)
/* clang-format on */

/* In two functions, so that registers are saved while the counter is being read, and not before. */
#define DEFINE_FILTER(first, second)                                                           \
    static __attribute__((noinline)) int go_on_##first##_##second(                             \
        struct spur_probe_data *data, const char *stack, uint64_t counter,                     \
        struct lttng_ust_probe_ctx *probe, struct spur_writer *writer, uint64_t word)          \
    {                                                                                          \
        return record_briefly(data, stack, counter, probe, writer, word, first, second);       \
    }                                                                                          \
    static int record_##first##_##second(const struct lttng_ust_event_common *event,           \
                                         const char *stack, struct lttng_ust_probe_ctx *probe, \
                                         void *unused)                                         \
    {                                                                                          \
        (void)unused;                                                                          \
        return record(event, stack, probe, go_on_##first##_##second);                          \
    }
EACH_SHAPE(DEFINE_FILTER)
DEFINE_FILTER(ANY, ANY)

spur_probe_filter *spur_filter_with_pointers(const struct spur_probe_step *steps)
{
    const unsigned second_kind = steps[0].is_last ? NONE : steps[1].is_last ? steps[1].kind : ANY;
#define CHOOSE_FILTER(first, second)                         \
    if (steps[0].kind == (first) && second_kind == (second)) \
        return record_##first##_##second;
    EACH_SHAPE(CHOOSE_FILTER)
    return record_ANY_ANY;
}

#endif
