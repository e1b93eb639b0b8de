/* One table, with a column for each path of member names that any of the event types has. */
#include "export/records/forms.h"
#include "export/records/json_value.h"

#include <stdlib.h>

struct cell {
    size_t column; /* among those of its root */
    const struct spur_shape *shape;
    bool shows_labels;
};

/* Of one root of an event type, by column. */
struct spur_cells {
    const struct cell *items;
    size_t count;
};

struct column {
    size_t index;
    const struct spur_shape *last_root; /* that has a cell in it */
    size_t namesakes;
};

struct gathering {
    struct spur_records *records;
    struct spur_columns *columns;
    const struct spur_shape *root;
    struct spur_buffer path;
    struct cell *cells;
    size_t count, capacity;
};

static void append_text_cell(struct spur_buffer *line, const char *text)
{
    bool is_marked = spur_needs_apostrophe((struct spur_bytes){text, strlen(text)});
    spur_buffer_append_text(line, is_marked ? ",\"'" : ",\"");
    spur_escape_to_buffer(line, text, SPUR_QUOTING_CSV);
    spur_buffer_append_text(line, "\"");
}

static struct column *column_at_path(struct gathering *gathering)
{
    struct spur_columns *columns = gathering->columns;
    const struct spur_buffer *path = &gathering->path;
    if (path->failed)
        return NULL;
    struct column *column = spur_map_get(&columns->by_name, path->bytes, path->size);
    if (column)
        return column;
    column = SPUR_ARENA_NEW(&gathering->records->shapes.arena, struct column, 1);
    if (!column || !spur_map_put(&columns->by_name, path->bytes, path->size, column))
        return NULL;
    column->index = columns->count++;
    append_text_cell(&columns->titles, path->bytes);
    return column;
}

static bool add_cell(struct gathering *gathering, const struct spur_shape *shape, bool shows_labels)
{
    /* A name with a dot in it can spell another field's path. */
    struct column *column = column_at_path(gathering);
    while (column && column->last_root == gathering->root) {
        spur_buffer_format(&gathering->path, "#%zu", ++column->namesakes + 1);
        column = column_at_path(gathering);
    }
    if (!column || !SPUR_ARRAY_RESERVE(gathering->cells, gathering->capacity, gathering->count + 1))
        return false;
    *column = (struct column){column->index, gathering->root};
    gathering->cells[gathering->count++] = (struct cell){column->index, shape, shows_labels};
    return true;
}

static bool gather_cells(struct gathering *gathering, const struct spur_shape *shape)
{
    if (shape->field->kind != SPUR_KIND_STRUCT) {
        if (!add_cell(gathering, shape, false))
            return false;
        spur_buffer_append_text(&gathering->path, ".labels");
        return !shape->labels || add_cell(gathering, shape, true);
    }
    size_t length = gathering->path.size;
    for (size_t i = 0; i < shape->field->shown_count; i++) {
        gathering->path.size = length;
        spur_buffer_format(&gathering->path, ".%s", shape->children[i].field->name);
        if (!gather_cells(gathering, &shape->children[i]))
            return false;
    }
    return true;
}

static int compare_cells(const void *left, const void *right)
{
    const struct cell *a = left, *b = right;
    return (a->column > b->column) - (a->column < b->column);
}

static const struct spur_cells *cells_of(struct spur_records *records, enum spur_root root,
                                         const struct spur_field *field)
{
    const uintptr_t key = (uintptr_t)field;
    struct spur_cells *cells = spur_map_get(&records->cells_by_root, &key, sizeof key);
    if (cells)
        return cells;
    struct spur_arena *arena = &records->shapes.arena;
    struct gathering gathering = {records, &records->columns[root],
                                  spur_shapes_of_root(&records->shapes, field)};
    spur_buffer_append_text(&gathering.path, spur_root_keys[root]);
    cells = SPUR_ARENA_NEW(arena, struct spur_cells, 1);
    if (cells && gathering.root && gather_cells(&gathering, gathering.root)) {
        if (gathering.count)
            qsort(gathering.cells, gathering.count, sizeof *gathering.cells, compare_cells);
        cells->items =
            spur_arena_copy(arena, gathering.cells, gathering.count * sizeof *gathering.cells);
        cells->count = gathering.count;
    }
    spur_buffer_release(&gathering.path);
    free(gathering.cells);
    bool is_kept =
        cells && cells->items && spur_map_put(&records->cells_by_root, &key, sizeof key, cells);
    return is_kept ? cells : NULL;
}

bool spur_csv_compile(struct spur_records *records, const struct spur_event_type *type)
{
    struct spur_record_layout *layout = &records->layouts[type->index];
    for (int root = 0; root < SPUR_ROOT_COUNT; root++) {
        const struct spur_field *field = spur_event_type_root(type, root);
        layout->cells[root] = field ? cells_of(records, root, field) : NULL;
        if (field && !layout->cells[root])
            return false;
    }
    struct spur_buffer text = {0};
    append_text_cell(&text, spur_event_type_name(type));
    append_text_cell(&text, type->trace->name);
    spur_buffer_append_text(&text, ",");
    return spur_shapes_keep(&records->shapes, &text, &layout->heading);
}

bool spur_csv_make_header(struct spur_records *records)
{
    struct spur_buffer *line = &records->header;
    spur_buffer_append_text(line, "\"time_ns\",\"name\",\"trace\",\"stream_id\"");
    for (int root = 0; root < SPUR_ROOT_COUNT; root++) {
        const struct spur_buffer *titles = &records->columns[root].titles;
        spur_buffer_append(line, titles->bytes, titles->size);
        line->failed |= titles->failed;
    }
    spur_buffer_append_text(line, "\n");
    return !line->failed;
}

/* Returns where the next byte goes, with room for a number there. */
SPUR_INLINE char *put_commas(struct spur_output *output, size_t count)
{
    enum {
        BLOCK = 64
    };
    for (;; count -= BLOCK) {
        char *out = memset(spur_output_room(output, 2 * BLOCK + SPUR_DIGITS_ROOM), ',', BLOCK);
        output->next = out + (count < BLOCK ? count : BLOCK);
        if (count <= BLOCK)
            return output->next;
    }
}

static void write_text(struct spur_output *output, struct spur_bytes text, bool opens_cell)
{
    if (opens_cell && spur_needs_apostrophe(text))
        spur_put_byte(output, '\'');
    spur_escape_to_output(output, text, SPUR_QUOTING_CSV);
}

static void write_labels(struct spur_output *output, const struct spur_shape *shape, uint64_t value)
{
    for (size_t first = 0, label; (label = spur_shape_next_label(shape, value, first)) != SIZE_MAX;
         first = label + 1) {
        const char *text = shape->field->field_class->mappings[label].label;
        if (first)
            spur_put_byte(output, '|');
        write_text(output, (struct spur_bytes){text, strlen(text)}, !first);
    }
}

static void write_quoted(struct spur_output *output, const struct spur_shape *shape, uint64_t bits)
{
    const struct spur_field *field = shape->field;
    spur_put_byte(output, '"');
    if (shape->labels) {
        write_labels(output, shape, bits);
    } else if (field->kind == SPUR_KIND_STRING) {
        write_text(output, spur_field_bytes(field, bits), true);
    } else if (field->kind == SPUR_KIND_BLOB) {
        spur_write_hex(output, spur_field_bytes(field, bits));
    } else if (field->kind == SPUR_KIND_FLOAT) {
        const char *name = spur_name_of_non_finite(spur_double_of(bits));
        write_text(output, (struct spur_bytes){name, strlen(name)}, true);
    } else {
        spur_json_write_value(output, SPUR_QUOTING_JSON_IN_CSV, shape, bits);
    }
    spur_put_byte(output, '"');
}

SPUR_INLINE void write_cell(struct spur_output *output, char *out, const struct cell *cell,
                            const struct spur_event *event)
{
    const struct spur_shape *shape = cell->shape;
    uint64_t bits = spur_field_read(shape->field, spur_event_frame(event, shape->field));
    if (shape->field->kind >= SPUR_KIND_OPTIONAL && !spur_shape_follow_choices(&shape, &bits))
        return;
    char *end = cell->shows_labels ? NULL : spur_write_number(out, shape->field->kind, bits);
    if (end)
        output->next = end;
    else
        write_quoted(output, shape, bits);
}

static void write_row(const struct spur_records *records, const struct spur_event *event,
                      struct spur_output *output)
{
    const struct spur_record_layout *layout = &records->layouts[event->type->index];
    if (spur_event_has_time(event))
        output->next =
            spur_digits_signed(spur_output_room(output, 2 * SPUR_DIGITS_ROOM), event->time_ns);
    output->next =
        spur_digits_unsigned(spur_put_snippet(output, layout->heading), event->packet->stream->id);

    /* Each column begins with its comma. */
    size_t begun = 0, before_root = 0;
    for (int root = 0; root < SPUR_ROOT_COUNT; root++) {
        const struct spur_cells *cells = layout->cells[root];
        for (size_t i = 0; cells && i < cells->count; i++) {
            size_t through = before_root + cells->items[i].column + 1;
            write_cell(output, put_commas(output, through - begun), &cells->items[i], event);
            begun = through;
        }
        before_root += records->columns[root].count;
    }
    *put_commas(output, before_root - begun) = '\n';
    output->next++;
}

bool spur_csv_format(void *state, const struct spur_batch *batch, size_t first, size_t end,
                     struct spur_output *output)
{
    for (size_t i = first; i < end; i++)
        write_row(state, batch->events[i], output);
    return true;
}
