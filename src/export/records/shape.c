#include "export/records/shape.h"

void spur_shapes_release(struct spur_shapes *shapes)
{
    spur_map_release(&shapes->by_root);
    spur_map_release(&shapes->labels_by_mappings);
    spur_arena_release(&shapes->arena);
}

bool spur_shapes_keep(struct spur_shapes *shapes, struct spur_buffer *text,
                      struct spur_snippet *snippet)
{
    char *bytes =
        text->failed ? NULL : spur_arena_alloc(&shapes->arena, text->size + SPUR_SNIPPET_SLACK, 1);
    if (bytes && text->size)
        memcpy(bytes, text->bytes, text->size);
    *snippet = (struct spur_snippet){bytes, text->size};
    spur_buffer_release(text);
    return bytes != NULL;
}

static const struct spur_shape_labels *labels_of(struct spur_shapes *shapes,
                                                 const struct spur_field_class *class)
{
    const uintptr_t key = (uintptr_t) class->mappings;
    struct spur_shape_labels *labels = spur_map_get(&shapes->labels_by_mappings, &key, sizeof key);
    if (labels)
        return labels;
    labels = SPUR_ARENA_NEW(&shapes->arena, struct spur_shape_labels, 1);
    if (!labels)
        return NULL;
    labels->texts = SPUR_ARENA_NEW(&shapes->arena, struct spur_snippet, class->mapping_count);
    if (!labels->texts || (class->kind != SPUR_FIELD_BIT_MAP &&
                           !spur_label_index_build(&labels->index, &shapes->arena, class)))
        return NULL;
    for (size_t i = 0; i < class->mapping_count; i++) {
        struct spur_buffer text = {0};
        spur_escape_to_buffer(&text, class->mappings[i].label, shapes->quoting);
        if (!spur_shapes_keep(shapes, &text, &labels->texts[i]))
            return NULL;
    }
    return spur_map_put(&shapes->labels_by_mappings, &key, sizeof key, labels) ? labels : NULL;
}

static bool compile_key(struct spur_shapes *shapes, struct spur_shape *member, bool is_first)
{
    const char *quote = shapes->quoting == SPUR_QUOTING_JSON ? "\"" : "\"\"";
    struct spur_buffer text = {0};
    spur_buffer_append_text(&text, is_first ? "{" : ",");
    spur_buffer_append_text(&text, quote);
    spur_escape_to_buffer(&text, member->field->name, shapes->quoting);
    spur_buffer_append_text(&text, quote);
    spur_buffer_append_text(&text, ":");
    return spur_shapes_keep(shapes, &text, &member->key);
}

static bool compile(struct spur_shapes *shapes, struct spur_shape *shape,
                    const struct spur_field *field)
{
    shape->field = field;
    if (field->field_class->mapping_count) {
        shape->labels = labels_of(shapes, field->field_class);
        return shape->labels != NULL;
    }
    shape->children = SPUR_ARENA_NEW(&shapes->arena, struct spur_shape, field->shown_count);
    if (!shape->children)
        return false;
    for (size_t i = 0; i < field->shown_count; i++)
        if (!compile(shapes, &shape->children[i], &field->children[i]) ||
            (field->kind == SPUR_KIND_STRUCT && !compile_key(shapes, &shape->children[i], i == 0)))
            return false;
    return true;
}

const struct spur_shape *spur_shapes_of_root(struct spur_shapes *shapes,
                                             const struct spur_field *root)
{
    const uintptr_t key = (uintptr_t)root;
    struct spur_shape *shape = spur_map_get(&shapes->by_root, &key, sizeof key);
    if (shape)
        return shape;
    shape = SPUR_ARENA_NEW(&shapes->arena, struct spur_shape, 1);
    bool is_done = shape && compile(shapes, shape, root) &&
                   spur_map_put(&shapes->by_root, &key, sizeof key, shape);
    return is_done ? shape : NULL;
}

size_t spur_shape_next_label(const struct spur_shape *shape, uint64_t value, size_t first)
{
    if (shape->labels->index.spans)
        return first ? SIZE_MAX : spur_label_index_find(&shape->labels->index, value);
    for (size_t i = first; i < shape->field->field_class->mapping_count; i++)
        if (spur_field_label_applies(shape->field, i, value))
            return i;
    return SIZE_MAX;
}
