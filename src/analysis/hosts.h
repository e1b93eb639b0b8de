/*
 * Which traces mean the same thing by the same id, and ids for showing them all together. A host is
 * one run of one machine, as far as the traces tell.
 */
#pragma once

#include "read/reader.h"

enum spur_id_kind {
    SPUR_ID_TASK, /* a process or a thread */
    SPUR_ID_CPU,
};

struct spur_hosts {
    struct spur_arena arena;
    uint32_t *by_trace;
    struct spur_map owners, shown_ids;
    uint64_t fresh_counts[2]; /* by kind */
    bool failed;              /* for lack of memory */
};

/* Takes zeroed hosts. False when out of memory. */
bool spur_hosts_init(struct spur_hosts *hosts, const struct spur_reader *reader);
void spur_hosts_release(struct spur_hosts *hosts);

/*
 * The id itself, unless something else is shown with one that a viewer cannot tell from it: one
 * with the same low 32 bits, or for a CPU 16. The answer never changes.
 */
uint64_t spur_hosts_show_id(struct spur_hosts *hosts, enum spur_id_kind kind, uint32_t host,
                            uint64_t id);

/* One that is shown for nothing else. */
uint64_t spur_hosts_fresh_id(struct spur_hosts *hosts, enum spur_id_kind kind);
