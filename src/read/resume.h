/* For a caller that has dealt with the first packets of streams in some other way. */
#pragma once

#include <spur/read.h>

/* Starts a new cursor after so many packets of each stream, by the stream's index. */
void spur_cursor_resume(struct spur_cursor *cursor, const size_t *packet_counts);
