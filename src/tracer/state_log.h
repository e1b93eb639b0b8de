/* Keeping state events in the card, for recordings that start later. Async-signal-safe. */
#pragma once

#include <spur/trace/runtime.h>

/* Calls `while_locked` once the event is in the log, and before a recorder changes switches. */
void spur_state_log_add(const struct spur_tracepoint *tracepoint, const void *values, uintptr_t ip,
                        void (*while_locked)(void *context), void *context);
