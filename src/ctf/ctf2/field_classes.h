/* CTF 2's field classes. */
#pragma once

#include "ctf/ctf2/json.h"
#include "ctf/parse/draft.h"

/*
 * Reads a property that is a field class or the name of one of the `aliases`. An optional one that
 * is absent leaves the result alone.
 */
bool spur_ctf2_get_field_class(struct spur_json_object *object, const char *name,
                               enum spur_need need, const struct spur_map *aliases,
                               const struct spur_draft **draft);
