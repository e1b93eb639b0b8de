#include "export/text/style.h"

#include "base/digits.h"
#include "read/reader.h"

#include <inttypes.h>
#include <time.h>

#define BOLD "\033[1m"
#define RESET SPUR_TEXT_RESET
#define CYAN "\033[36m"
#define YELLOW "\033[33m"

const struct spur_palette *spur_palette_of(enum spur_text_color color)
{
    static const struct spur_palette palettes[] = {
        [SPUR_TEXT_COLOR_NONE] = {"", "", "", "", "", "", ""},
        [SPUR_TEXT_COLOR_BOLD] = {BOLD, CYAN, BOLD, BOLD BOLD "\033[31m", BOLD BOLD "\033[35m",
                                  BOLD BOLD YELLOW, RESET},
        [SPUR_TEXT_COLOR_BRIGHT] = {BOLD, CYAN, BOLD, BOLD "\033[91m", BOLD "\033[95m",
                                    BOLD "\033[93m", RESET},
    };
    return &palettes[color];
}

char *spur_text_escape(char *out, unsigned char byte)
{
    bool is_control = byte < ' ' || byte == 0x7f;
    if (is_control || byte == '\\' || byte == '"' || byte == '\'' || byte == '?')
        *out++ = '\\';
    if (!is_control) {
        *out++ = (char)byte;
    } else if (byte >= '\a' && byte <= '\r') {
        *out++ = "abtnvfr"[byte - '\a'];
    } else if (byte == '\033') {
        *out++ = 'e';
    } else {
        *out++ = 'x';
        *out++ = (char)('0' + (byte >> 4));
        *out++ = "0123456789abcdef"[byte & 15];
    }
    return out;
}

void spur_text_append_quoted(struct spur_buffer *buffer, const struct spur_palette *palette,
                             const char *text)
{
    spur_buffer_append_text(buffer, palette->value);
    spur_buffer_append_text(buffer, "\"");
    for (char escaped[4]; *text; text++)
        spur_buffer_append(buffer, escaped, spur_text_escape(escaped, *text) - escaped);
    spur_buffer_append_text(buffer, "\"");
    spur_buffer_append_text(buffer, palette->reset);
}

char *spur_text_second(char *out, int64_t time_ns, enum spur_text_time form, bool in_utc)
{
    time_t second = (time_t)(spur_text_magnitude(time_ns) / 1000000000);
    struct tm parts;
    if (form != SPUR_TEXT_TIME_SECONDS && (in_utc ? gmtime_r : localtime_r)(&second, &parts))
        return out + (form == SPUR_TEXT_TIME_DATE
                          ? strftime(out, SPUR_TEXT_SECOND_ROOM, "%Y-%m-%d %H:%M:%S.", &parts)
                          : strftime(out, SPUR_TEXT_SECOND_ROOM, "%H:%M:%S.", &parts));
    *out = '-';
    out = spur_digits_unsigned(out + (time_ns < 0), (uint64_t)second);
    *out = '.';
    return out + 1;
}

static void append_time(struct spur_buffer *line, const struct spur_text_options *options,
                        int64_t time_ns)
{
    enum spur_text_time form = time_ns < 0 ? SPUR_TEXT_TIME_SECONDS : options->time;
    time_ns = (int64_t)((uint64_t)time_ns - (uint64_t)options->zero_ns);
    char text[SPUR_TEXT_SECOND_ROOM + SPUR_DIGITS_ROOM];
    char *end = spur_digits_nine(spur_text_second(text, time_ns, form, options->in_utc),
                                 (uint32_t)(spur_text_magnitude(time_ns) % 1000000000));
    spur_buffer_format(line, "[%.*s]", (int)(end - text), text);
}

static void append_what_and_when(struct spur_buffer *line, const struct spur_text_options *options,
                                 const struct spur_report *report)
{
    const char *thing = report->kind == SPUR_REPORT_LOST_EVENTS ? "event" : "packet";
    if (report->count)
        spur_buffer_format(line, "discarded %" PRIu64 " %s%s ", report->count, thing,
                           report->count == 1 ? "" : "s");
    else
        spur_buffer_format(line, "may have discarded %ss ", thing);
    if (!report->has_range) {
        spur_buffer_append_text(line, "(unknown time range)");
        return;
    }
    spur_buffer_append_text(line, "between ");
    append_time(line, options, report->range.begin_ns);
    spur_buffer_append_text(line, " and ");
    append_time(line, options, report->range.end_ns);
}

char *spur_text_describe_loss(const struct spur_text_options *options,
                              const struct spur_report *report)
{
    const struct spur_stream *stream = report->stream;
    const struct spur_trace *trace = stream->trace;
    struct spur_buffer line = {0};
    spur_buffer_append_text(&line, options->color ? YELLOW BOLD "WARNING" RESET YELLOW : "WARNING");
    spur_buffer_append_text(&line, ": Tracer ");
    append_what_and_when(&line, options, report);
    spur_buffer_format(&line,
                       " in trace \"%s\" (%s%s) within stream \"%s\" (stream class ID: %" PRIu64
                       ", stream ID: %" PRIu64 ").%s",
                       trace->name, trace->uid ? "UID: " : "no UID", trace->uid ? trace->uid : "",
                       stream->path, spur_stream_class_id(stream), stream->id,
                       options->color ? RESET : "");
    if (line.failed)
        spur_buffer_release(&line);
    return line.bytes;
}
