/* Which packets and times of each stream are a cursor's. Each takes one lane per stream. */
#pragma once

#include "read/lane.h"

/* Narrows the lanes to one of `part_count` parts. False when out of memory. */
bool spur_share_part(struct spur_lane *lanes, size_t lane_count, uint32_t part,
                     uint32_t part_count);

/* Narrows their bounds to a range. */
bool spur_share_range(struct spur_lane *lanes, size_t lane_count, struct spur_time_range range,
                      struct spur_error *error);

/* Narrows their bounds to the time that all the streams of their trace cover. */
bool spur_share_intersection(const struct spur_reader *reader, struct spur_lane *lanes,
                             struct spur_error *error);
