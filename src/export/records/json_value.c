#include "export/records/json_value.h"

enum {
    NUMBER_ROOM = SPUR_DIGITS_ROOM + 32
};

/* Punctuation of ours, with its quotes doubled inside a CSV cell. */
#define PUT(output, quoting, plain, doubled)                                         \
    ((output)->next = (quoting) == SPUR_QUOTING_JSON                                 \
                          ? stpcpy(spur_output_room(output, sizeof(doubled)), plain) \
                          : stpcpy(spur_output_room(output, sizeof(doubled)), doubled))

SPUR_INLINE void put_quote(struct spur_output *output, enum spur_quoting quoting)
{
    PUT(output, quoting, "\"", "\"\"");
}

void spur_write_hex(struct spur_output *output, struct spur_bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        char *out = spur_output_room(output, 2);
        out[0] = "0123456789abcdef"[(uint8_t)bytes.data[i] >> 4];
        out[1] = "0123456789abcdef"[bytes.data[i] & 15];
        output->next = out + 2;
    }
}

bool spur_shape_follow_choices(const struct spur_shape **shape, uint64_t *bits)
{
    while ((*shape)->field->kind >= SPUR_KIND_OPTIONAL) {
        const uint64_t *frame = spur_frame_of(*bits);
        uint64_t choice = spur_field_choice((*shape)->field, frame);
        if (choice == SPUR_NOTHING_CHOSEN)
            return false;
        *shape = &(*shape)->children[choice];
        *bits = spur_field_read((*shape)->field, frame);
    }
    return true;
}

/* Most values are plain numbers, which need no call. `out` has room for one. */
SPUR_INLINE void write_inner(struct spur_output *output, char *out, enum spur_quoting quoting,
                             const struct spur_shape *shape, uint64_t bits)
{
    char *end = shape->labels ? NULL : spur_write_number(out, shape->field->kind, bits);
    output->next = end ? end : out;
    if (!end)
        spur_json_write_value(output, quoting, shape, bits);
}

static void write_structure(struct spur_output *output, enum spur_quoting quoting,
                            const struct spur_shape *shape, uint64_t bits)
{
    const struct spur_field *field = shape->field;
    if (!field->shown_count)
        spur_put_byte(output, '{');
    const struct spur_shape *member = shape->children, *end = member + field->shown_count;
    for (; member < end; member++) {
        const struct spur_field *inner = member->field;
        uint64_t value =
            field->access == SPUR_ACCESS_FRAME
                ? spur_field_read(inner, spur_frame_of(bits))
                : spur_field_read_at(inner, bits + inner->offset_bits - field->offset_bits);
        write_inner(output, spur_put_snippet(output, member->key), quoting, member, value);
    }
    spur_put_byte(output, '}');
}

static void write_array(struct spur_output *output, enum spur_quoting quoting,
                        const struct spur_shape *shape, uint64_t bits)
{
    const struct spur_field *element = shape->children->field;
    struct spur_elements elements = spur_field_elements(shape->field, bits);
    spur_put_byte(output, '[');
    for (uint64_t i = 0, place = elements.first; i < elements.count; i++, place += elements.step) {
        char *out = spur_output_room(output, NUMBER_ROOM);
        *out = ',';
        write_inner(output, out + (i > 0), quoting, shape->children,
                    shape->field->is_packed ? spur_field_read_at(element, place)
                                            : spur_field_read(element, spur_frame_of(place)));
    }
    spur_put_byte(output, ']');
}

static void write_labelled(struct spur_output *output, enum spur_quoting quoting,
                           const struct spur_shape *shape, uint64_t value)
{
    PUT(output, quoting, "{\"value\":", "{\"\"value\"\":");
    output->next =
        spur_write_number(spur_output_room(output, NUMBER_ROOM), shape->field->kind, value);
    PUT(output, quoting, ",\"labels\":[", ",\"\"labels\"\":[");
    for (size_t first = 0, label; (label = spur_shape_next_label(shape, value, first)) != SIZE_MAX;
         first = label + 1) {
        if (first)
            spur_put_byte(output, ',');
        put_quote(output, quoting);
        spur_put_snippet(output, shape->labels->texts[label]);
        put_quote(output, quoting);
    }
    spur_put_byte(output, ']');
    spur_put_byte(output, '}');
}

static void write_quoted(struct spur_output *output, enum spur_quoting quoting,
                         const struct spur_field *field, uint64_t bits)
{
    put_quote(output, quoting);
    if (field->kind == SPUR_KIND_STRING)
        spur_escape_to_output(output, spur_field_bytes(field, bits), quoting);
    else if (field->kind == SPUR_KIND_BLOB)
        spur_write_hex(output, spur_field_bytes(field, bits));
    else
        output->next = stpcpy(spur_output_room(output, NUMBER_ROOM),
                              spur_name_of_non_finite(spur_double_of(bits)));
    put_quote(output, quoting);
}

void spur_json_write_value(struct spur_output *output, enum spur_quoting quoting,
                           const struct spur_shape *shape, uint64_t bits)
{
    if (shape->field->kind >= SPUR_KIND_OPTIONAL && !spur_shape_follow_choices(&shape, &bits)) {
        spur_output_append(output, "null", strlen("null"));
    } else if (shape->field->kind == SPUR_KIND_STRUCT) {
        write_structure(output, quoting, shape, bits);
    } else if (shape->field->kind == SPUR_KIND_ARRAY) {
        write_array(output, quoting, shape, bits);
    } else if (shape->labels) {
        write_labelled(output, quoting, shape, bits);
    } else {
        char *end =
            spur_write_number(spur_output_room(output, NUMBER_ROOM), shape->field->kind, bits);
        if (end)
            output->next = end;
        else
            write_quoted(output, quoting, shape->field, bits);
    }
}
