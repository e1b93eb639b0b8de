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

/* A header, padding included, is short enough to be read before its bounds are checked. */
struct spur_header_shape {
    uint64_t align_mask, tag_end_bits;
    struct spur_probe tag;
    uint32_t form_count; /* 0 for a header of some other shape */
    bool big_endian;
    struct spur_header_form forms[SPUR_HEADER_MAX_FORMS];
};

/* `whole_bytes` leaves out the forms that could share a byte with their neighbours. */
struct spur_header_shape spur_header_shape_of(const struct spur_field_class *header,
                                              bool whole_bytes);

SPUR_INLINE uint64_t spur_probe_read(const struct spur_probe *probe, uint64_t position,
                                     bool big_endian)
{
    position += probe->offset_bits;
    if (big_endian)
        return probe->mask ? spur_load_big(position, probe->bits) : 0;
    return spur_load_little(position, probe->mask);
}
