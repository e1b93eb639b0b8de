/* The engine: one trace, fed by any number of processes. One thread drives it. */
#pragma once

#include "recorder/options.h"

struct spur_recording;

/* Creates the trace and starts to listen. NULL on failure, with nothing left on disk. */
struct spur_recording *spur_recording_start(const struct spur_recording_options *options,
                                            struct spur_error *error);

/* The value of SPUR_RECORDER for processes that should be recorded. */
const char *spur_recording_invitation(const struct spur_recording *recording);

/* Waits for work, a tenth of a second at most, and does it. True if `descriptor` is readable. */
bool spur_recording_step(struct spur_recording *recording, int descriptor);

/* Turns every event off, writes all that was committed, gives the summary, and frees it all. */
void spur_recording_finish(struct spur_recording *recording);

/* Frees a recording that no process joined, and removes its trace. */
void spur_recording_discard(struct spur_recording *recording);
