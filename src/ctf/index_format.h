/* LTTng's packet index file, index/STREAM.idx. Every number is big-endian. */
#pragma once

#include <assert.h>
#include <endian.h>
#include <stdint.h>

#define SPUR_INDEX_MAGIC 0xC1F1DCC1u

struct spur_index_header {
    uint32_t magic, major, minor, entry_size;
};

struct spur_index_entry {
    uint64_t offset_bytes;
    uint64_t packet_bits, content_bits;
    uint64_t begin_cycles, end_cycles;
    uint64_t discarded; /* running total */
    uint64_t stream_class_id;
    uint64_t stream_id, sequence_number; /* version 1.1 only; all ones when unknown */
};

static_assert(sizeof(struct spur_index_header) == 16, "file layout");
static_assert(sizeof(struct spur_index_entry) == 72, "file layout");

static inline struct spur_index_header spur_index_header_make(void)
{
    return (struct spur_index_header){htobe32(SPUR_INDEX_MAGIC), htobe32(1), htobe32(1),
                                      htobe32(sizeof(struct spur_index_entry))};
}
