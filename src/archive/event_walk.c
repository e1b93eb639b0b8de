#include "archive/event_walk.h"

#include "wire/layout.h"

#include <string.h>

static bool skip(struct spur_event_walk *walk, uint64_t size)
{
    if (size > (uint64_t)(walk->end - walk->next))
        return false;
    walk->next += size;
    return true;
}

static bool read_number(struct spur_event_walk *walk, unsigned bits, bool is_signed,
                        uint64_t *value)
{
    const unsigned char *at = walk->next;
    if (bits < 8 || !skip(walk, bits / 8))
        return false;
    uint64_t high = 0; /* the number in the top bits, whatever the byte order */
    memcpy((char *)&high + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 0 : 8 - bits / 8), at,
           bits / 8);
    *value = is_signed ? (uint64_t)((int64_t)high >> (64 - bits)) : high >> (64 - bits);
    return true;
}

/* In the tracer's layout a length or tag is the number just before its user: `*last`. */
static bool skip_field(struct spur_event_walk *walk, const struct spur_field_class *field,
                       uint64_t *last)
{
    uint64_t length = field->extent == SPUR_EXTENT_DYNAMIC ? *last : field->length;
    const unsigned char *nul;
    switch (field->kind) {
    case SPUR_FIELD_STRING:
    case SPUR_FIELD_BLOB:
        if (field->extent != SPUR_EXTENT_TERMINATED)
            return skip(walk, length);
        nul = memchr(walk->next, 0, walk->end - walk->next);
        return nul && skip(walk, nul + 1 - walk->next);
    case SPUR_FIELD_STRUCT:
        for (size_t i = 0; i < field->member_count; i++)
            if (!skip_field(walk, field->members[i].field_class, last))
                return false;
        return true;
    case SPUR_FIELD_ARRAY:
        for (uint64_t i = 0; i < length; i++)
            if (!skip_field(walk, field->element, last))
                return false;
        return true;
    case SPUR_FIELD_VARIANT:
        for (size_t i = 0; i < field->member_count; i++)
            if (spur_range_set_contains(&field->members[i].selector_values, *last,
                                        field->selector_is_signed))
                return skip_field(walk, field->members[i].field_class, last);
        return false;
    default:
        return read_number(walk, length, field->kind == SPUR_FIELD_SIGNED, last);
    }
}

static bool read_header(struct spur_event_walk *walk, uint64_t *id)
{
    uint64_t word, previous = walk->ns;
    if (!read_number(walk, 16, false, id) || !read_number(walk, 32, false, &word))
        return false;
    if (*id != SPUR_LONG_HEADER_ID) {
        walk->ns += (uint32_t)(word - previous);
        return true;
    }
    *id = word;
    return read_number(walk, 64, false, &walk->ns) && walk->ns >= previous;
}

bool spur_event_walk_peek(const struct spur_event_walk *walk, uint64_t *ns)
{
    struct spur_event_walk ahead = *walk;
    uint64_t id;
    if (!read_header(&ahead, &id))
        return false;
    *ns = ahead.ns;
    return true;
}

bool spur_event_walk_step(struct spur_event_walk *walk)
{
    struct spur_event_walk ahead = *walk;
    uint64_t id, last = 0;
    const struct spur_event_class *event;
    if (!read_header(&ahead, &id) ||
        !(event = spur_stream_class_find_event(walk->stream_class, id)) ||
        !skip_field(&ahead, event->payload, &last))
        return false;
    *walk = ahead;
    return true;
}
