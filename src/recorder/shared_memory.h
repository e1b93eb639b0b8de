/* Memory to hand to traced processes. They cannot resize it, so the recorder never faults on it. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* RLIMIT_FSIZE applies to this memory too. */
uint64_t spur_shared_memory_limit(void);

/* Maps zeroed memory, which costs nothing until it is touched. The caller closes `*descriptor`. */
void *spur_shared_memory_create(const char *name, uint64_t size, bool others_may_write,
                                int *descriptor, struct spur_error *error);
