/* Runs the recorder's filter on an event's arguments, before anything is stored. Signal-safe. */
#pragma once

#include <spur/trace/runtime.h>

bool spur_event_passes_filter(const struct spur_tracepoint *tracepoint, const void *values);
