#include "lttng/trial.h"

#include "lttng/pointers.h"
#include "tracer/values.h"
#include "wire/card.h"

#include <lttng/ust-ringbuffer-context.h>
#include <sys/param.h>

#ifdef SPUR_KNOWS_ARGUMENTS

#define MOST_WORDS 32
#define MOST_TRIALS 16

/* The arguments that the fields so far were written from. */
static _Thread_local struct trial {
    const void *pointers[SPUR_MOST_STEPS];
    uint8_t words[SPUR_MOST_STEPS];
    uint8_t sizes[SPUR_MOST_STEPS]; /* of the start of each value, which goes into `digest` */
    uint64_t digest;
    uint8_t count;
    bool is_unclear; /* a pointer was in several words, or had a wild length */
} trial;

static uint64_t digest_of(const struct trial *noted, size_t i)
{
    return noted->pointers[i] ? spur_hash_bytes(noted->pointers[i], noted->sizes[i]) * (2 * i + 1)
                              : 0;
}

static const struct lttng_ust_channel_buffer_ops *note(struct lttng_ust_ring_buffer_ctx *context,
                                                       const void *from, size_t size, bool is_text)
{
    const struct spur_probe_data *data = spur_probe_data_of(context->client_priv);
    const size_t next = trial.count % SPUR_MOST_STEPS;
    unsigned matches = 0;
    for (size_t i = 0; spur_arguments.data == data && i < data->argument_words; i++)
        if (spur_argument_word(i) == (uintptr_t)from && !matches++)
            trial.words[next] = i;
    if (matches > 1 || size > SPUR_LARGEST_PAYLOAD) {
        trial.is_unclear = true;
    } else if (matches && !memchr(trial.words, trial.words[next], next)) {
        size = MIN(size, UINT8_MAX);
        trial.pointers[next] = from;
        trial.sizes[next] = is_text && size ? strnlen(from, size - 1) + 1 : size;
        trial.digest += digest_of(&trial, next);
        trial.count++;
    }
    return data->plain_operations;
}

static int reserve(struct lttng_ust_ring_buffer_ctx *context)
{
    trial = (struct trial){0};
    return spur_probe_data_of(context->client_priv)->plain_operations->event_reserve(context);
}

static void write_bytes(struct lttng_ust_ring_buffer_ctx *context, const void *bytes, size_t size,
                        size_t alignment)
{
    note(context, bytes, size, false)->event_write(context, bytes, size, alignment);
}

static void write_string(struct lttng_ust_ring_buffer_ctx *context, const char *text, size_t size)
{
    note(context, text, size, true)->event_strcpy(context, text, size);
}

static void write_text(struct lttng_ust_ring_buffer_ctx *context, const char *text, size_t size)
{
    note(context, text, size, true)->event_pstrcpy_pad(context, text, size);
}

/* False if a later field's expression has changed an earlier field's value. */
static bool is_unchanged(const struct trial *outcome)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < outcome->count; i++)
        digest += digest_of(outcome, i);
    return digest == outcome->digest;
}

static void commit(struct lttng_ust_ring_buffer_ctx *context)
{
    struct spur_probe_data *data = spur_probe_data_of(context->client_priv);
    const struct trial outcome = trial;
    /* A trial that this one has interrupted must not follow its pointers. */
    trial = (struct trial){.is_unclear = true};
    /* Relaxed, both: they only pick the one thread that decides. */
    const bool decides =
        (!outcome.is_unclear ||
         __atomic_add_fetch(&data->unclear_trials, 1, __ATOMIC_RELAXED) >= MOST_TRIALS) &&
        __atomic_exchange_n(&data->buffer.ops, data->plain_operations, __ATOMIC_RELAXED) !=
            data->plain_operations;
    if (decides && !outcome.is_unclear && spur_arguments.data == data &&
        outcome.count == data->pointer_count && is_unchanged(&outcome)) {
        for (size_t i = 0, found = 0; found < outcome.count; i++)
            if (data->steps[i].kind)
                data->steps[i].argument = outcome.words[found++];
        /* Release: pairs with the probe's plain loads, which x86-64 keeps in order. */
        __atomic_store_n(&data->common.run_filter, spur_filter_with_pointers(data->steps),
                         __ATOMIC_RELEASE);
        __atomic_store_n(&data->common.eval_filter, 1, __ATOMIC_RELEASE);
    }
    data->plain_operations->event_commit(context);
}

/* False for a field that is not on the stack as it is stored. */
static bool add_field(struct spur_probe_step *step, const struct spur_schema_field *field)
{
    const unsigned kind = spur_stored_kind(field);
    const bool is_list = field->shape != SPUR_SCHEMA_ONE;
    if (!kind || field->flags & SPUR_SCHEMA_FILTER_ONLY ||
        (!is_list && (field->flags & SPUR_FOREIGN_SWAPPED || kind == SPUR_SCHEMA_F32)))
        return false;
    if (kind == SPUR_SCHEMA_STRING) {
        step->kind = SPUR_STEP_STRING;
        return true;
    }
    if (field->shape != SPUR_SCHEMA_ARRAY)
        step->size += spur_kind_size(is_list ? field->selector : kind);
    if (!step->count++)
        step->first_size = step->size;
    if (is_list) {
        step->kind = kind == SPUR_SCHEMA_TEXT ? SPUR_STEP_TEXT : SPUR_STEP_LIST;
        step->stride = MAX(spur_field_stride(field), 1);
        step->least_long = step->kind == SPUR_STEP_LIST ? SPUR_BLOCK_SIZE / step->stride + 1 : 0;
    }
    return true;
}

static bool plan(struct spur_probe_data *data)
{
    struct spur_probe_step *step = data->steps;
    for (uint32_t i = 0; i < data->tracepoint->field_count; i++) {
        const struct spur_schema_field *field = &data->tracepoint->fields[i];
        step += step->kind || (step->count == 2 && field->kind != SPUR_SCHEMA_STRING);
        if (step == data->steps + SPUR_MOST_STEPS || !add_field(step, field))
            return false;
        data->pointer_count += step->kind != SPUR_STEP_NUMBERS;
    }
    step->is_last = true;
    data->slack = (step + 1 - data->steps) * SPUR_STEP_SLACK;
    return true;
}

void spur_start_trial(struct spur_probe_data *data, const char *signature)
{
    static struct lttng_ust_channel_buffer_ops operations = {
        sizeof operations, NULL, reserve, commit, write_bytes, write_string, write_text};
    data->argument_words = MIN(spur_count_argument_words(signature), MOST_WORDS);
    if (data->is_from_libc || !plan(data) || !data->pointer_count ||
        data->pointer_count > data->argument_words)
        return;
    data->plain_filter = data->common.run_filter;
    data->plain_operations = data->buffer.ops;
    data->buffer.ops = &operations;
    data->entry = spur_enter_probe;
}

#else

void spur_start_trial(struct spur_probe_data *data, const char *signature)
{
    (void)data, (void)signature;
}

#endif
