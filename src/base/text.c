#include "base/text.h"

#include <stdint.h>
#include <string.h>
#include <unistr.h>

bool spur_is_identifier(const char *text)
{
    static const char characters[] =
        "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return *text > '9' && !text[strspn(text, characters)];
}

bool spur_is_utf8(const char *text)
{
    return !u8_check((const uint8_t *)text, strlen(text));
}

void spur_force_utf8(char *text)
{
    const char *end = text + strlen(text);
    while ((text = (char *)u8_check((const uint8_t *)text, end - text)))
        *text = '?';
}
