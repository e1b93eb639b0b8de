/* The size of an FXT file as it is written, for cutting a trace into pieces. */
#pragma once

#include <spur/write.h>

#define SPUR_FXT_MAX_TEXT_BYTES 32000

/* The size that the file would have if it were closed now. */
uint64_t spur_fxt_writer_size_bytes(const struct spur_fxt_writer *writer);

/* The most that writing the record can add, with all the records that it may need before it. */
uint64_t spur_fxt_record_bound_bytes(const struct spur_fxt_record *record);
