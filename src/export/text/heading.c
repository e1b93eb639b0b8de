/* The start of a line. Its odd separators are babeltrace2's. */
#include "export/text/script.h"

#include <inttypes.h>
#include <stdio.h>

struct heading {
    struct spur_buffer *text;
    const struct spur_text_options *options;
    bool has_names;
    bool follows_pair; /* the time was shown as `name = value` */
    bool has_origin;
};

void spur_script_title(struct spur_buffer *text, const struct spur_text_options *options,
                       const char *name)
{
    const struct spur_palette *palette = spur_palette_of(options->color);
    spur_buffer_format(text, "%s%s%s = ", palette->name, name, palette->reset);
}

static void start_item(const struct heading *heading, const char *name)
{
    spur_buffer_append_text(heading->text, heading->follows_pair ? ", " : "");
    if (heading->has_names)
        spur_script_title(heading->text, heading->options, name);
}

static void add_origin(struct heading *heading, enum spur_text_field field, const char *name,
                       const char *value)
{
    if (!(heading->options->fields & field) || !value)
        return;
    start_item(heading, name);
    spur_buffer_format(heading->text, "%s%s", !heading->has_names && heading->has_origin ? ":" : "",
                       value);
    heading->has_origin = true;
}

static void add_origins(struct heading *heading, const struct spur_event_type *type)
{
    const struct spur_trace *trace = type->trace;
    add_origin(heading, SPUR_TEXT_FIELD_HOSTNAME, "trace:hostname",
               spur_trace_environment_text(trace, "hostname"));
    add_origin(heading, SPUR_TEXT_FIELD_DOMAIN, "trace:domain",
               spur_trace_environment_text(trace, "domain"));
    add_origin(heading, SPUR_TEXT_FIELD_PROCNAME, "trace:procname",
               spur_trace_environment_text(trace, "procname"));
    char text[64];
    int64_t vpid;
    if (spur_trace_environment_number(trace, "vpid", &vpid)) {
        snprintf(text, sizeof text, "(%" PRId64 ")", vpid);
        add_origin(heading, SPUR_TEXT_FIELD_VPID, "trace:vpid", text);
    }
    int level = type->event_class->log_level;
    if (level != SPUR_LOG_LEVEL_NONE) {
        snprintf(text, sizeof text, "TRACE_%s (%d)", spur_log_level_names[level], level);
        add_origin(heading, SPUR_TEXT_FIELD_LOG_LEVEL, "loglevel", text);
    }
    add_origin(heading, SPUR_TEXT_FIELD_EMF, "model.emf.uri", type->event_class->emf_uri);
}

void spur_script_heading(struct spur_buffer *text, const struct spur_text_options *options,
                         const struct spur_event_type *type)
{
    bool has_names = options->names & SPUR_TEXT_NAME_HEADER;
    bool has_time = type->stream_plan->stream_class->clock;
    struct heading heading = {text, options, has_names, has_names && has_time};
    if (has_time && !has_names && !options->hides_delta)
        spur_buffer_append_text(text, ") ");
    if (options->fields & SPUR_TEXT_FIELD_TRACE) {
        start_item(&heading, "trace");
        spur_buffer_format(text, "%s%s", type->trace->name, has_names ? ", " : "");
    }
    add_origins(&heading, type);
    spur_buffer_append_text(text, heading.has_origin && !has_names ? " " : "");

    const struct spur_palette *palette = spur_palette_of(options->color);
    const char *name = type->event_class->identity.name;
    start_item(&heading, "name");
    spur_buffer_format(text, "%s%s%s%s", name ? palette->event : palette->unknown,
                       name ? name : "<unknown>", palette->reset, has_names ? ", " : ": ");
}
