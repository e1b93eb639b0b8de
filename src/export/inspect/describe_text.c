/* The description of traces, for people. */
#include "export/inspect/describe.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#define NS_PER_SECOND 1000000000

static json_object *get(json_object *object, const char *key)
{
    return json_object_object_get(object, key);
}

static const char *text_of(json_object *object, const char *key)
{
    return json_object_get_string(get(object, key));
}

static uint64_t count_of(json_object *object, const char *key)
{
    return json_object_get_uint64(get(object, key));
}

/* What a trace says must not break the layout or drive the terminal. */
static void print_text(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    for (; *text; text++)
        putc_unlocked((unsigned char)*text < ' ' || *text == 0x7f ? '?' : *text, out);
    fputs(after, out);
}

static void print_moment(FILE *out, const char *title, int64_t ns)
{
    int64_t fraction = (ns % NS_PER_SECOND + NS_PER_SECOND) % NS_PER_SECOND;
    time_t seconds = ns / NS_PER_SECOND - (ns % NS_PER_SECOND < 0);
    struct tm local = {0};
    char day_and_time[64] = "", zone[16] = "";
    if (localtime_r(&seconds, &local)) {
        strftime(day_and_time, sizeof day_and_time, "%F %T", &local);
        strftime(zone, sizeof zone, "%z", &local);
    }
    fprintf(out, "  %-10s%s.%09" PRId64 " %s\n", title, day_and_time, fraction, zone);
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void print_totals(FILE *out, json_object *json)
{
    if (get(json, "begin_ns")) {
        int64_t begin = json_object_get_int64(get(json, "begin_ns"));
        int64_t end = json_object_get_int64(get(json, "end_ns"));
        uint64_t duration = (uint64_t)end - (uint64_t)begin;
        print_moment(out, "Begin", begin);
        print_moment(out, "End", end);
        fprintf(out, "  Duration  %" PRIu64 ".%09" PRIu64 " s\n", duration / NS_PER_SECOND,
                duration % NS_PER_SECOND);
    }
    uint64_t bytes = count_of(json, "bytes"), packets = count_of(json, "packets");
    fprintf(out, "  Size      %" PRIu64 " byte%s in %" PRIu64 " packet%s\n", bytes, plural(bytes),
            packets, plural(packets));
    uint64_t events = count_of(json, "discarded_events"), lost = count_of(json, "lost_packets");
    fprintf(out, "  Lost      %" PRIu64 " event%s, %" PRIu64 " packet%s\n", events, plural(events),
            lost, plural(lost));
}

static void print_environment(FILE *out, json_object *environment)
{
    if (json_object_object_length(environment))
        fputs("\n  Environment\n", out);
    for (struct lh_entry *entry = json_object_get_object(environment)->head; entry;
         entry = entry->next) {
        print_text(out, "    ", lh_entry_k(entry), " = ");
        print_text(out, "", json_object_get_string(lh_entry_v(entry)), "\n");
    }
}

static void print_streams(FILE *out, json_object *streams, const char *folder)
{
    if (json_object_array_length(streams))
        fputs("\n  Streams\n"
              "    class     id  packets        bytes  lost events  lost packets  index  file\n",
              out);
    for (size_t i = 0; i < json_object_array_length(streams); i++) {
        json_object *stream = json_object_array_get_idx(streams, i);
        fprintf(out,
                "    %5" PRIu64 " %6" PRIu64 " %8" PRIu64 " %12" PRIu64 " %12" PRIu64 " %13" PRIu64
                "  %-5s",
                count_of(stream, "class_id"), count_of(stream, "id"), count_of(stream, "packets"),
                count_of(stream, "bytes"), count_of(stream, "discarded_events"),
                count_of(stream, "lost_packets"),
                json_object_get_boolean(get(stream, "indexed")) ? "yes" : "no");
        const char *path = text_of(stream, "path");
        size_t length = strlen(folder);
        bool is_in_folder = strncmp(path, folder, length) == 0 && path[length] == '/';
        print_text(out, "  ", is_in_folder ? path + length + 1 : path, "\n");
    }
}

/* Prints nothing, not even what goes around them, when there are no fields. */
static void print_fields(FILE *out, const char *before, json_object *fields, const char *after)
{
    if (!json_object_object_length(fields))
        return;
    const char *separator = "{ ";
    fputs(before, out);
    for (struct lh_entry *entry = json_object_get_object(fields)->head; entry;
         entry = entry->next) {
        print_text(out, separator, lh_entry_k(entry), ": ");
        print_text(out, "", json_object_get_string(lh_entry_v(entry)), "");
        separator = ", ";
    }
    fprintf(out, " }%s", after);
}

static void print_stream_class(FILE *out, json_object *class)
{
    fprintf(out, "\n  Stream class %" PRIu64 "\n", count_of(class, "id"));
    json_object *clock = get(class, "clock"), *events = get(class, "event_classes");
    if (clock) {
        const char *origin = text_of(clock, "origin");
        print_text(out, "    Clock           ", text_of(clock, "name"), "");
        fprintf(out, ", %" PRIu64 " Hz", count_of(clock, "frequency"));
        print_text(out, ", origin ", origin ? origin : "unknown", "\n");
    }
    print_fields(out, "    Packet context  ", get(class, "packet_context"), "\n");
    print_fields(out, "    Common context  ", get(class, "common_context"), "\n");
    for (size_t i = 0; i < json_object_array_length(events); i++) {
        json_object *event = json_object_array_get_idx(events, i);
        fprintf(out, "    Event %-9" PRIu64, count_of(event, "id"));
        print_text(out, " ", text_of(event, "name"), "");
        if (get(event, "log_level"))
            print_text(out, " (", text_of(event, "log_level"), ")");
        print_fields(out, " context ", get(event, "specific_context"), "");
        print_fields(out, " ", get(event, "payload"), "");
        fputs("\n", out);
    }
}

static void print_trace(FILE *out, json_object *trace)
{
    print_text(out, "Trace ", text_of(trace, "path"), "\n");
    if (*text_of(trace, "name"))
        print_text(out, "  Name      ", text_of(trace, "name"), "\n");
    print_text(out, "  Format    ", text_of(trace, "format"), "\n");
    if (get(trace, "uid"))
        print_text(out, "  UID       ", text_of(trace, "uid"), "\n");
    print_totals(out, trace);
    uint64_t full_buffers = count_of(trace, "full_buffers");
    if (full_buffers)
        fprintf(out, "            and perhaps more: a buffer was full %" PRIu64 " time%s\n",
                full_buffers, plural(full_buffers));
    print_environment(out, get(trace, "environment"));
    print_streams(out, get(trace, "streams"), text_of(trace, "path"));
    json_object *classes = get(trace, "stream_classes");
    for (size_t i = 0; i < json_object_array_length(classes); i++)
        print_stream_class(out, json_object_array_get_idx(classes, i));
}

void spur_description_print(FILE *out, json_object *description)
{
    json_object *traces = get(description, "traces");
    size_t count = json_object_array_length(traces);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? "\n" : "", out);
        print_trace(out, json_object_array_get_idx(traces, i));
    }
    if (count > 1) {
        fprintf(out, "\nAll %zu traces\n", count);
        print_totals(out, description);
    }
}
