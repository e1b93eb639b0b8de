/*
 * Survives SIGBUS on memory that a program can take away, by putting zeros in its place. Only the
 * thread that touches that memory may call these.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* `*was_hit` is set by a fault, and must last until the range is removed. False if out of memory.
 */
bool spur_fault_guard_add(void *start, size_t size, bool *was_hit);
void spur_fault_guard_remove(const void *start);
