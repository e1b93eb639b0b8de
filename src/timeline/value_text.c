#include "timeline/value_text.h"

#include "base/digits.h"
#include "ctf/field.h"
#include "export/records/exact_float.h"

#include <math.h>

static void append_number(struct spur_buffer *text, struct spur_value value)
{
    char digits[SPUR_DIGITS_ROOM], *end;
    if (value.field->kind == SPUR_KIND_FLOAT) {
        end = (isfinite(value.as_float) ? spur_exact_float : spur_digits_general)(digits,
                                                                                  value.as_float);
    } else if (spur_field_base(value.field) == 16) {
        spur_buffer_append_text(text, "0x");
        end =
            spur_digits_hex(digits, value.as_unsigned & spur_mask_of(spur_field_bits(value.field)));
    } else if (value.field->kind == SPUR_KIND_SIGNED) {
        end = spur_digits_signed(digits, value.as_signed);
    } else {
        end = spur_digits_unsigned(digits, value.as_unsigned);
    }
    spur_buffer_append(text, digits, end - digits);
}

static void append_labelled(struct spur_buffer *text, struct spur_value value)
{
    bool has_label = false;
    for (size_t i = 0; i < value.field->field_class->mapping_count; i++)
        if (spur_field_label_applies(value.field, i, value.as_unsigned)) {
            spur_buffer_append_text(text, has_label ? "|" : "");
            spur_buffer_append_text(text, spur_field_label(value.field, i));
            has_label = true;
        }
    spur_buffer_append_text(text, has_label ? " (" : "");
    append_number(text, value);
    spur_buffer_append_text(text, has_label ? ")" : "");
}

static void append_string(struct spur_buffer *text, struct spur_bytes string, size_t limit)
{
    spur_buffer_append_text(text, "\"");
    for (size_t i = 0; i < string.size && text->size <= limit; i++) {
        if (string.data[i] == '"' || string.data[i] == '\\')
            spur_buffer_append_text(text, "\\");
        spur_buffer_append(text, string.data + i, 1);
    }
    spur_buffer_append_text(text, "\"");
}

static void append_blob(struct spur_buffer *text, struct spur_bytes blob, size_t limit)
{
    for (size_t i = 0; i < blob.size && text->size <= limit; i++) {
        const char pair[] = {"0123456789abcdef"[(uint8_t)blob.data[i] >> 4],
                             "0123456789abcdef"[blob.data[i] & 15]};
        spur_buffer_append(text, pair, sizeof pair);
    }
}

static void append_member(struct spur_buffer *text, struct spur_value member, size_t limit)
{
    if (*member.field->name) {
        spur_buffer_append_text(text, member.field->name);
        spur_buffer_append_text(text, " = ");
    }
    spur_value_text_append(text, member, limit);
}

static void append_compound(struct spur_buffer *text, struct spur_value value, size_t limit)
{
    const struct spur_field *field = value.field;
    bool is_array = field->kind == SPUR_KIND_ARRAY, is_variant = field->kind == SPUR_KIND_VARIANT;
    uint64_t count = is_array ? spur_value_length(value) : is_variant ? 1 : field->shown_count;
    spur_buffer_append_text(text, is_array ? "[" : "{");
    for (uint64_t i = 0; i < count && text->size <= limit && !text->failed; i++) {
        spur_buffer_append_text(text, i ? ", " : "");
        if (is_array)
            spur_value_text_append(text, spur_value_element(value, i), limit);
        else
            append_member(text,
                          is_variant ? spur_value_chosen(value)
                                     : spur_value_get(value, &field->children[i]),
                          limit);
    }
    spur_buffer_append_text(text, is_array ? "]" : "}");
}

void spur_value_text_append(struct spur_buffer *text, struct spur_value value, size_t limit)
{
    if (!value.field)
        spur_buffer_append_text(text, "null");
    else if (value.field->kind == SPUR_KIND_BOOL)
        spur_buffer_append_text(text, value.as_unsigned ? "true" : "false");
    else if (value.field->kind < SPUR_KIND_STRING)
        append_labelled(text, value);
    else if (value.field->kind == SPUR_KIND_STRING)
        append_string(text, spur_value_bytes(value), limit);
    else if (value.field->kind == SPUR_KIND_BLOB)
        append_blob(text, spur_value_bytes(value), limit);
    else if (value.field->kind == SPUR_KIND_OPTIONAL)
        spur_value_text_append(text, spur_value_chosen(value), limit);
    else
        append_compound(text, value, limit);
}
