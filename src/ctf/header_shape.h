/*
 * The usual event headers, recognised from their structure so that they need no program: fixed
 * fields, or a tag and then a variant of fixed forms. Each form gives the id and the timestamp.
 */
#pragma once

#include "ctf/bits.h"
#include "model/field_class.h"

#define SPUR_HEADER_MAX_FORMS 4

/* An unsigned integer at a known place. With no mask it is absent and reads as 0. */
struct spur_probe {
    uint64_t mask;
    uint32_t offset_bits, bits;
};

struct spur_header_form {
    uint64_t first_tag, tag_span;
    uint64_t align_mask, bits;
    struct spur_probe id, timestamp; /* without an id, the tag is the id */
};

/* The first form again, if it is little-endian and starts at a byte, as nearly all do. */
struct spur_quick_header {
    uint64_t id_count; /* it covers the ids below this; 0 when there is no such form */
    uint64_t align_mask, id_byte, id_mask;

    /* With natural alignment, padding may follow the tag. The rest counts from after it. */
    uint64_t tag_bits, rest_align_mask;
    uint64_t rest_bits, timestamp_bit, timestamp_mask;
};

/* A header, padding included, is short enough to be read before its bounds are checked. */
struct spur_header_shape {
    struct spur_quick_header quick;
    uint64_t align_mask, tag_end_bits;
    struct spur_probe tag;
    uint32_t form_count; /* 0 for a header of some other shape */
    bool big_endian;
    struct spur_header_form forms[SPUR_HEADER_MAX_FORMS];
};

/*
 * Ids from `id_count` on are left to the header's program. `whole_bytes` leaves to it the forms
 * that could share a byte with their neighbours.
 */
struct spur_header_shape spur_header_shape_of(const struct spur_field_class *header,
                                              uint64_t id_count, bool whole_bytes);

/* What a header says. */
struct spur_header_values {
    uint64_t id, timestamp, timestamp_mask;
    uint64_t end; /* the offset after it, which the caller must check */
};

/* Reads the header at an offset from the position `base`. False if it has none of the forms. */
bool spur_header_shape_read(const struct spur_header_shape *shape, uint64_t base, uint64_t at,
                            struct spur_header_values *values);
