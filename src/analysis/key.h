/* Putting together the bytes that something is looked up by. */
#pragma once

#include "base/buffer.h"

#include <spur/read.h>

void spur_key_add_number(struct spur_buffer *key, uint64_t number);
void spur_key_add_text(struct spur_buffer *key, struct spur_bytes text);

/* Equal values give equal bytes, whatever the size and sign of their integers. */
void spur_key_add_value(struct spur_buffer *key, struct spur_value value);
