/* What is behind the CTF handles of <spur/write.h>. All of them live in the trace class's arena. */
#pragma once

#include "write/trace_writer.h"

struct spur_ctf_writer {
    int ctf_version;
    struct spur_trace_class *trace_class;
    struct spur_encoder *encoder;
    struct spur_trace_writer *files;
    const struct spur_ctf_clock *default_clock;
    const struct spur_ctf_stream_class *default_stream_class;
    uint64_t stream_count;
    bool has_begun; /* the environment may be in the metadata by now */
};

struct spur_ctf_clock {
    const struct spur_ctf_writer *writer;
    struct spur_clock_class *model;
    uint64_t last_cycles; /* later times do not fit in readers' nanoseconds */
};

struct spur_ctf_stream_class {
    const struct spur_ctf_writer *writer;
    struct spur_stream_class *model;
    uint64_t last_cycles;
};

struct spur_ctf_event_class {
    const struct spur_event_encoder *encoder;
};

struct spur_ctf_stream {
    struct spur_stream_writer *writer;
    uint64_t last_cycles;
};

/* The given class, or for NULL the default one, which is made at its first use. NULL on failure. */
const struct spur_ctf_stream_class *
spur_ctf_choose_stream_class(struct spur_ctf_writer *writer,
                             const struct spur_ctf_stream_class *given, struct spur_error *error);

/* Zeroed memory that lasts as long as the writer. NULL on failure. */
void *spur_ctf_allocate(struct spur_ctf_writer *writer, size_t size, struct spur_error *error);

/* Copies options as spur_copy_options() does, and refuses flags outside `known_flags`. */
bool spur_ctf_copy_options(void *own, size_t own_size, const void *given, uint64_t known_flags,
                           struct spur_error *error);
