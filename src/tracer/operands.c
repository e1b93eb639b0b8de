#include "tracer/operands.h"

#include "filter/program.h"
#include "tracer/values.h"
#include "tracer/writer.h"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

struct subject {
    const struct spur_tracepoint *tracepoint;
    const void *values;
    const struct spur_bound_filter *filter;
    char thread_name[SPUR_THREAD_NAME_SIZE];
};

/* Where a list of hops has got to. */
struct place {
    const struct spur_schema_field *field;
    struct spur_values values;
};

static const void *in_directory(uint32_t offset)
{
    return (const char *)spur_link_directory + offset;
}

static bool give_integer(struct spur_filter_value *value, int64_t integer)
{
    *value = (struct spur_filter_value){.kind = SPUR_FILTER_INTEGER, .integer = integer};
    return true;
}

static bool give_text(struct spur_filter_value *value, const char *bytes, size_t size)
{
    *value = (struct spur_filter_value){.kind = SPUR_FILTER_TEXT, .text = {bytes, size}};
    return true;
}

static bool give_real(struct spur_filter_value *value, const unsigned char *at, bool is_single)
{
    float single = 0;
    double real = 0;
    if (at && is_single)
        memcpy(&single, at, sizeof single);
    else if (at)
        memcpy(&real, at, sizeof real);
    *value =
        (struct spur_filter_value){.kind = SPUR_FILTER_REAL, .real = is_single ? single : real};
    return true;
}

static bool give_field(struct spur_filter_value *value, const struct place *place)
{
    const unsigned char *at = place->values.first;
    const char *text;
    size_t size;
    switch (place->field->kind) {
    case SPUR_SCHEMA_F32:
    case SPUR_SCHEMA_F64:
        return give_real(value, at, place->field->kind == SPUR_SCHEMA_F32);
    case SPUR_SCHEMA_STRING:
    case SPUR_SCHEMA_CHARS:
        text = spur_load_text(place->field, at, &size);
        return give_text(value, text, size);
    case SPUR_SCHEMA_TEXT:
        text = at ? (const char *)at : "";
        return give_text(value, text, at ? strnlen(text, place->values.count) : 0);
    default:
        return give_integer(value, spur_load_integer(place->field, at));
    }
}

static bool enter_field(struct place *place, const struct subject *subject, uint32_t index)
{
    const struct spur_schema_field *fields = subject->tracepoint->fields;
    uint32_t count = subject->tracepoint->field_count;
    const unsigned char *owner = subject->values;
    const struct spur_schema *schema = place->field ? place->field->schema : NULL;
    if (place->field) {
        if (!spur_kind_is_named(place->field->kind) || place->field->kind == SPUR_SCHEMA_ENUM)
            return false;
        fields = schema->fields;
        count = schema->count;
        owner = place->values.first;
    }
    if (index >= count)
        return false;
    if (schema && schema->kind == SPUR_SCHEMA_VARIANT && index > 0) {
        /* Several tag values may select the same member. */
        const struct spur_schema_field *option =
            spur_variant_option(schema, spur_variant_tag(schema, owner));
        if (!option || strcmp(option->name, fields[index].name) != 0)
            return false;
    }
    *place = (struct place){&fields[index], spur_field_values(&fields[index], owner)};
    return true;
}

/* False unless the option is a number or text, which only shows now. */
static bool enter_option(struct place *place)
{
    if (!place->field || place->field->kind != SPUR_SCHEMA_VARIANT)
        return false;
    const struct spur_schema *variant = place->field->schema;
    const struct spur_schema_field *option =
        spur_variant_option(variant, spur_variant_tag(variant, place->values.first));
    if (!option || option->kind == SPUR_SCHEMA_STRUCT || option->kind == SPUR_SCHEMA_VARIANT ||
        (option->shape != SPUR_SCHEMA_ONE && option->kind != SPUR_SCHEMA_TEXT))
        return false;
    *place = (struct place){option, spur_field_values(option, place->values.first)};
    return true;
}

static bool load_operand(void *context, uint32_t operand, struct spur_filter_value *value)
{
    struct subject *subject = context;
    struct place place = {0};
    for (const struct spur_filter_hop *hop = in_directory(subject->filter->first_step[operand]);;
         hop++) {
        switch (hop->action) {
        case SPUR_HOP_FIELD:
            if (!enter_field(&place, subject, hop->index))
                return false;
            break;
        case SPUR_HOP_ELEMENT:
            if (hop->index >= place.values.count)
                return false;
            place.values.first = spur_value_at(&place.values, hop->index);
            break;
        case SPUR_HOP_OPTION:
            if (!enter_option(&place))
                return false;
            break;
        case SPUR_HOP_VALUE:
            return place.field && give_field(value, &place);
        case SPUR_HOP_COUNT:
            return give_integer(value, (int64_t)place.values.count);
        case SPUR_HOP_PID:
            return give_integer(value, getpid());
        case SPUR_HOP_TID:
            return give_integer(value, spur_thread_id());
        case SPUR_HOP_THREAD_NAME:
            prctl(PR_GET_NAME, subject->thread_name);
            return give_text(value, subject->thread_name,
                             strnlen(subject->thread_name, SPUR_THREAD_NAME_SIZE));
        case SPUR_HOP_CPU:
            return give_integer(value, sched_getcpu());
        default:
            return false;
        }
    }
}

bool spur_event_passes_filter(const struct spur_tracepoint *tracepoint, const void *values)
{
    const struct spur_switch *event_switch = (const void *)tracepoint->enable;
    struct subject subject = {tracepoint, values, in_directory(event_switch->filter_offset)};
    return spur_filter_accepts(in_directory(subject.filter->program_offset), load_operand,
                               &subject);
}
