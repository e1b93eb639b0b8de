#include "recorder/stored_operands.h"

#include "recorder/filter_binding.h"

struct cursor {
    const unsigned char *at, *end;
};

/* Where a list of hops has got to: `count` values of `field`, from the cursor on. */
struct place {
    struct cursor cursor;
    const struct spur_registered_field *field;
    uint64_t count;
};

struct subject {
    const struct spur_stored_event *event;
    const struct spur_filter *filter;
    bool is_undecidable;
};

static unsigned stored_kind(const struct spur_registered_field *field)
{
    return field->kind == SPUR_SCHEMA_ENUM ? field->type->integer_kind : field->kind;
}

static bool read_integer(struct cursor *cursor, unsigned kind, int64_t *value)
{
    const unsigned size = spur_kind_size(kind), spare_bits = 64 - 8 * size;
    uint64_t bits = 0;
    if (!size || size > (size_t)(cursor->end - cursor->at))
        return false;
    memcpy((char *)&bits + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof bits - size : 0),
           cursor->at, size);
    cursor->at += size;
    *value =
        spur_kind_is_signed(kind) ? (int64_t)(bits << spare_bits) >> spare_bits : (int64_t)bits;
    return true;
}

/* The cursor is at the field's start, and moves past its length if it has one. */
static bool enter(struct place *place, const struct spur_registered_field *field)
{
    int64_t count = field->shape == SPUR_SCHEMA_ARRAY ? field->count : 1;
    if (field->filter_only)
        count = 0;
    else if (field->shape == SPUR_SCHEMA_SEQUENCE &&
             !read_integer(&place->cursor, SPUR_SCHEMA_U32, &count))
        return false;
    place->field = field;
    place->count = count;
    return true;
}

/* Steps over a variant's tag. `*option` is NULL if it selects none. */
static bool read_tag(struct cursor *cursor, const struct spur_registered_type *variant,
                     const struct spur_registered_field **option)
{
    int64_t tag;
    if (!read_integer(cursor, variant->fields[0].kind, &tag))
        return false;
    *option = NULL;
    for (uint32_t i = variant->count; i-- > 1;)
        if (variant->fields[i].selector == tag)
            *option = &variant->fields[i];
    return true;
}

static bool skip_fields(struct cursor *cursor, const struct spur_registered_field *fields,
                        uint32_t count);

static bool skip_value(struct cursor *cursor, const struct spur_registered_field *field)
{
    const struct spur_registered_field *option;
    const unsigned char *nul;
    switch (field->kind) {
    case SPUR_SCHEMA_STRING:
        nul = memchr(cursor->at, 0, cursor->end - cursor->at);
        cursor->at = nul ? nul + 1 : cursor->end;
        return nul != NULL;
    case SPUR_SCHEMA_STRUCT:
        return skip_fields(cursor, field->type->fields, field->type->count);
    case SPUR_SCHEMA_VARIANT:
        return read_tag(cursor, field->type, &option) &&
               skip_fields(cursor, option, option != NULL);
    default:
        return read_integer(cursor, stored_kind(field), &(int64_t){0});
    }
}

static bool skip_values(struct place *place, uint64_t count)
{
    for (const unsigned char *before = NULL; count && before != place->cursor.at; count--) {
        before = place->cursor.at; /* if one is empty, so are the rest */
        if (!skip_value(&place->cursor, place->field))
            return false;
    }
    return true;
}

static bool skip_fields(struct cursor *cursor, const struct spur_registered_field *fields,
                        uint32_t count)
{
    struct place place = {*cursor};
    for (uint32_t i = 0; i < count; i++)
        if (!enter(&place, &fields[i]) || !skip_values(&place, place.count))
            return false;
    *cursor = place.cursor;
    return true;
}

static bool enter_field(struct place *place, const struct spur_registered_type *owner,
                        uint32_t index)
{
    const struct spur_registered_field *option;
    if (owner->kind != SPUR_SCHEMA_VARIANT || !index)
        return skip_fields(&place->cursor, owner->fields, index) &&
               enter(place, &owner->fields[index]);
    return read_tag(&place->cursor, owner, &option) && option &&
           strcmp(option->name, owner->fields[index].name) == 0 && enter(place, option);
}

static bool enter_option(struct place *place)
{
    const struct spur_registered_field *option;
    return read_tag(&place->cursor, place->field->type, &option) && option &&
           (option->shape == SPUR_SCHEMA_ONE || option->kind == SPUR_SCHEMA_TEXT) &&
           enter(place, option);
}

static bool give_text(struct spur_filter_value *value, const void *bytes, size_t most)
{
    *value = (struct spur_filter_value){SPUR_FILTER_TEXT, .text = {bytes, strnlen(bytes, most)}};
    return true;
}

static bool give_field(struct spur_filter_value *value, struct place *place)
{
    const unsigned kind = stored_kind(place->field);
    const size_t left = place->cursor.end - place->cursor.at;
    if (kind == SPUR_SCHEMA_STRING)
        return give_text(value, place->cursor.at, left);
    if (kind == SPUR_SCHEMA_TEXT && place->field->shape == SPUR_SCHEMA_SEQUENCE)
        return place->count <= left && give_text(value, place->cursor.at, place->count);

    const unsigned char *at = place->cursor.at;
    float single;
    *value = (struct spur_filter_value){SPUR_FILTER_INTEGER};
    if (!read_integer(&place->cursor, kind, &value->integer))
        return false;
    if (kind == SPUR_SCHEMA_F32) {
        memcpy(&single, at, sizeof single);
        *value = (struct spur_filter_value){SPUR_FILTER_REAL, .real = single};
    } else if (kind == SPUR_SCHEMA_F64) {
        value->kind = SPUR_FILTER_REAL;
        memcpy(&value->real, at, sizeof value->real);
    }
    return true;
}

static bool give_context(struct spur_filter_value *value, const struct spur_context_values *values,
                         uint32_t context)
{
    *value = (struct spur_filter_value){SPUR_FILTER_INTEGER,
                                        .integer = (int64_t)values->numbers[context]};
    return context != SPUR_CONTEXT_PROCNAME ||
           give_text(value, values->procname, sizeof values->procname);
}

static bool take_hop(struct place *place, const struct spur_registered_type *event,
                     struct spur_filter_hop hop)
{
    if (hop.action == SPUR_HOP_FIELD)
        return enter_field(place, place->field ? place->field->type : event, hop.index);
    if (!place->field)
        return false;
    if (hop.action == SPUR_HOP_OPTION)
        return enter_option(place);
    return hop.index < place->count && skip_values(place, hop.index);
}

static bool load_operand(void *context, uint32_t operand, struct spur_filter_value *value)
{
    struct subject *subject = context;
    const struct spur_stored_event *event = subject->event;
    struct spur_filter_hop hops[SPUR_MAX_FILTER_HOPS];
    const size_t count = spur_bind_operand(&subject->filter->operands[operand], event->type, hops);
    if (!count)
        return false;
    const struct spur_filter_hop last = hops[count - 1];
    if (last.action == SPUR_HOP_CONTEXT)
        return give_context(value, event->contexts, last.index);

    struct place place = {{event->payload, event->payload + event->size}};
    for (size_t i = 0; i + 1 < count; i++)
        if (!take_hop(&place, event->type, hops[i]) ||
            (subject->is_undecidable = place.field->filter_only))
            return false;
    *value = (struct spur_filter_value){SPUR_FILTER_INTEGER, .integer = (int64_t)place.count};
    return last.action == SPUR_HOP_COUNT || (place.field && give_field(value, &place));
}

bool spur_stored_event_passes(const struct spur_stored_event *event,
                              const struct spur_filter *filter)
{
    struct subject subject = {event, filter};
    return spur_filter_accepts(filter->program, load_operand, &subject) || subject.is_undecidable;
}
