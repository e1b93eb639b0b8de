#include "ctf/header_shape.h"

/* With two alignments and a word of slack, these stay within SPUR_DATA_PADDING. */
enum {
    MAX_ALIGNMENT = 64,
    MAX_TAG_BITS = 64,
    MAX_FORM_BITS = 256,
};

struct layout {
    uint64_t bits;
    struct spur_probe id, timestamp;
    unsigned byte_orders; /* bit 0: little-endian was seen; bit 1: big-endian */
};

static bool add_number(struct layout *layout, const struct spur_field_class *number)
{
    if (number->extent != SPUR_EXTENT_STATIC || number->bits_reversed || number->length > 64 ||
        !spur_fits_in_word(number->length, number->alignment) ||
        (number->roles & SPUR_ROLE_TIMESTAMP && layout->timestamp.mask))
        return false;
    struct spur_probe probe = {spur_mask_of(number->length), (uint32_t)layout->bits,
                               (uint32_t)number->length};
    if (number->roles & SPUR_ROLE_EVENT_CLASS_ID)
        layout->id = probe;
    if (number->roles & SPUR_ROLE_TIMESTAMP)
        layout->timestamp = probe;
    layout->byte_orders |= 1u << number->big_endian;
    layout->bits += number->length;
    return true;
}

/* False unless the class has a small fixed layout. */
static bool add_field(struct layout *layout, const struct spur_field_class *field_class)
{
    if (field_class->alignment > MAX_ALIGNMENT)
        return false;
    layout->bits = spur_align(layout->bits, field_class->alignment - 1);
    if (field_class->kind != SPUR_FIELD_STRUCT)
        return field_class->kind <= SPUR_FIELD_FLOAT && add_number(layout, field_class) &&
               layout->bits <= MAX_FORM_BITS;
    for (size_t i = 0; i < field_class->member_count; i++)
        if (!add_field(layout, field_class->members[i].field_class))
            return false;
    return true;
}

static void add_form(struct spur_header_shape *shape, const struct spur_field_class *form,
                     struct spur_range tags, bool whole_bytes)
{
    struct layout layout = {0};
    if (shape->form_count == SPUR_HEADER_MAX_FORMS || !add_field(&layout, form))
        return;
    if (!shape->tag.mask)
        shape->big_endian = layout.byte_orders == 2;
    uint64_t end = spur_align(shape->tag_end_bits, form->alignment - 1) + layout.bits;
    if (layout.byte_orders & 1u << !shape->big_endian || (whole_bytes && end % 8))
        return;
    shape->forms[shape->form_count++] = (struct spur_header_form){
        tags.low,  tags.high - tags.low, form->alignment - 1, layout.bits,
        layout.id, layout.timestamp,
    };
}

static bool is_tag_and_variant(const struct spur_field_class *header)
{
    if (header->member_count != 2)
        return false;
    const struct spur_field_class *tag = header->members[0].field_class;
    /* A selector comes before its variant, and in the header only the tag does. */
    const struct spur_field_class *variant = header->members[1].field_class;
    return tag->kind == SPUR_FIELD_UNSIGNED && tag->roles == SPUR_ROLE_EVENT_CLASS_ID &&
           variant->kind == SPUR_FIELD_VARIANT &&
           (!variant->location.has_origin || variant->location.origin == SPUR_SCOPE_EVENT_HEADER);
}

static struct spur_header_shape find_forms(const struct spur_field_class *header, bool whole_bytes)
{
    struct spur_header_shape shape = {0};
    if (!header || header->alignment > MAX_ALIGNMENT || (whole_bytes && header->alignment < 8))
        return shape;
    struct layout tag = {0};
    if (!is_tag_and_variant(header)) {
        if (add_field(&tag, header) && tag.id.mask)
            add_form(&shape, header, (struct spur_range){0, 0}, whole_bytes);
        return shape;
    }
    if (!add_field(&tag, header->members[0].field_class) || tag.bits > MAX_TAG_BITS)
        return shape;
    shape.align_mask = header->alignment - 1;
    shape.tag_end_bits = tag.bits;
    shape.tag = tag.id;
    shape.big_endian = tag.byte_orders == 2;

    const struct spur_field_class *variant = header->members[1].field_class;
    for (size_t i = 0; i < variant->member_count; i++) {
        const struct spur_member *option = &variant->members[i];
        /* The first option that has a tag wins, so none may be passed over. */
        uint32_t expected = shape.form_count + (uint32_t)option->selector_values.count;
        for (size_t k = 0; k < option->selector_values.count; k++)
            add_form(&shape, option->field_class, option->selector_values.ranges[k], whole_bytes);
        if (shape.form_count != expected)
            break;
    }
    return shape;
}

static struct spur_quick_header find_quick_form(const struct spur_header_shape *shape,
                                                uint64_t id_count)
{
    const struct spur_header_form *form = shape->forms;
    bool has_tag = shape->tag.mask;
    const struct spur_probe *id = has_tag ? &shape->tag : &form->id;
    uint64_t align_mask = has_tag ? shape->align_mask : form->align_mask;
    if (!shape->form_count || shape->big_endian || align_mask < 7 || form->first_tag ||
        (has_tag && form->id.mask) || id->offset_bits % 8)
        return (struct spur_quick_header){0};
    return (struct spur_quick_header){
        .id_count = has_tag && form->tag_span < id_count ? form->tag_span + 1 : id_count,
        .align_mask = align_mask,
        .id_byte = id->offset_bits / 8,
        .id_mask = id->mask,
        .tag_bits = shape->tag_end_bits,
        .rest_align_mask = form->align_mask,
        .rest_bits = form->bits,
        .timestamp_bit = form->timestamp.offset_bits,
        .timestamp_mask = form->timestamp.mask,
    };
}

struct spur_header_shape spur_header_shape_of(const struct spur_field_class *header,
                                              uint64_t id_count, bool whole_bytes)
{
    struct spur_header_shape shape = find_forms(header, whole_bytes);
    shape.quick = find_quick_form(&shape, id_count);
    return shape;
}

static inline uint64_t read_probe(const struct spur_probe *probe, uint64_t position,
                                  bool big_endian)
{
    position += probe->offset_bits;
    if (big_endian)
        return probe->mask ? spur_load_big(position, probe->bits) : 0;
    return spur_load_little(position, probe->mask);
}

bool spur_header_shape_read(const struct spur_header_shape *shape, uint64_t base, uint64_t at,
                            struct spur_header_values *values)
{
    at = spur_align(at, shape->align_mask);
    uint64_t tag = read_probe(&shape->tag, base + at, shape->big_endian);
    for (const struct spur_header_form *form = shape->forms;
         form < shape->forms + shape->form_count; form++) {
        if (tag - form->first_tag > form->tag_span)
            continue;
        at = spur_align(at + shape->tag_end_bits, form->align_mask);
        *values = (struct spur_header_values){
            form->id.mask ? read_probe(&form->id, base + at, shape->big_endian) : tag,
            read_probe(&form->timestamp, base + at, shape->big_endian),
            form->timestamp.mask,
            at + form->bits,
        };
        return true;
    }
    return false;
}
