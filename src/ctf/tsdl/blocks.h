/* TSDL, the metadata language of CTF 1.8. */
#pragma once

#include "ctf/parse/packets.h"
#include "ctf/parse/source.h"

/* Fills in the source's trace class. `packets` is NULL for plain text. */
bool spur_tsdl_parse(struct spur_source *source, const struct spur_metadata_packets *packets);
