/* Reading a trace's metadata, in either language, into the model. */
#pragma once

#include "model/trace_class.h"

/*
 * Parses CTF 1.8 (plain or packetized) or CTF 2 metadata. The caller destroys the result. Every
 * location in it resolves by CTF 2's rules, and roles are set whichever the language.
 * On failure returns NULL, with a message that gives the line and column.
 */
struct spur_trace_class *spur_metadata_parse(const void *bytes, size_t size,
                                             struct spur_error *error);

/* The same from a file; the message also names the path. */
struct spur_trace_class *spur_metadata_load(const char *path, struct spur_error *error);
