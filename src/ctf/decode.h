/* Running a plan over a packet. Offsets count bits from the packet's start. */
#pragma once

#include "ctf/plan.h"
#include "ctf/wide_text.h"

/* Limits on one event, or on a packet's header and context. */
#define SPUR_DECODE_MAX_BYTES (UINT64_C(256) << 20)
#define SPUR_DECODE_MAX_STORAGE_BYTES (UINT64_C(32) << 20)
#define SPUR_DECODE_MAX_EMPTY_ELEMENTS 65536

/* In place of an offset: see the decoder's `fault`. */
#define SPUR_DECODE_FAILED UINT64_MAX

enum spur_fault_kind {
    SPUR_FAULT_OVERRUN, /* value: the offset that it needs to reach, at least */
    SPUR_FAULT_UNKNOWN_EVENT,
    SPUR_FAULT_UNKNOWN_OPTION,
    SPUR_FAULT_NO_SOURCE,
    SPUR_FAULT_LONG_LEB128,
    SPUR_FAULT_BYTE_ORDER,
    SPUR_FAULT_EMPTY_EVENT,
    SPUR_FAULT_EMPTY_ELEMENTS,
    SPUR_FAULT_STORAGE_LIMIT,
    SPUR_FAULT_SIZE_LIMIT,
    SPUR_FAULT_TIME_RANGE,
    SPUR_FAULT_NO_MEMORY, /* the one fault that is not the data's */
};

struct spur_fault {
    enum spur_fault_kind kind;
    const struct spur_field *field;
    uint64_t value;
};

/* The fields with a role that have been decoded, by the number of the role's bit. */
struct spur_roles {
    unsigned seen;
    uint64_t values[SPUR_ROLE_COUNT]; /* for the UUID, its position */
    uint64_t masks[SPUR_ROLE_COUNT];
};

#define SPUR_ROLE_INDEX(role) __builtin_ctz(role)

struct spur_decoder {
    uint64_t base;  /* the position of the packet's start, which need not be in memory */
    uint64_t limit; /* the offset at which the data in memory, or the packet's content, ends */
    uint64_t cycles;
    uint64_t *frames[SPUR_FRAME_COUNT];
    struct spur_arena *storage; /* for the frames of elements and for converted text */
    uint32_t storage_used, empty_elements;
    const struct spur_element_frame *element; /* the innermost that is being decoded */
    bool last_was_big_endian;
    struct spur_wide_text *wide_text;
    struct spur_roles *roles;
    struct spur_fault fault;
};

/* Runs one of a plan's programs into `decoder->frames[frame]`. Returns the offset after it. */
uint64_t spur_decode(struct spur_decoder *decoder, const struct spur_step *program,
                     enum spur_frame frame, uint64_t at);

/* Decodes an event's header by its program, and finds the type. Returns the offset after it. */
uint64_t spur_decode_header(struct spur_decoder *decoder, const struct spur_stream_plan *stream,
                            uint64_t at, const struct spur_event_type **type);

/* Returns SPUR_DECODE_FAILED. */
uint64_t spur_decode_fail(struct spur_decoder *decoder, enum spur_fault_kind kind,
                          const struct spur_field *field, uint64_t value);

/* Says what is wrong, with no word of where. Returns false. */
bool spur_fault_describe(const struct spur_fault *fault, struct spur_error *error);

/* What an event's header says. */
struct spur_header {
    const struct spur_event_type *type;
    uint64_t cycles, end;
};

/*
 * Reads a header by its shape, given the clock so far. False leaves the matter, whatever it is,
 * to spur_decode_header().
 */
SPUR_INLINE bool spur_decode_shaped_header(const struct spur_stream_plan *stream, uint64_t base,
                                           uint64_t at, uint64_t limit, uint64_t cycles,
                                           struct spur_header *header)
{
    const struct spur_header_shape *shape = &stream->header_shape;
    const struct spur_header_form *form = shape->forms, *end = form + shape->form_count;
    bool big_endian = SPUR_UNLIKELY(shape->big_endian);
    at = spur_align(at, shape->align_mask);
    uint64_t id = spur_probe_read(&shape->tag, base + at, big_endian);
    for (;; form++) {
        if (SPUR_UNLIKELY(form == end))
            return false;
        if (SPUR_LIKELY(id - form->first_tag <= form->tag_span))
            break;
    }
    at = spur_align(at + shape->tag_end_bits, form->align_mask);
    if (form->id.mask)
        id = spur_probe_read(&form->id, base + at, big_endian);
    if (SPUR_UNLIKELY(at + form->bits > limit || id >= stream->small_id_count))
        return false;
    uint64_t timestamp = spur_probe_read(&form->timestamp, base + at, big_endian);
    header->type = stream->types_by_small_id[id];
    header->cycles = spur_clock_advance(cycles, timestamp, form->timestamp.mask);
    header->end = at + form->bits;
    return header->type;
}
