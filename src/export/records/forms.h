/* What the two forms of records, JSON lines and CSV, compile for each event type. */
#pragma once

#include "export/records/shape.h"

#define SPUR_ROOT_COUNT (SPUR_ROOT_PAYLOAD + 1)

/* "packet_context" to "payload". */
extern const char *const spur_root_keys[SPUR_ROOT_COUNT];

struct spur_record_layout {
    struct spur_snippet heading;                     /* from after the time up to the stream's id */
    const struct spur_shape *roots[SPUR_ROOT_COUNT]; /* JSON lines; NULL where there is none */
    const struct spur_cells *cells[SPUR_ROOT_COUNT]; /* CSV; likewise */
};

/* The CSV columns of one root, which event types share by name. */
struct spur_columns {
    struct spur_map by_name;
    struct spur_buffer titles; /* each after a comma */
    size_t count;
};

struct spur_records {
    struct spur_shapes shapes;
    struct spur_record_layout *layouts; /* by type index */
    struct spur_columns columns[SPUR_ROOT_COUNT];
    struct spur_map cells_by_root;
    struct spur_buffer header;
};

/* These return false when out of memory. */
bool spur_jsonl_compile(struct spur_records *records, const struct spur_event_type *type);
bool spur_csv_compile(struct spur_records *records, const struct spur_event_type *type);
bool spur_csv_make_header(struct spur_records *records); /* once all types are compiled */

/* The `format` functions of a spur_formatter whose state is the records. */
bool spur_jsonl_format(void *state, const struct spur_batch *batch, size_t first, size_t end,
                       struct spur_output *output);
bool spur_csv_format(void *state, const struct spur_batch *batch, size_t first, size_t end,
                     struct spur_output *output);
