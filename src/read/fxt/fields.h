/* The field classes of events that are made from FXT records. */
#pragma once

#include "model/trace_class.h"
#include "read/fxt/form.h"

/* Sets the specific context and the payload. False when out of memory. */
bool spur_fxt_add_fields(struct spur_event_class *event_class, const struct spur_fxt_record *record,
                         unsigned flags, struct spur_arena *arena);

/* A copy with '?' for each control character or byte that is not UTF-8. NULL when out of memory. */
char *spur_fxt_legible(struct spur_bytes text, struct spur_arena *arena);
