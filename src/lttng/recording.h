/* What a generated probe is given: the objects that it looks at, and the operations that it calls.
 */
#pragma once

#include "tracer/private.h"

#include <lttng/ust-events.h>

#define SPUR_MOST_NUMBERS 32
#define SPUR_MOST_STEPS 16
#define SPUR_LARGEST_PAYLOAD (1 << 30)

typedef int spur_probe_filter(const struct lttng_ust_event_common *event, const char *stack,
                              struct lttng_ust_probe_ctx *probe, void *unused);

/* What numbers.c stores in one go. The last may have only its first number. */
struct spur_number_pair {
    uint8_t first_size, size;
};

/* What pointers.c stores in one go: up to two numbers, and then perhaps a string or a list. */
struct spur_probe_step {
    uint8_t first_size, size; /* of the first number, and of both */
    uint8_t count;            /* of the numbers; a list's length is the last, even with no size */
    uint8_t kind;
    uint8_t argument;   /* the word that the pointer is expected in */
    uint8_t stride;     /* of the list's elements */
    uint8_t least_long; /* fewer elements are copied as one block */
    bool is_last;
};

/* One event, with a channel to itself. The probe's data is `common`. */
struct spur_probe_data {
    struct lttng_ust_event_common common;
    struct lttng_ust_event_recorder recorder;
    struct lttng_ust_channel_buffer buffer;
    struct lttng_ust_channel_common channel;

    const struct spur_tracepoint *tracepoint;
    const struct spur_switch *event_switch; /* the tracepoint's */
    size_t most_unchecked; /* a larger payload may have a length that did not fit its type */
    size_t stack_size;     /* the most that the probe prepares for a filter */
    bool is_from_libc;     /* Spur's own calls could cause it */
    bool has_unstored_fields;
    bool always_filters;

    /* For an event of numbers alone. They end with one whose size is 0. */
    struct spur_number_pair pairs[SPUR_MOST_NUMBERS / 2 + 1];

    void (*probe)(void);
    void (*entry)(void); /* what call sites are to call: the probe, or something that leads to it */

    /* For an event with strings or lists; see pointers.h. */
    size_t slack, argument_words, pointer_count;
    unsigned unclear_trials;
    struct spur_probe_step steps[SPUR_MOST_STEPS];
    struct lttng_ust_channel_buffer_ops *plain_operations;
    spur_probe_filter *plain_filter;
};

static inline struct spur_probe_data *spur_probe_data_of(struct lttng_ust_event_recorder *recorder)
{
    return (void *)((char *)recorder - offsetof(struct spur_probe_data, recorder));
}

/* The tracepoint is registered, and outlives the data. */
void spur_probe_data_prepare(struct spur_probe_data *data, const struct spur_tracepoint *tracepoint,
                             const struct lttng_ust_tracepoint_class *class,
                             enum spur_switching switching);

static inline bool spur_probe_data_is_on(const struct spur_probe_data *data)
{
    return __atomic_load_n(data->tracepoint->enable, __ATOMIC_RELAXED);
}
