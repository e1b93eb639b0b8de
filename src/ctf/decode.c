#include "ctf/decode.h"

#include <inttypes.h>

/* The frames of the elements being decoded, chained on the stack. */
struct spur_element_frame {
    const uint64_t *slots;
    uint32_t array_depth;
    const struct spur_element_frame *outer;
};

static uint64_t run(struct spur_decoder *decoder, const struct spur_step *step, uint64_t *frame,
                    uint64_t at);

uint64_t spur_decode_fail(struct spur_decoder *decoder, enum spur_fault_kind kind,
                          const struct spur_field *field, uint64_t value)
{
    decoder->fault = (struct spur_fault){kind, field, value};
    return SPUR_DECODE_FAILED;
}

/* The offset after `count` things of `bits` each. */
SPUR_INLINE uint64_t pass(struct spur_decoder *decoder, uint64_t at, uint64_t count, uint64_t bits)
{
    uint64_t end;
    if (SPUR_UNLIKELY(__builtin_mul_overflow(count, bits, &end) ||
                      __builtin_add_overflow(at, end, &end)))
        end = UINT64_MAX;
    if (SPUR_UNLIKELY(end > decoder->limit))
        return spur_decode_fail(decoder, SPUR_FAULT_OVERRUN, NULL, end);
    return end;
}

static const uint64_t *frame_holding(const struct spur_decoder *decoder,
                                     const struct spur_field *field)
{
    if (!field->array_depth)
        return decoder->frames[field->frame];
    const struct spur_element_frame *element = decoder->element;
    while (element->array_depth > field->array_depth)
        element = element->outer;
    return element->slots;
}

/* A length or selector. Its field is NULL after a fault. */
static SPUR_OUTLINE struct spur_value read_chosen_source(struct spur_decoder *decoder,
                                                         const struct spur_step *step)
{
    for (const struct spur_field *const *source = step->sources; *source; source++) {
        const uint64_t *frame = frame_holding(decoder, *source);
        if (spur_field_is_chosen(*source, NULL, frame))
            return (struct spur_value){*source, {spur_field_read(*source, frame)}};
    }
    spur_decode_fail(decoder, SPUR_FAULT_NO_SOURCE, step->field, 0);
    return (struct spur_value){0};
}

SPUR_INLINE struct spur_value read_source(struct spur_decoder *decoder,
                                          const struct spur_step *step)
{
    const struct spur_field *source = step->source;
    if (SPUR_UNLIKELY(!source))
        return read_chosen_source(decoder, step);
    return (struct spur_value){source, {spur_field_read(source, decoder->frames[source->frame])}};
}

static struct spur_value read_length(struct spur_decoder *decoder, const struct spur_step *step)
{
    if (step->field->field_class->extent == SPUR_EXTENT_DYNAMIC)
        return read_source(decoder, step);
    return (struct spur_value){step->field, {step->field->field_class->length}};
}

static struct spur_block *add_block(struct spur_decoder *decoder, const struct spur_step *step,
                                    uint64_t *frame, uint64_t count, uint64_t item_size)
{
    /* A block also costs its count and the arena's rounding. */
    const uint64_t overhead = 3 * sizeof(struct spur_block);
    uint64_t size = count * item_size;
    if (count > SPUR_DECODE_MAX_STORAGE_BYTES ||
        decoder->storage_used + size + overhead > SPUR_DECODE_MAX_STORAGE_BYTES) {
        spur_decode_fail(decoder, SPUR_FAULT_STORAGE_LIMIT, step->field, count);
        return NULL;
    }
    decoder->storage_used += (uint32_t)(size + overhead);
    struct spur_block *block = spur_arena_alloc(decoder->storage, 1, sizeof *block + size);
    if (!block)
        spur_decode_fail(decoder, SPUR_FAULT_NO_MEMORY, step->field, 0);
    frame[step->slot + 1] = (uintptr_t)block;
    return block;
}

SPUR_INLINE uint64_t decode_string(struct spur_decoder *decoder, const struct spur_step *step,
                                   uint64_t *frame, uint64_t at)
{
    size_t size = spur_text_size(spur_bytes_at(decoder->base + at), (decoder->limit - at) / 8);
    frame[step->slot + 1] = size;
    at += 8 * (size + 1);
    if (SPUR_UNLIKELY(at > decoder->limit))
        return spur_decode_fail(decoder, SPUR_FAULT_OVERRUN, NULL, at);
    return at;
}

SPUR_INLINE uint64_t decode_packed_array(struct spur_decoder *decoder, const struct spur_step *step,
                                         uint64_t *frame, uint64_t at)
{
    struct spur_value length = read_source(decoder, step);
    if (SPUR_UNLIKELY(!length.field))
        return SPUR_DECODE_FAILED;
    uint64_t count = frame[step->slot + 1] = length.as_unsigned, stride = step->field->stride;
    if (SPUR_LIKELY(stride == step->element_bits) || !count)
        return pass(decoder, at, count, stride);
    return pass(decoder, at + step->element_bits, count - 1, stride);
}

static SPUR_OUTLINE uint64_t decode_bytes(struct spur_decoder *decoder,
                                          const struct spur_step *step, uint64_t *frame,
                                          uint64_t at)
{
    struct spur_value length = read_source(decoder, step);
    uint64_t end = length.field ? pass(decoder, at, length.as_unsigned, 8) : SPUR_DECODE_FAILED;
    if (end != SPUR_DECODE_FAILED && step->field->kind == SPUR_KIND_STRING)
        length.as_unsigned = spur_text_size(spur_bytes_at(decoder->base + at), length.as_unsigned);
    frame[step->slot + 1] = length.as_unsigned;
    return end;
}

static SPUR_OUTLINE uint64_t decode_wide_string(struct spur_decoder *decoder,
                                                const struct spur_step *step, uint64_t *frame,
                                                uint64_t at)
{
    const struct spur_field_class *string = step->field->field_class;
    const char *text = spur_bytes_at(decoder->base + at);
    struct spur_value length = read_length(decoder, step);
    size_t unit = spur_wide_text_unit(string->encoding),
           whole_units = (decoder->limit - at) / 8 / unit;
    if (string->extent == SPUR_EXTENT_TERMINATED)
        length.as_unsigned = spur_wide_text_size(string->encoding, text, whole_units * unit) + unit;
    uint64_t end = length.field ? pass(decoder, at, length.as_unsigned, 8) : SPUR_DECODE_FAILED;
    if (end == SPUR_DECODE_FAILED)
        return end;

    size_t size = spur_wide_text_size(string->encoding, text, length.as_unsigned);
    struct spur_block *block =
        add_block(decoder, step, frame, spur_wide_text_bound(size) + SPUR_DATA_PADDING, 1);
    if (!block)
        return SPUR_DECODE_FAILED;
    size = spur_wide_text_convert(decoder->wide_text, string->encoding, text, size,
                                  (char *)block->slots);
    block->count = size;
    return size == SIZE_MAX ? spur_decode_fail(decoder, SPUR_FAULT_NO_MEMORY, step->field, 0) : end;
}

static SPUR_OUTLINE uint64_t decode_leb128(struct spur_decoder *decoder,
                                           const struct spur_step *step, uint64_t *frame,
                                           uint64_t at)
{
    bool is_signed = step->field->kind == SPUR_KIND_SIGNED;
    uint64_t value = 0;
    unsigned shift = 0, byte;
    do {
        if (at + 8 > decoder->limit)
            return spur_decode_fail(decoder, SPUR_FAULT_OVERRUN, NULL, at + 8);
        byte = (unsigned char)*spur_bytes_at(decoder->base + at);
        /* The tenth byte has room for one bit, which a signed number repeats. */
        if (shift == 63 && byte != 0 && byte != (is_signed ? 0x7f : 1))
            return spur_decode_fail(decoder, SPUR_FAULT_LONG_LEB128, step->field, 0);
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
        at += 8;
    } while (byte & 0x80);
    if (is_signed && byte & 0x40 && shift < 64)
        value |= UINT64_MAX << shift;
    frame[step->slot + 1] = value;
    return at;
}

static uint64_t decode_elements(struct spur_decoder *decoder, const struct spur_step *step,
                                struct spur_block *block, uint64_t at)
{
    struct spur_element_frame element = {NULL, step->field->array_depth + 1, decoder->element};
    decoder->element = &element;
    for (uint64_t i = 0; i < block->count && at != SPUR_DECODE_FAILED; i++) {
        uint64_t *slots = block->slots + i * step->field->stride, start = at;
        element.slots = slots;
        at = run(decoder, step->programs[0], slots, at);
        if (at == start && ++decoder->empty_elements > SPUR_DECODE_MAX_EMPTY_ELEMENTS + at)
            at = spur_decode_fail(decoder, SPUR_FAULT_EMPTY_ELEMENTS, step->field, block->count);
    }
    decoder->element = element.outer;
    return at;
}

static SPUR_OUTLINE uint64_t decode_array(struct spur_decoder *decoder,
                                          const struct spur_step *step, uint64_t *frame,
                                          uint64_t at)
{
    struct spur_value length = read_length(decoder, step);
    if (!length.field)
        return SPUR_DECODE_FAILED;
    /* A wrong length is found out before any memory is spent on it. */
    uint64_t count = length.as_unsigned, least_bits = step->programs[0]->run_bits;
    if (pass(decoder, at, count, least_bits) == SPUR_DECODE_FAILED)
        return SPUR_DECODE_FAILED;
    if (count > SPUR_DECODE_MAX_EMPTY_ELEMENTS && !least_bits &&
        step->programs[0]->action == SPUR_ACTION_END)
        return spur_decode_fail(decoder, SPUR_FAULT_EMPTY_ELEMENTS, step->field, count);
    struct spur_block *block =
        add_block(decoder, step, frame, count, step->field->stride * sizeof(uint64_t));
    if (!block)
        return SPUR_DECODE_FAILED;
    block->count = count;
    return decode_elements(decoder, step, block, at);
}

static uint64_t choose(const struct spur_field_class *choice, struct spur_value selector)
{
    bool is_signed = selector.field->kind == SPUR_KIND_SIGNED;
    if (choice->kind == SPUR_FIELD_OPTIONAL) {
        bool is_present = selector.field->kind == SPUR_KIND_BOOL
                              ? selector.as_unsigned
                              : spur_range_set_contains(&choice->selector_values,
                                                        selector.as_unsigned, is_signed);
        return is_present ? 0 : SPUR_NOTHING_CHOSEN;
    }
    for (size_t i = 0; i < choice->member_count; i++)
        if (spur_range_set_contains(&choice->members[i].selector_values, selector.as_unsigned,
                                    is_signed))
            return i;
    return SPUR_NOTHING_CHOSEN;
}

static SPUR_OUTLINE uint64_t decode_choice(struct spur_decoder *decoder,
                                           const struct spur_step *step, uint64_t *frame,
                                           uint64_t at)
{
    struct spur_value selector = read_source(decoder, step);
    if (!selector.field)
        return SPUR_DECODE_FAILED;
    uint64_t option = frame[step->slot + 1] = choose(step->field->field_class, selector);
    if (option != SPUR_NOTHING_CHOSEN)
        return run(decoder, step->programs[option], frame, at);
    if (step->field->kind == SPUR_KIND_OPTIONAL)
        return at;
    return spur_decode_fail(decoder, SPUR_FAULT_UNKNOWN_OPTION, step->field, selector.as_unsigned);
}

SPUR_INLINE void apply_roles(struct spur_decoder *decoder, const struct spur_field *field,
                             const uint64_t *frame, uint64_t at)
{
    uint64_t value = spur_field_read(field, frame), mask = field->mask;
    if (SPUR_UNLIKELY(field->access == SPUR_ACCESS_DECODED)) {
        uint64_t bytes = (decoder->base + at - spur_field_position(field, frame)) / 8;
        mask = spur_mask_of(bytes < 10 ? 7 * bytes : 64);
    }
    unsigned roles = field->field_class->roles;
    if (roles & SPUR_ROLE_TIMESTAMP)
        decoder->cycles = spur_clock_advance(decoder->cycles, value, mask);
    decoder->roles->seen |= roles;
    for (; roles; roles &= roles - 1) {
        decoder->roles->values[SPUR_ROLE_INDEX(roles)] = value;
        decoder->roles->masks[SPUR_ROLE_INDEX(roles)] = mask;
    }
}

/* A packet starts with about ten of these, and may hold only an event or two. */
SPUR_INLINE void apply_plain_role(struct spur_roles *roles, const struct spur_field *field,
                                  uint64_t run)
{
    unsigned role = field->field_class->roles;
    uint64_t mask = field->mask;
    roles->seen |= role;
    roles->values[SPUR_ROLE_INDEX(role)] =
        le64toh(spur_load_word(spur_bytes_at(run + field->offset_bits))) & mask;
    roles->masks[SPUR_ROLE_INDEX(role)] = mask;
}

static uint64_t check_byte_order(struct spur_decoder *decoder, const struct spur_field *field,
                                 uint64_t at)
{
    if (at % 8 && field->field_class->big_endian != decoder->last_was_big_endian)
        return spur_decode_fail(decoder, SPUR_FAULT_BYTE_ORDER, field, 0);
    decoder->last_was_big_endian = field->field_class->big_endian;
    return at;
}

static uint64_t act(struct spur_decoder *decoder, const struct spur_step *step, uint64_t *frame,
                    uint64_t at)
{
    switch (step->action) {
    case SPUR_ACTION_NONE:
        return at;
    case SPUR_ACTION_ROLE:
        apply_roles(decoder, step->field, frame, at);
        return at;
    case SPUR_ACTION_STRING:
        return decode_string(decoder, step, frame, at);
    case SPUR_ACTION_PACKED_ARRAY:
        return decode_packed_array(decoder, step, frame, at);
    case SPUR_ACTION_BYTES:
        return decode_bytes(decoder, step, frame, at);
    case SPUR_ACTION_WIDE_STRING:
        return decode_wide_string(decoder, step, frame, at);
    case SPUR_ACTION_LEB128:
        return decode_leb128(decoder, step, frame, at);
    case SPUR_ACTION_ARRAY:
        return decode_array(decoder, step, frame, at);
    case SPUR_ACTION_CHOICE:
        return decode_choice(decoder, step, frame, at);
    case SPUR_ACTION_BYTE_ORDER:
        return check_byte_order(decoder, step->field, at);
    default:
        return run(decoder, step->programs[0], frame, at);
    }
}

static uint64_t run(struct spur_decoder *decoder, const struct spur_step *step, uint64_t *frame,
                    uint64_t at)
{
    const uint64_t base = decoder->base, limit = decoder->limit;
    for (;; step++) {
        at = spur_align(at, step->align_mask);
        uint64_t position = frame[step->slot] = base + at;
        at += step->run_bits;
        if (SPUR_UNLIKELY(at > limit))
            return spur_decode_fail(decoder, SPUR_FAULT_OVERRUN, NULL, at);
        if (step->action == SPUR_ACTION_PLAIN_ROLE)
            apply_plain_role(decoder->roles, step->field, position);
        else if (step->action == SPUR_ACTION_END ||
                 (at = act(decoder, step, frame, at)) == SPUR_DECODE_FAILED)
            return at;
    }
}

uint64_t spur_decode(struct spur_decoder *decoder, const struct spur_step *program,
                     enum spur_frame frame, uint64_t at)
{
    decoder->storage_used = 0;
    return run(decoder, program, decoder->frames[frame], at);
}

uint64_t spur_decode_header(struct spur_decoder *decoder, const struct spur_stream_plan *stream,
                            uint64_t at, const struct spur_event_type **type)
{
    struct spur_roles *roles = decoder->roles;
    roles->seen = 0;
    at = spur_decode(decoder, stream->header_program, SPUR_FRAME_HEADER, at);
    if (at == SPUR_DECODE_FAILED)
        return at;
    bool has_id = roles->seen & SPUR_ROLE_EVENT_CLASS_ID;
    uint64_t id = has_id ? roles->values[SPUR_ROLE_INDEX(SPUR_ROLE_EVENT_CLASS_ID)] : 0;
    *type = !has_id && stream->type_count == 1 ? stream->types : spur_plan_find_type(stream, id);
    return *type ? at : spur_decode_fail(decoder, SPUR_FAULT_UNKNOWN_EVENT, NULL, id);
}

struct spur_header spur_decode_shaped_header(const struct spur_decoder *decoder,
                                             const struct spur_stream_plan *stream, uint64_t at,
                                             uint64_t cycles)
{
    struct spur_header_values values;
    if (!spur_header_shape_read(&stream->header_shape, decoder->base, at, &values) ||
        values.end > decoder->limit)
        return (struct spur_header){0};
    return (struct spur_header){spur_plan_find_type(stream, values.id),
                                spur_clock_advance(cycles, values.timestamp, values.timestamp_mask),
                                values.end};
}

bool spur_fault_describe(const struct spur_fault *fault, struct spur_error *error)
{
    const struct spur_field *named = fault->field;
    while (named && !*named->name)
        named = named->parent;
    const char *name = named ? named->name : "";
    switch (fault->kind) {
    case SPUR_FAULT_OVERRUN:
        return spur_error_set(error, "an event runs past the end of its packet");
    case SPUR_FAULT_UNKNOWN_EVENT:
        return spur_error_set(error, "unknown event id %" PRIu64, fault->value);
    case SPUR_FAULT_UNKNOWN_OPTION:
        return spur_error_set(error, "variant '%s' has no option for the value %" PRId64, name,
                              (int64_t)fault->value);
    case SPUR_FAULT_NO_SOURCE:
        return spur_error_set(error, "the length or selector of '%s' is absent", name);
    case SPUR_FAULT_LONG_LEB128:
        return spur_error_set(error, "integer '%s' has more than 64 bits", name);
    case SPUR_FAULT_BYTE_ORDER:
        return spur_error_set(error, "the byte order changes within a byte at '%s'", name);
    case SPUR_FAULT_EMPTY_EVENT:
        return spur_error_set(error, "an event has no bits, so the packet would never end");
    case SPUR_FAULT_EMPTY_ELEMENTS:
        return spur_error_set(error, "array '%s' is past the limit of %d empty elements", name,
                              SPUR_DECODE_MAX_EMPTY_ELEMENTS);
    case SPUR_FAULT_STORAGE_LIMIT:
        return spur_error_set(error, "field '%s' is past the limit of %" PRIu64 " MiB when decoded",
                              name, SPUR_DECODE_MAX_STORAGE_BYTES >> 20);
    case SPUR_FAULT_SIZE_LIMIT:
        return spur_error_set(error, "a record is past the limit of %" PRIu64 " MiB",
                              SPUR_DECODE_MAX_BYTES >> 20);
    case SPUR_FAULT_TIME_RANGE:
        return spur_error_set(error, "a time of %" PRIu64 " cycles is out of range", fault->value);
    default:
        return spur_error_no_memory(error);
    }
}
