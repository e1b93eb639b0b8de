#include "export/records/escape.h"

#include <unistr.h>

enum {
    PIECE_BYTES = 1024,
    /* A control character takes six bytes, and the last sequence or word may pass the piece's end.
     */
    PIECE_ROOM = 6 * PIECE_BYTES + 16,
};

static char *escape_ascii(char *out, char c, enum spur_quoting quoting)
{
    if (quoting >= SPUR_QUOTING_JSON && c < ' ') {
        const char *letter = c == '\n' ? "\\n" : c == '\t' ? "\\t" : c == '\r' ? "\\r" : NULL;
        const char code[] = {
            '\\', 'u', '0', '0', (char)('0' + (c >> 4)), "0123456789abcdef"[c & 15]};
        return letter ? mempcpy(out, letter, 2) : mempcpy(out, code, sizeof code);
    }
    if (quoting >= SPUR_QUOTING_JSON && (c == '"' || c == '\\'))
        *out++ = '\\';
    if (c == '"' && (quoting == SPUR_QUOTING_CSV || quoting == SPUR_QUOTING_JSON_IN_CSV))
        *out++ = '"';
    *out = c;
    return out + 1;
}

SPUR_INLINE bool is_plain(uint8_t c)
{
    return c >= ' ' && c < 0x80 && c != '"' && c != '\\';
}

SPUR_INLINE bool are_plain(uint64_t word)
{
    const uint64_t ones = UINT64_MAX / 255;
    /* For ASCII, a subtraction sets a top bit only if some byte is below what is taken away. */
    uint64_t flags =
        word | (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
    return !(flags & ones << 7);
}

/* Takes about PIECE_BYTES off the front of the text, and returns the end of what it wrote. */
static char *escape_piece(char *out, struct spur_bytes *text, enum spur_quoting quoting)
{
    const char *next = text->data, *end = next + text->size;
    const char *stop = text->size < PIECE_BYTES ? end : next + PIECE_BYTES;
    while (next < stop) {
        if (end - next >= 8 && are_plain(spur_load_word(next))) {
            out = mempcpy(out, next, 8);
            next += 8;
        } else if (SPUR_LIKELY(is_plain(*next))) {
            *out++ = *next++;
        } else if (!(*next & 0x80)) {
            out = escape_ascii(out, *next++, quoting);
        } else {
            int length = u8_mblen((const uint8_t *)next, end - next);
            out = length > 0 ? mempcpy(out, next, length) : mempcpy(out, "\xEF\xBF\xBD", 3);
            next += length > 0 ? length : 1;
        }
    }
    *text = (struct spur_bytes){next, end - next};
    return out;
}

void spur_escape_to_output(struct spur_output *output, struct spur_bytes text,
                           enum spur_quoting quoting)
{
    while (text.size)
        output->next = escape_piece(spur_output_room(output, PIECE_ROOM), &text, quoting);
}

void spur_escape_to_buffer(struct spur_buffer *buffer, const char *text, enum spur_quoting quoting)
{
    struct spur_bytes rest = {text, strlen(text)};
    char piece[PIECE_ROOM];
    do
        spur_buffer_append(buffer, piece, escape_piece(piece, &rest, quoting) - piece);
    while (rest.size);
}

bool spur_needs_apostrophe(struct spur_bytes text)
{
    /* Spreadsheets skip leading blanks, and some also run the full-width forms of the signs. */
    static const char *const signs[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    if (!text.size || (text.data[0] >= 'A' && text.data[0] <= 'z'))
        return false;
    if (text.data[0] == '\'' || text.data[0] == '\t' || text.data[0] == '\r')
        return true;
    size_t at = 0;
    while (at < text.size && (uint8_t)text.data[at] <= ' ')
        at++;
    for (size_t i = 0; i < SPUR_COUNT_OF(signs); i++)
        if (text.size - at >= strlen(signs[i]) &&
            memcmp(text.data + at, signs[i], strlen(signs[i])) == 0)
            return true;
    return false;
}
