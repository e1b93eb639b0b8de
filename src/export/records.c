#include "export/records.h"

#include "export/records/forms.h"
#include "filter/pattern.h"

#include <stdlib.h>

static bool is_selected(const struct spur_cursor_options *selection, const char *name)
{
    for (size_t i = 0; i < selection->pattern_count; i++)
        if (spur_pattern_matches(selection->patterns[i], strlen(selection->patterns[i]), name,
                                 strlen(name)))
            return true;
    return !selection->pattern_count;
}

static bool compile_types(struct spur_records *records, enum spur_record_format format,
                          const struct spur_reader *reader,
                          const struct spur_cursor_options *selection)
{
    records->layouts =
        SPUR_ARENA_NEW(&records->shapes.arena, struct spur_record_layout, reader->type_count);
    if (!records->layouts)
        return false;
    for (size_t i = 0; i < reader->type_count; i++) {
        const struct spur_event_type *type = reader->types[i];
        if (is_selected(selection, spur_event_type_name(type)) &&
            !(format == SPUR_RECORDS_CSV ? spur_csv_compile : spur_jsonl_compile)(records, type))
            return false;
    }
    return true;
}

/* What is compiled does not change, so the threads have no state of their own. */
static void *share(void *records)
{
    return records;
}

static void keep(void *records)
{
    (void)records;
}

bool spur_records_create(struct spur_formatter *formatter, enum spur_record_format format,
                         const struct spur_reader *reader,
                         const struct spur_cursor_options *selection, struct spur_error *error)
{
    bool is_csv = format == SPUR_RECORDS_CSV;
    struct spur_records *records = calloc(1, sizeof *records);
    if (!records)
        return spur_error_no_memory(error);
    records->shapes.quoting = is_csv ? SPUR_QUOTING_JSON_IN_CSV : SPUR_QUOTING_JSON;
    *formatter = (struct spur_formatter){.shared = records,
                                         .create = share,
                                         .destroy = keep,
                                         .format = is_csv ? spur_csv_format : spur_jsonl_format};
    if (compile_types(records, format, reader, selection) &&
        (!is_csv || spur_csv_make_header(records)))
        return true;
    spur_records_destroy(formatter);
    return spur_error_no_memory(error);
}

void spur_records_destroy(struct spur_formatter *formatter)
{
    struct spur_records *records = formatter->shared;
    for (int root = 0; root < SPUR_ROOT_COUNT; root++) {
        spur_map_release(&records->columns[root].by_name);
        spur_buffer_release(&records->columns[root].titles);
    }
    spur_map_release(&records->cells_by_root);
    spur_buffer_release(&records->header);
    spur_shapes_release(&records->shapes);
    free(records);
    *formatter = (struct spur_formatter){0};
}

const struct spur_buffer *spur_records_header(const struct spur_formatter *formatter)
{
    return &((const struct spur_records *)formatter->shared)->header;
}
