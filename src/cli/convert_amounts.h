/* Sizes and durations as users write them. Each needs its unit, so none is taken for the other. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Such as 64M, 1.5 GiB or 4096B. Units are powers of 1,024. */
bool spur_cli_parse_size(const char *text, int64_t *bytes);

/* Such as 250ms, -1.5s or 2min. */
bool spur_cli_parse_duration(const char *text, int64_t *ns);
