/* Writing the model as metadata, in fragments that can be appended while a trace grows. */
#pragma once

#include "base/buffer.h"
#include "model/visitor.h"

#define SPUR_HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/*
 * Appends to `text` whatever `walk` has not yet covered, as TSDL (`ctf_version` 1) or CTF 2. Text
 * in the model must be valid UTF-8.
 *
 * TSDL says by name what CTF 2 says with roles and ranges, so for it members with a role must have
 * CTF 1.8's names, and options the names of their selector's labels. Where a location steps
 * outward, no nearer field may have the name that it goes on with. Booleans, bit arrays and blobs
 * become integers. What TSDL has no form for is an error.
 */
bool spur_metadata_generate(struct spur_class_walk *walk,
                            const struct spur_trace_class *trace_class, int ctf_version,
                            struct spur_buffer *text, struct spur_error *error);

/* Whether TSDL can use the text, as it is, to name an option. */
bool spur_tsdl_is_plain_name(const char *name);

/* Whether a member of a structure can have that name. */
bool spur_tsdl_can_name_member(const char *name);
