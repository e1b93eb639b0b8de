/* Events as a tracer would store them. Ticks are those that tests/record/tally.c checks. */
#pragma once

#include "archive/archive.h"
#include "base/buffer.h"

enum made_up_id {
    TICK,
    NAME, /* state: a string */
    MIXED,
};

/* MIXED has a string, a sequence of strings, a variant with a signed tag and a sequence of u16. */
struct spur_declaration made_up_declaration(uint32_t channel, enum made_up_id id);

struct made_up_piece {
    struct spur_piece piece;
    struct spur_buffer bytes;
    size_t context_size;
};

void add_tick(struct made_up_piece *made, uint64_t ns, uint32_t source, uint64_t number);
void add_name(struct made_up_piece *made, uint64_t ns, const char *name);
void add_mixed(struct made_up_piece *made, uint64_t ns, uint32_t variety);
