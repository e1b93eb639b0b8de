/* What a store owes to a snapshot that is being written while pieces go on arriving. */
#pragma once

#include "archive/store.h"

/* Writes what would be overwritten if the channel's history took `room` more bytes. */
void spur_snapshot_part_rescue(struct spur_snapshot_part *part, uint32_t channel, uint64_t room);

/* Writes all the rest, and leaves the store. */
void spur_snapshot_part_finish(struct spur_snapshot_part *part);
