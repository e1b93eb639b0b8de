/* The pieces that all of the text is made from: colours, quoting and times. */
#pragma once

#include "base/buffer.h"
#include "export/text.h"

/* Escape sequences; all "" without colour. */
struct spur_palette {
    const char *name, *member, *value, *unknown, *event, *time, *reset;
};

const struct spur_palette *spur_palette_of(enum spur_text_color color);

/* Writes a byte as it stands between quotes: at most four bytes. */
char *spur_text_escape(char *out, unsigned char byte);

/* Appends the text in quotes and in the colour of values. */
void spur_text_append_quoted(struct spur_buffer *buffer, const struct spur_palette *palette,
                             const char *text);

#define SPUR_TEXT_SECOND_ROOM 96

/*
 * Writes a time up to and with the point before its nanoseconds, which are those of its absolute
 * value. A time before the origin has its sign only as SPUR_TEXT_TIME_SECONDS.
 */
char *spur_text_second(char *out, int64_t time_ns, enum spur_text_time form, bool in_utc);

static inline uint64_t spur_text_magnitude(int64_t time_ns)
{
    return time_ns < 0 ? -(uint64_t)time_ns : (uint64_t)time_ns;
}
