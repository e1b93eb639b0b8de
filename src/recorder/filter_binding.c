#include "recorder/filter_binding.h"

#include "recorder/table_reader.h"

#include <stdio.h>

static size_t bind_context(const struct spur_filter_operand *operand, struct spur_filter_hop *hops)
{
    for (unsigned i = 0; operand->step_count == 1 && i < SPUR_CONTEXT_COUNT; i++) {
        if (strcmp(operand->steps[0].name, spur_context_field_of(i)->name) == 0) {
            hops[0] = (struct spur_filter_hop){SPUR_HOP_CONTEXT, i};
            return 1;
        }
    }
    return 0;
}

static bool names_length_of(const char *name, const struct spur_registered_field *field)
{
    if (field->shape != SPUR_SCHEMA_SEQUENCE)
        return false;
    char length_name[SPUR_MAX_NAME_LENGTH + 16];
    snprintf(length_name, sizeof length_name, SPUR_LENGTH_NAME_FORMAT, field->name);
    return strcmp(name, length_name) == 0;
}

/* Where the steps so far have led. */
struct place {
    const struct spur_registered_type *owner; /* whose fields a name can choose among */
    const struct spur_registered_field *field;
    bool is_list, is_length;
    bool among_options; /* past a variant's "value" */
};

static bool step_by_name(struct place *place, const char *name, uint32_t *index)
{
    const struct spur_registered_type *owner = place->owner;
    if (!owner || !owner->fields || place->is_list || place->is_length)
        return false;
    uint32_t end = owner->kind == SPUR_SCHEMA_VARIANT && !place->among_options ? 1 : owner->count;
    for (*index = place->among_options; *index < end; ++*index) {
        const struct spur_registered_field *field = &owner->fields[*index];
        bool is_length = names_length_of(name, field);
        if (is_length || strcmp(name, field->name) == 0) {
            *place = (struct place){field->type, field, field->shape != SPUR_SCHEMA_ONE, is_length};
            return true;
        }
    }
    return false;
}

static size_t bind_payload(const struct spur_filter_operand *operand,
                           const struct spur_registered_type *event, struct spur_filter_hop *hops)
{
    struct place place = {event};
    size_t count = 0;
    for (size_t i = 0; i < operand->step_count; i++) {
        const struct spur_filter_step *step = &operand->steps[i];
        bool at_variant = place.owner && place.owner->kind == SPUR_SCHEMA_VARIANT &&
                          !place.is_list && !place.among_options;
        if (step->name && at_variant && strcmp(step->name, SPUR_VARIANT_VALUE_NAME) == 0) {
            place.among_options = true;
        } else if (step->name) {
            hops[count].action = SPUR_HOP_FIELD;
            if (!step_by_name(&place, step->name, &hops[count++].index))
                return 0;
        } else {
            if (!place.is_list || place.is_length || place.field->kind == SPUR_SCHEMA_TEXT ||
                step->index >= UINT32_MAX)
                return 0;
            hops[count++] = (struct spur_filter_hop){SPUR_HOP_ELEMENT, step->index};
            place.is_list = false;
        }
    }

    if (!place.field)
        return 0;
    if (place.among_options) {
        hops[count++] = (struct spur_filter_hop){SPUR_HOP_OPTION};
        place.owner = NULL;
    }
    bool is_value = place.is_list ? place.field->kind == SPUR_SCHEMA_TEXT
                                  : !place.owner || place.owner->kind == SPUR_SCHEMA_ENUM;
    if (!place.is_length && !is_value)
        return 0;
    hops[count++] = (struct spur_filter_hop){place.is_length ? SPUR_HOP_COUNT : SPUR_HOP_VALUE};
    return count;
}

size_t spur_bind_operand(const struct spur_filter_operand *operand,
                         const struct spur_registered_type *event,
                         struct spur_filter_hop hops[SPUR_MAX_FILTER_HOPS])
{
    if (operand->root == SPUR_FILTER_CONTEXT)
        return bind_context(operand, hops);
    return operand->root == SPUR_FILTER_PAYLOAD ? bind_payload(operand, event, hops) : 0;
}
