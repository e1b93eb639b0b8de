#pragma once

#include <stddef.h>
#include <stdint.h>

/* Parses metadata, and aborts unless the result or the message is what ctf/metadata.h promises. */
void parse_and_check_promises(const void *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
