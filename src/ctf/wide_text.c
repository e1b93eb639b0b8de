#include "ctf/wide_text.h"

#include "base/buffer.h"

#include <string.h>

static const char *const names[] = {"UTF-8", "UTF-16BE", "UTF-16LE", "UTF-32BE", "UTF-32LE"};
static const char replacement[3] = {'\xEF', '\xBF', '\xBD'};

size_t spur_wide_text_unit(enum spur_encoding encoding)
{
    return encoding <= SPUR_ENCODING_UTF16LE ? 2 : 4;
}

size_t spur_wide_text_size(enum spur_encoding encoding, const char *text, size_t size)
{
    size_t unit = spur_wide_text_unit(encoding);
    for (size_t at = 0; at + unit <= size; at += unit)
        if (!(text[at] | text[at + 1] | text[at + unit - 2] | text[at + unit - 1]))
            return at;
    return size;
}

size_t spur_wide_text_bound(size_t size)
{
    return (size + 1) / 2 * sizeof replacement;
}

size_t spur_wide_text_convert(struct spur_wide_text *converter, enum spur_encoding encoding,
                              const char *text, size_t size, char *out)
{
    if (!converter->from[encoding]) {
        iconv_t opened = iconv_open("UTF-8", names[encoding]);
        if (opened == (iconv_t)-1)
            return SIZE_MAX;
        converter->from[encoding] = opened;
    }
    char *in = (char *)text, *next = out;
    size_t room = spur_wide_text_bound(size), unit = spur_wide_text_unit(encoding);
    while (size && iconv(converter->from[encoding], &in, &size, &next, &room) == (size_t)-1) {
        size_t skipped = unit < size ? unit : size;
        memcpy(next, replacement, sizeof replacement);
        next += sizeof replacement;
        room -= sizeof replacement;
        in += skipped;
        size -= skipped;
    }
    return next - out;
}

void spur_wide_text_release(struct spur_wide_text *converter)
{
    for (size_t i = 0; i < SPUR_COUNT_OF(converter->from); i++)
        if (converter->from[i])
            iconv_close(converter->from[i]);
    *converter = (struct spur_wide_text){0};
}
