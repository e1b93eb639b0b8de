#include "filter/pattern.h"

bool spur_pattern_matches(const char *pattern, size_t pattern_size, const char *text,
                          size_t text_size)
{
    size_t p = 0, t = 0;
    /* Only the latest star ever needs to take more text, so there is no recursion. */
    size_t after_star = 0, star_end = 0;

    while (t < text_size) {
        if (p < pattern_size && pattern[p] == '*') {
            after_star = ++p;
            star_end = t;
            continue;
        }
        bool escaped = p + 1 < pattern_size && pattern[p] == '\\' &&
                       (pattern[p + 1] == '*' || pattern[p + 1] == '\\');
        if (p < pattern_size && pattern[p + escaped] == text[t]) {
            p += 1 + escaped;
            t++;
        } else if (after_star) {
            p = after_star;
            t = ++star_end;
        } else {
            return false;
        }
    }
    while (p < pattern_size && pattern[p] == '*')
        p++;
    return p == pattern_size;
}
