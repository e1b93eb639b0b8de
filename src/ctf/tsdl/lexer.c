#include "ctf/tsdl/lexer.h"

#include <string.h>

/* Zero past the end; the text itself has no zero byte. */
static char at(const struct spur_source *source, size_t position)
{
    return position < source->size ? source->text[position] : '\0';
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

/* 36 for anything but a digit or a letter. Not <ctype.h>, which follows the caller's locale. */
static unsigned digit_value(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z' ? (c | 0x20) - 'a' + 10 : 36;
}

static bool is_word_character(char c)
{
    return digit_value(c) < 36 || c == '_';
}

static bool skip_blanks(struct spur_source *source, size_t *position)
{
    for (;;) {
        char c = at(source, *position);
        if (c == ' ' || (c >= '\t' && c <= '\r')) {
            ++*position;
        } else if (c == '/' && at(source, *position + 1) == '/') {
            while (*position < source->size && !is_one_of(at(source, *position), "\r\n"))
                ++*position;
        } else if (c == '/' && at(source, *position + 1) == '*') {
            size_t body = *position + 2;
            const char *end = memmem(source->text + body, source->size - body, "*/", 2);
            if (!end)
                return spur_source_fail(source, *position, "this comment never ends");
            *position = end - source->text + 2;
        } else {
            return true;
        }
    }
}

static bool scan_number(struct spur_source *source, struct spur_token *token)
{
    size_t next = token->position;
    unsigned base = 10;
    if (at(source, next) == '0') {
        char prefix = (char)(at(source, next + 1) | 0x20);
        base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : 8;
        next += base == 8 ? 0 : 2;
    }
    size_t first_digit = next;
    for (unsigned digit; (digit = digit_value(at(source, next))) < base; next++)
        if (__builtin_mul_overflow(token->number, base, &token->number) ||
            __builtin_add_overflow(token->number, digit, &token->number))
            return spur_source_fail(source, token->position, "this number needs more than 64 bits");
    bool has_digits = next > first_digit;
    while (is_one_of(at(source, next), "uUlL"))
        next++;

    bool has_fraction = at(source, next) == '.' && at(source, next + 1) != '.';
    if (!has_digits || has_fraction || is_word_character(at(source, next)))
        return spur_source_fail(source, token->position, "this is not an integer");
    token->kind = SPUR_TOKEN_NUMBER;
    token->length = next - token->position;
    return true;
}

/* A string or a character, which TSDL uses in the same places. */
static bool scan_quoted(struct spur_source *source, struct spur_token *token, size_t opening)
{
    size_t next = opening + 1;
    while (next < source->size && at(source, next) != at(source, opening))
        next += at(source, next) == '\\' ? 2 : 1;
    if (next >= source->size)
        return spur_source_fail(source, token->position, "this string never ends");
    token->kind = SPUR_TOKEN_STRING;
    token->length = next + 1 - token->position;
    return true;
}

static bool scan_token(struct spur_source *source, struct spur_token *token)
{
    size_t start = token->position;
    char c = at(source, start), second = at(source, start + 1);
    token->length = 1;
    if (!c) {
        token->kind = SPUR_TOKEN_END;
        token->length = 0;
    } else if (digit_value(c) < 10) {
        return scan_number(source, token);
    } else if (c == '"' || c == '\'') {
        return scan_quoted(source, token, start);
    } else if (c == 'L' && (second == '"' || second == '\'')) {
        return scan_quoted(source, token, start + 1);
    } else if (is_word_character(c)) {
        token->kind = SPUR_TOKEN_WORD;
        while (is_word_character(at(source, start + token->length)))
            token->length++;
    } else if (c == ':' && second == '=') {
        token->kind = SPUR_TOKEN_TYPE_ASSIGN;
        token->length = 2;
    } else if (c == '.' && second == '.' && at(source, start + 2) == '.') {
        token->kind = SPUR_TOKEN_ELLIPSIS;
        token->length = 3;
    } else if (is_one_of(c, ";={}[]()<>,.:+-*")) {
        token->kind = (unsigned char)c;
    } else if (c > ' ' && c < 0x7f) {
        return spur_source_fail(source, start, "unexpected character '%c'", c);
    } else {
        return spur_source_fail(source, start, "unexpected byte 0x%02X", (unsigned char)c);
    }
    return true;
}

struct spur_token spur_tsdl_scan(struct spur_source *source, size_t position)
{
    struct spur_token token = {.position = position};
    if (!skip_blanks(source, &token.position) || !scan_token(source, &token))
        token.kind = SPUR_TOKEN_BAD;
    return token;
}

/* Up to three digits, for as long as the value fits a byte. */
static char read_digits(const struct spur_source *source, size_t *position, unsigned base)
{
    unsigned value = 0;
    for (int count = 0; count < 3; count++, ++*position) {
        unsigned digit = digit_value(at(source, *position));
        if (digit >= base || value * base + digit > 0xFF)
            break;
        value = value * base + digit;
    }
    return (char)value;
}

/* \uXXXX or \UXXXXXXXX as UTF-8. Returns how many bytes it wrote: 0 if it is not one. */
static size_t read_code_point(const struct spur_source *source, size_t *position, char *out)
{
    size_t digits = at(source, *position) == 'u' ? 4 : 8;
    uint32_t point = 0;
    for (size_t i = 1; i <= digits; i++) {
        unsigned digit = digit_value(at(source, *position + i));
        if (digit >= 16)
            return 0;
        point = point << 4 | digit;
    }
    if (point > 0x10FFFF || (point >= 0xD800 && point <= 0xDFFF))
        return 0;
    *position += digits + 1;

    size_t length = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, point >>= 6)
        out[i] = (char)(0x80 | (point & 0x3F));
    out[0] = (char)(length == 1 ? point : 0xFF00u >> length | point);
    return length;
}

/* `position` is just past the backslash. Returns how many bytes it wrote. */
static size_t read_escape(struct spur_source *source, size_t *position, char *out)
{
    static const char letters[] = "abfnrtv\\'\"?", meanings[] = "\a\b\f\n\r\t\v\\'\"?";
    char c = at(source, *position);
    size_t length = 1;
    if (is_one_of(c, letters)) {
        *out = meanings[strchr(letters, c) - letters];
        ++*position;
    } else if (digit_value(c) < 8) {
        *out = read_digits(source, position, 8);
    } else if ((c == 'x' || c == 'X') && digit_value(at(source, *position + 1)) < 16) {
        ++*position;
        *out = read_digits(source, position, 16);
    } else {
        length = c == 'u' || c == 'U' ? read_code_point(source, position, out) : 0;
    }
    if (length)
        return length;
    spur_source_note(source, *position - 1, "unknown escape sequence; it is kept as written");
    *out = '\\';
    return 1;
}

const char *spur_tsdl_token_text(struct spur_source *source, const struct spur_token *token)
{
    char *text = spur_source_copy(source, source->text + token->position, token->length);
    if (!text || token->kind != SPUR_TOKEN_STRING)
        return text;

    char *out = text;
    size_t next = token->position + (text[0] == 'L' ? 2 : 1);
    while (next < token->position + token->length - 1) {
        char c = source->text[next++];
        if (c == '\\')
            out += read_escape(source, &next, out);
        else if (c != '\r' || at(source, next) != '\n')
            *out++ = c;
    }
    *out = '\0';
    return text;
}
