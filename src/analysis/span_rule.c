#include "analysis/span_rule.h"

#include <string.h>

bool spur_span_rule_parse(char *text, struct spur_span_rule *rule, struct spur_error *error)
{
    char *end = strchr(text, ','), *key = end ? strchr(end + 1, ',') : NULL;
    if (!end || end == text || !end[1] || key == end + 1 ||
        (key && (!key[1] || strchr(key + 1, ','))))
        return spur_error_set(error, "'%s' is not BEGIN,END or BEGIN,END,KEY", text);
    *end++ = '\0';
    if (key)
        *key++ = '\0';
    *rule = (struct spur_span_rule){text, end, key};
    if (strcmp(text, end) == 0)
        return spur_error_set(error, "'%s' cannot both begin and end a span", text);
    return true;
}
