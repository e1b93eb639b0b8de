/* Records one program and all its descendants, from its start to their end. */
#pragma once

#include "recorder/options.h"

struct spur_launch_result {
    int wait_status; /* the program's, when it ran */
    int spawn_errno; /* why it did not; 0 when the fault was the recording's */
};

/*
 * For a process that does nothing else: it blocks signals for good, reaps every child, and
 * changes the environment. False means that the program was not run.
 */
bool spur_record_program(const struct spur_recording_options *options, char *const *command,
                         struct spur_launch_result *result, struct spur_error *error);
