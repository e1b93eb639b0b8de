/* What can be said of one field's description, without looking at any other. */
#pragma once

#include "model/field_class.h"

#include <spur/write.h>

/* Fills in all but labels, children and what it depends on. Returns what is wrong, or NULL. */
const char *spur_field_describe(const struct spur_ctf_field *given, struct spur_field_class *field);

/* What in it CTF 1.8 cannot express, or NULL. */
const char *spur_field_beyond_tsdl(const struct spur_ctf_field *given);

/* Whether both ends are in order, and values (for flags, bit indexes) of the number. */
bool spur_label_fits(const struct spur_ctf_label *label, const struct spur_field_class *number);
