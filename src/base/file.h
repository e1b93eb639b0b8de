/* Whole writes to a descriptor. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Writes every byte, going on after signals and short writes. False leaves errno set. */
bool spur_write_all(int descriptor, const void *bytes, size_t size);
