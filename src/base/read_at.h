/* Whole reads from a place in a file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads `size` bytes, or as many as the file has, and says how many. False leaves errno set. */
bool spur_read_at(int descriptor, void *bytes, size_t size, uint64_t offset, size_t *done);
