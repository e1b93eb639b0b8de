/* Enumerations: an integer and its labels. */
#include "ctf/tsdl/types.h"

#include <stdlib.h>
#include <string.h>

/* One range of one label. A label may come several times. */
struct enumerator {
    const char *label;
    struct spur_range range;
    size_t first_use; /* the index of the first enumerator with this label */
    size_t mapping;
};

struct enumerators {
    struct enumerator *items;
    size_t count, capacity;
    __int128 next_value;
};

static bool check_range(struct spur_source *source, size_t position,
                        const struct spur_field_class *container, __int128 low, __int128 high)
{
    bool is_signed = container->kind == SPUR_FIELD_SIGNED;
    if (low > high)
        return spur_source_fail(source, position, "this range ends before it begins");
    if (low < INT64_MIN || high > (is_signed ? (__int128)INT64_MAX : (__int128)UINT64_MAX))
        return spur_source_fail(source, position, "this value needs more than 64 bits");

    __int128 limit = (__int128)1 << (container->length - is_signed);
    if (low < (is_signed ? -limit : 0) || high >= limit)
        spur_source_note(source, position, "this label has a value that its integer cannot hold");
    return true;
}

static bool take_enumerator(struct spur_tsdl *parser, const struct spur_field_class *container,
                            struct enumerators *list)
{
    size_t position = parser->token.position;
    if (parser->token.kind != SPUR_TOKEN_WORD && parser->token.kind != SPUR_TOKEN_STRING)
        return spur_tsdl_expected(parser, "a label");
    const char *label = spur_tsdl_take_text(parser);
    __int128 low = list->next_value;
    bool has_value = label && spur_tsdl_accept(parser, '=');
    if (!label || (has_value && !spur_tsdl_take_integer(parser, &low)))
        return false;
    __int128 high = low;
    if (has_value && spur_tsdl_accept(parser, SPUR_TOKEN_ELLIPSIS) &&
        !spur_tsdl_take_integer(parser, &high))
        return false;
    if (!check_range(parser->source, position, container, low, high))
        return false;

    if (container->kind == SPUR_FIELD_UNSIGNED && low < 0 && high >= 0)
        low = 0;
    if (!SPUR_ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
        return spur_error_no_memory(parser->source->error);
    list->items[list->count++] = (struct enumerator){label, {(uint64_t)low, (uint64_t)high}};
    list->next_value = high + 1;
    return true;
}

static bool take_enumerators(struct spur_tsdl *parser, const struct spur_field_class *container,
                             struct enumerators *list)
{
    if (!spur_tsdl_expect(parser, '{'))
        return false;
    do {
        if (!take_enumerator(parser, container, list))
            return false;
    } while (spur_tsdl_accept(parser, ',') && parser->token.kind != '}');
    return spur_tsdl_accept(parser, '}') || spur_tsdl_expected(parser, "',' or '}'");
}

/* Numbers the distinct labels in the order in which they first appear. */
static size_t number_labels(struct enumerators *list, const struct spur_name *sorted)
{
    for (size_t i = 0, first_use = 0; i < list->count; i++) {
        if (i == 0 || strcmp(sorted[i].text, sorted[i - 1].text) != 0)
            first_use = sorted[i].index;
        list->items[sorted[i].index].first_use = first_use;
    }
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct enumerator *item = &list->items[i];
        item->mapping = item->first_use == i ? count++ : list->items[item->first_use].mapping;
    }
    return count;
}

/* Sorting brings each label's ranges together, and leaves the index that variants search. */
static bool build_mappings(struct spur_source *source, struct enumerators *list,
                           struct spur_draft *draft)
{
    struct spur_name *names = SPUR_SOURCE_NEW(source, struct spur_name, list->count);
    struct spur_range *ranges = SPUR_SOURCE_NEW(source, struct spur_range, list->count);
    if (!names || !ranges)
        return false;
    for (size_t i = 0; i < list->count; i++)
        names[i] = (struct spur_name){list->items[i].label, i};
    spur_names_sort(names, list->count);

    size_t count = number_labels(list, names);
    struct spur_mapping *mappings = SPUR_SOURCE_NEW(source, struct spur_mapping, count);
    if (!mappings)
        return false;
    for (size_t i = 0, distinct = 0; i < list->count; i++) {
        const struct enumerator *item = &list->items[names[i].index];
        struct spur_mapping *mapping = &mappings[item->mapping];
        if (!mapping->label) {
            *mapping = (struct spur_mapping){item->label, {&ranges[i], 0}};
            names[distinct++] = (struct spur_name){item->label, item->mapping};
        }
        ranges[i] = item->range;
        mapping->values.count++;
    }
    draft->class.mappings = mappings;
    draft->class.mapping_count = count;
    draft->names = names;
    return true;
}

static const struct spur_draft *take_container(struct spur_tsdl *parser, size_t position)
{
    const struct spur_draft *container;
    if (spur_tsdl_accept(parser, ':')) {
        position = parser->token.position;
        container = spur_tsdl_take_type(parser);
    } else {
        container = spur_tsdl_look_up(parser, position, "", "int");
    }
    if (!container)
        return NULL;
    enum spur_field_kind kind = container->class.kind;
    if ((kind == SPUR_FIELD_UNSIGNED || kind == SPUR_FIELD_SIGNED) && !container->names)
        return container;
    spur_source_set_error(parser->source, position, "an enumeration must be based on an integer");
    return NULL;
}

const struct spur_draft *spur_tsdl_take_enum_type(struct spur_tsdl *parser, size_t position)
{
    const char *name = NULL;
    if (!spur_tsdl_take_tag_name(parser, &name))
        return NULL;
    if (name && parser->token.kind != ':' && parser->token.kind != '{')
        return spur_tsdl_look_up(parser, position, "enum ", name);

    const struct spur_draft *container = take_container(parser, position);
    struct spur_draft *draft = container ? spur_tsdl_derive(parser, container, position) : NULL;
    if (!draft)
        return NULL;
    draft->is_character = false;

    struct enumerators list = {0};
    bool done = take_enumerators(parser, &draft->class, &list) &&
                build_mappings(parser->source, &list, draft) &&
                (!name || spur_tsdl_define(parser, position, "enum ", name, draft));
    free(list.items);
    return done ? draft : NULL;
}
