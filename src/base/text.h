/* Questions about NUL-terminated text. */
#pragma once

#include <stdbool.h>

/* As in C, and in ASCII only. */
bool spur_is_identifier(const char *text);

bool spur_is_utf8(const char *text);

/* Puts '?' in place of each byte that is not part of a valid character. */
void spur_force_utf8(char *text);
