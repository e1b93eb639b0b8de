#include "cli/convert_amounts.h"

#include <ctype.h>
#include <string.h>

struct unit {
    const char *spellings; /* each between spaces */
    int64_t worth;
};

/* A lone "m" could be minutes or mebibytes, so it is neither. */
static const struct unit sizes[] = {
    {" B ", 1},
    {" K k KB kB kb KiB kib ", INT64_C(1) << 10},
    {" M MB mb MiB mib ", INT64_C(1) << 20},
    {" G g GB gb GiB gib ", INT64_C(1) << 30},
    {" T TB tb TiB tib ", INT64_C(1) << 40},
    {0},
};

static const struct unit durations[] = {
    {" ns ", 1},
    {" us \u00b5s \u03bcs ", 1000},
    {" ms ", 1000000},
    {" s sec ", 1000000000},
    {" min ", INT64_C(60000000000)},
    {" h ", INT64_C(3600000000000)},
    {0},
};

static int64_t worth_of(const char *word, const struct unit *unit)
{
    size_t length = strcspn(word, " ");
    for (; length && !word[length] && unit->spellings; unit++)
        for (const char *at = unit->spellings; (at = strstr(at, word)); at++)
            if (at[-1] == ' ' && at[length] == ' ')
                return unit->worth;
    return 0;
}

/* In integers, because a double would lose the nanoseconds of a long offset. */
static bool parse_amount(const char *text, const struct unit *units, int64_t *amount)
{
    const char *digits = text + (*text == '-' || *text == '+');
    const char *point = digits + strspn(digits, "0123456789");
    const char *end = *point == '.' ? point + 1 + strspn(point + 1, "0123456789") : point;
    int64_t worth = worth_of(end + strspn(end, " "), units), whole = 0, fraction = 0;
    if (!worth || !isdigit((unsigned char)digits[*digits == '.']))
        return false;
    for (const char *digit = digits; digit < point; digit++)
        if (__builtin_mul_overflow(whole, 10, &whole) ||
            __builtin_add_overflow(whole, (*digit - '0') * worth, &whole))
            return false;
    for (const char *digit = end - 1; digit > point; digit--)
        fraction = (fraction + (*digit - '0') * worth) / 10;
    if (__builtin_add_overflow(whole, fraction, amount))
        return false;
    *amount = *text == '-' ? -*amount : *amount;
    return true;
}

bool spur_cli_parse_size(const char *text, int64_t *bytes)
{
    return parse_amount(text, sizes, bytes);
}

bool spur_cli_parse_duration(const char *text, int64_t *ns)
{
    return parse_amount(text, durations, ns);
}
