/* Reading a trace's metadata, in either language, into the model. */
#pragma once

#include "base/buffer.h"
#include "model/trace_class.h"

/* Metadata beyond these limits is refused. */
#define SPUR_METADATA_MAX_BYTES ((size_t)256 << 20)
#define SPUR_METADATA_MAX_DEPTH 100                     /* a scope's structure is level 1 */
#define SPUR_METADATA_MAX_LENGTH (UINT64_C(1) << 40)    /* of a static array, string or blob */
#define SPUR_METADATA_MAX_ALIGNMENT (UINT64_C(1) << 30) /* bits */
/* Field classes in all scopes together, once aliases are expanded: a base and a share per byte. */
#define SPUR_METADATA_BASE_FIELDS 500000
#define SPUR_METADATA_FIELDS_PER_BYTE 8
#define SPUR_METADATA_NAME_BYTES_PER_FIELD 64 /* a long name counts as several fields */

/*
 * Parses CTF 1.8 (plain or packetized) or CTF 2 metadata. The caller destroys the result. On
 * failure returns NULL, with a message that gives the line and column. In the result:
 *
 * - there is at least one stream class, and one with a timestamp role has a clock;
 * - roles are set whichever the language. In CTF 1.8, SPUR_ROLE_TIMESTAMP can be in any scope
 *   but the packet header;
 * - every location resolves by CTF 2's rules to earlier fields of the right kind, and has its
 *   NULL steps, if any, at the front. Through an optional, or an option that TSDL names, the
 *   data decides whether the field is there;
 * - the members of a structure have different names, and every option has a range.
 */
struct spur_trace_class *spur_metadata_parse(const void *bytes, size_t size,
                                             struct spur_error *error);

/* The same from a file; the message also names the path. */
struct spur_trace_class *spur_metadata_load(const char *path, struct spur_error *error);

/* Appends a metadata file's text, without its packet headers and padding, and unparsed. */
bool spur_metadata_load_text(const char *path, struct spur_buffer *text, struct spur_error *error);
