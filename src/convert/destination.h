/* An output that appears whole or not at all, and never in the place of something of value. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <spur/read.h>

/* Zero it and set the first three. */
struct spur_destination {
    const char *name; /* as the user gave it */
    bool is_folder, may_replace;

    const char *draft; /* where to create the output */
    const char *path, *workshop;
    struct spur_arena arena;
};

/* Checks that the output may be put there, and makes room for the draft beside it. */
bool spur_destination_prepare(struct spur_destination *destination, const struct spur_reader *input,
                              struct spur_error *error);

/*
 * Readies a finished draft to take the place of what is there: it gets the same permissions and,
 * if data would go, is first put on the disk, so that a power failure cannot take both.
 */
bool spur_destination_secure(const struct spur_destination *destination, struct spur_error *error);

/* Gives the draft the output's name. */
bool spur_destination_commit(struct spur_destination *destination, struct spur_error *error);

/* Puts the output's name in place of the draft's, of which the user knows nothing. */
void spur_destination_reword(const struct spur_destination *destination, struct spur_error *error);

/* Removes the draft, or what it replaced. */
void spur_destination_release(struct spur_destination *destination);
