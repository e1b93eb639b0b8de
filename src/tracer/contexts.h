/* Reading the calling thread's context fields. Async-signal-safe. */
#pragma once

#include "wire/contexts.h"

/* Sets those in the list, apart from `ip`. */
void spur_read_contexts(const struct spur_contexts *contexts, struct spur_context_values *values);
