/* Points in time as users write them. */
#pragma once

#include "base/error.h"

#include <spur/read.h>

enum spur_moment_kind {
    SPUR_MOMENT_DATE,        /* YYYY-MM-DD [HH:MM[:SS[.f]]] */
    SPUR_MOMENT_TIME_OF_DAY, /* HH:MM[:SS[.f]] on the day that the traces begin */
    SPUR_MOMENT_FROM_ORIGIN, /* [-]SECONDS[.f] */
    SPUR_MOMENT_FROM_START,  /* +SECONDS[.f] after the first event */
};

struct spur_moment {
    enum spur_moment_kind kind;
    int year, month, day, hour, minute;
    int64_t ns; /* after that minute, the origin or the start */
};

bool spur_moment_parse(const char *text, struct spur_moment *moment, struct spur_error *error);

bool spur_moment_resolve(const struct spur_moment *moment, const struct spur_reader *reader,
                         bool in_utc, int64_t *time_ns, struct spur_error *error);

/* The time of the reader's first event; 0 if it has none. */
bool spur_moment_of_first_event(const struct spur_reader *reader, int64_t *time_ns,
                                struct spur_error *error);
