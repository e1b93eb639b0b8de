/* Keeping state events in the card, for recordings that start later. Async-signal-safe. */
#pragma once

#include <spur/trace/runtime.h>

void spur_state_log_add(const struct spur_tracepoint *tracepoint, const void *values, uintptr_t ip);
