/* The choice of events by name and filter, which spares what later events need to make sense. */
#pragma once

#include "convert/job.h"
#include "read/selector.h"

struct spur_sieve {
    struct spur_selector selector;
    bool *spares; /* by type index; NULL when every event is kept */
};

/* The caller releases the zeroed sieve whether or not this succeeds. */
bool spur_sieve_init(struct spur_sieve *sieve, const struct spur_convert_job *job,
                     struct spur_error *error);
void spur_sieve_release(struct spur_sieve *sieve);

/* Copies those that are kept, and returns how many. */
size_t spur_sieve_run(const struct spur_sieve *sieve, const struct spur_event *const *events,
                      size_t count, const struct spur_event **kept);
