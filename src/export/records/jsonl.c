/* One JSON object a line. */
#include "export/records/forms.h"
#include "export/records/json_value.h"

const char *const spur_root_keys[SPUR_ROOT_COUNT] = {"packet_context", "common_context",
                                                     "specific_context", "payload"};

#define SNIPPET(text)                                                           \
    {                                                                           \
        (const char[sizeof(text) + SPUR_SNIPPET_SLACK]){text}, sizeof(text) - 1 \
    }

static const struct spur_snippet opening = SNIPPET("{\"time_ns\":");
static const struct spur_snippet root_openings[SPUR_ROOT_COUNT] = {
    SNIPPET(",\"packet_context\":"),
    SNIPPET(",\"common_context\":"),
    SNIPPET(",\"specific_context\":"),
    SNIPPET(",\"payload\":"),
};

bool spur_jsonl_compile(struct spur_records *records, const struct spur_event_type *type)
{
    struct spur_record_layout *layout = &records->layouts[type->index];
    for (int root = 0; root < SPUR_ROOT_COUNT; root++) {
        const struct spur_field *field = spur_event_type_root(type, root);
        layout->roots[root] = field ? spur_shapes_of_root(&records->shapes, field) : NULL;
        if (field && !layout->roots[root])
            return false;
    }
    struct spur_buffer text = {0};
    spur_buffer_append_text(&text, ",\"name\":\"");
    spur_escape_to_buffer(&text, spur_event_type_name(type), SPUR_QUOTING_JSON);
    spur_buffer_append_text(&text, "\",\"trace\":\"");
    spur_escape_to_buffer(&text, type->trace->name, SPUR_QUOTING_JSON);
    spur_buffer_append_text(&text, "\",\"stream_id\":");
    return spur_shapes_keep(&records->shapes, &text, &layout->heading);
}

static void write_line(const struct spur_record_layout *layout, const struct spur_event *event,
                       struct spur_output *output)
{
    char *out = spur_put_snippet(output, opening);
    output->next =
        spur_event_has_time(event) ? spur_digits_signed(out, event->time_ns) : stpcpy(out, "null");
    output->next =
        spur_digits_unsigned(spur_put_snippet(output, layout->heading), event->packet->stream->id);
    for (int root = 0; root < SPUR_ROOT_COUNT; root++) {
        const struct spur_shape *shape = layout->roots[root];
        if (!shape)
            continue;
        spur_put_snippet(output, root_openings[root]);
        spur_json_write_value(output, SPUR_QUOTING_JSON, shape,
                              spur_field_read(shape->field, spur_event_frame(event, shape->field)));
    }
    output->next = mempcpy(spur_output_room(output, 2), "}\n", 2);
}

bool spur_jsonl_format(void *state, const struct spur_batch *batch, size_t first, size_t end,
                       struct spur_output *output)
{
    const struct spur_records *records = state;
    for (size_t i = first; i < end; i++)
        write_line(&records->layouts[batch->events[i]->type->index], batch->events[i], output);
    return true;
}
