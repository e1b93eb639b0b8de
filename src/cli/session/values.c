#include "cli/session/values.h"

#include "base/buffer.h"
#include "model/trace_class.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct unit {
    const char *name;
    uint64_t factor;
};

bool spur_count_from_text(const char *text, uint64_t *count)
{
    char *end;
    errno = 0;
    *count = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno;
}

/* Zero often means "none", so a small amount must not be rounded to it. */
static bool parse_amount(const char *text, const struct unit *units, uint64_t *amount)
{
    char *end;
    long double number = strtold(text, &end);
    if (end == text)
        return false;
    end += strspn(end, " ");
    while (units->name && strcasecmp(end, units->name) != 0)
        units++;
    number *= units->factor;
    if (!units->name || !(number == 0 || (number >= 0.5L && number < 0x1p63L)))
        return false;
    *amount = (uint64_t)(number + 0.5L);
    return true;
}

bool spur_size_from_text(const char *text, uint64_t *bytes)
{
    enum {
        K = 1 << 10,
        M = 1 << 20,
        G = 1 << 30,
    };
    static const struct unit units[] = {
        {"", 1},   {"B", 1},   {"K", K}, {"Ki", K}, {"KB", K}, {"KiB", K}, {"M", M}, {"Mi", M},
        {"MB", M}, {"MiB", M}, {"G", G}, {"Gi", G}, {"GB", G}, {"GiB", G}, {0},
    };
    return parse_amount(text, units, bytes);
}

bool spur_duration_from_text(const char *text, uint64_t *microseconds)
{
    static const struct unit units[] = {
        {"", 1}, {"us", 1}, {"ms", 1000}, {"s", 1000000}, {"m", 60000000}, {"h", 3600000000}, {0},
    };
    return parse_amount(text, units, microseconds);
}

bool spur_level_from_text(const char *text, uint64_t *level)
{
    static const char *const prefixes[] = {"LTTNG_UST_TRACEPOINT_LOGLEVEL_", "TRACE_"};
    if (spur_count_from_text(text, level))
        return *level < SPUR_LOG_LEVEL_COUNT;
    for (size_t i = 0; i < SPUR_COUNT_OF(prefixes); i++)
        if (strncasecmp(text, prefixes[i], strlen(prefixes[i])) == 0)
            text += strlen(prefixes[i]);
    for (*level = 0; *level < SPUR_LOG_LEVEL_COUNT; ++*level) {
        const char *name = spur_log_level_names[*level], *underscore = strchr(name, '_');
        /* LTTng also takes DEBUG_UNIT as UNIT, and so on. */
        if (strcasecmp(text, name) == 0 || (underscore && strcasecmp(text, underscore + 1) == 0) ||
            strcasecmp(text, spur_log_level_ctf2_names[*level]) == 0)
            return true;
    }
    return false;
}

int spur_place_of_word(const char *word, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (strcasecmp(word, words[i]) == 0)
            return i;
    return -1;
}
