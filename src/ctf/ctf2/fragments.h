/* CTF 2 metadata: a sequence of JSON objects, each after a record separator. */
#pragma once

#include "ctf/parse/source.h"

#define SPUR_CTF2_SEPARATOR '\x1E'

/* Fills in the source's trace class. */
bool spur_ctf2_parse(struct spur_source *source);
