/* Text patterns: `*` matches any run of bytes; `\*` and `\\` stand for those characters. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Async-signal-safe. */
bool spur_pattern_matches(const char *pattern, size_t pattern_size, const char *text,
                          size_t text_size);
