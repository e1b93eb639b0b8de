/* The trace class that is made up for an FXT file: an event class for each form that it has. */
#pragma once

#include "model/trace_class.h"
#include "read/fxt/encode.h"

/* Past these, and for names that are longer together, a record gets a generic class. */
#define SPUR_FXT_MAX_CLASSES 16384
#define SPUR_FXT_MAX_CLASS_BYTES ((size_t)16 << 20)
#define SPUR_FXT_MAX_NAMES_BYTES 8192

/* The words that a packet starts with. */
enum spur_fxt_packet_word {
    SPUR_FXT_PACKET_MAGIC, /* with the id of the stream class, 0, in its upper half */
    SPUR_FXT_PACKET_STREAM_ID,
    SPUR_FXT_PACKET_BEGIN,
    SPUR_FXT_PACKET_END,
    SPUR_FXT_PACKET_CONTENT_BITS,
    SPUR_FXT_PACKET_SIZE_BITS,
    SPUR_FXT_PACKET_DISCARDED,
    SPUR_FXT_PACKET_WORD_COUNT,
};
#define SPUR_FXT_PACKET_START_BYTES (SPUR_FXT_PACKET_WORD_COUNT * sizeof(uint64_t))

struct spur_fxt_classes {
    struct spur_trace_class *trace_class;
    struct spur_stream_class *stream_class;
    struct spur_map by_form; /* to event classes; release it afterwards */
};

/* The caller destroys the trace class, even after a failure. */
bool spur_fxt_classes_start(struct spur_fxt_classes *classes, struct spur_error *error);

/* Each sets the event's id, and perhaps makes it generic. The first is false if it has no class. */
bool spur_fxt_classes_find(const struct spur_fxt_classes *classes, struct spur_fxt_event *event);
bool spur_fxt_classes_add(struct spur_fxt_classes *classes, struct spur_fxt_event *event,
                          struct spur_error *error);

/* Puts a provider's first name into the environment. */
bool spur_fxt_classes_name_provider(struct spur_fxt_classes *classes,
                                    const struct spur_fxt_record *info, struct spur_error *error);
