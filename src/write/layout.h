/* The headers of the packets and events that <spur/write.h> writes. */
#pragma once

#include "model/field_class.h"

extern const struct spur_field_class spur_written_packet_header;

/* The caller's own fields follow those of these two. */
extern const struct spur_field_class spur_timed_packet_context, spur_untimed_packet_context;

extern const struct spur_field_class spur_timed_event_header, spur_untimed_event_header;
