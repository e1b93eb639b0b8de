/* An enumeration's labels, or a bit map's flags, made ready for printing. */
#include "export/text/script.h"

#include <stdlib.h>

/* Moves the text into the arena. */
static bool keep(struct spur_arena *arena, struct spur_buffer *text, struct spur_literal *literal)
{
    *literal = (struct spur_literal){
        text->failed ? NULL : spur_arena_copy(arena, text->bytes, text->size), text->size};
    spur_buffer_release(text);
    return literal->bytes;
}

static bool add_texts(struct spur_script_writer *writer, const struct spur_field_class *number,
                      struct spur_labels *labels)
{
    const struct spur_palette *palette = spur_palette_of(writer->options->color);
    struct spur_buffer text = {0};
    labels->texts = SPUR_ARENA_NEW(&writer->arena, struct spur_literal, number->mapping_count);
    if (!labels->texts)
        return false;
    for (size_t i = 0; i < number->mapping_count; i++) {
        spur_text_append_quoted(&text, palette, number->mappings[i].label);
        if (!keep(&writer->arena, &text, &labels->texts[i]))
            return false;
    }
    spur_buffer_format(&text, "%s<unknown>%s", palette->unknown, palette->reset);
    return keep(&writer->arena, &text, &labels->unknown);
}

static int compare_flags(const void *a, const void *b, void *context)
{
    const struct spur_mapping *flags = context;
    return strcmp(flags[*(const size_t *)a].label, flags[*(const size_t *)b].label);
}

static bool sort_flags(struct spur_arena *arena, const struct spur_field_class *number,
                       struct spur_labels *labels)
{
    labels->order = SPUR_ARENA_NEW(arena, size_t, number->mapping_count);
    if (!labels->order)
        return false;
    for (size_t i = 0; i < number->mapping_count; i++)
        labels->order[i] = i;
    qsort_r(labels->order, number->mapping_count, sizeof *labels->order, compare_flags,
            (void *)number->mappings);
    return true;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct spur_label_range *a = left, *b = right;
    return (a->low_key > b->low_key) - (a->low_key < b->low_key);
}

static bool sort_ranges(struct spur_arena *arena, const struct spur_field_class *number,
                        struct spur_labels *labels)
{
    size_t count = 0;
    for (size_t i = 0; i < number->mapping_count; i++)
        count += number->mappings[i].values.count;
    struct spur_label_range *ranges = SPUR_ARENA_NEW(arena, struct spur_label_range, count);
    if (!ranges)
        return false;
    uint64_t flip = number->kind == SPUR_FIELD_SIGNED ? UINT64_C(1) << 63 : 0;
    for (size_t i = 0; i < number->mapping_count; i++) {
        const struct spur_range_set *set = &number->mappings[i].values;
        for (size_t k = 0; k < set->count; k++)
            ranges[labels->range_count++] =
                (struct spur_label_range){set->ranges[k].low ^ flip, set->ranges[k].high ^ flip, i};
    }
    qsort(ranges, count, sizeof *ranges, compare_ranges);
    labels->ranges = count ? ranges : NULL;
    for (size_t i = 1; i < count; i++)
        if (ranges[i].low_key <= ranges[i - 1].high_key)
            labels->ranges = NULL;
    return true;
}

const struct spur_labels *spur_script_labels(struct spur_script_writer *writer,
                                             const struct spur_field *field)
{
    const struct spur_field_class *number = field->field_class;
    const uint64_t key[] = {(uintptr_t)number->mappings, number->mapping_count, field->kind};
    struct spur_labels *labels = spur_map_get(&writer->labels, key, sizeof key);
    if (labels)
        return labels;
    labels = SPUR_ARENA_NEW(&writer->arena, struct spur_labels, 1);
    bool made = labels && add_texts(writer, number, labels) &&
                (field->kind == SPUR_KIND_BITS ? sort_flags : sort_ranges)(&writer->arena, number,
                                                                           labels) &&
                spur_map_put(&writer->labels, key, sizeof key, labels);
    return made ? labels : NULL;
}
