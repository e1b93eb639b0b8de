/* The properties that several of CTF 2's field classes have, each read into a draft. */
#pragma once

#include "ctf/ctf2/json.h"
#include "ctf/parse/draft.h"

/* Length, byte order, bit order and alignment. */
bool spur_ctf2_get_fixed_layout(struct spur_json_object *object, struct spur_draft *draft);

bool spur_ctf2_get_alignment(struct spur_json_object *object, const char *name,
                             struct spur_draft *draft);
bool spur_ctf2_get_location(struct spur_json_object *object, const char *name,
                            struct spur_draft *draft);
bool spur_ctf2_get_roles(struct spur_json_object *object, struct spur_draft *draft);

/* An integer's mappings, or a bit map's flags. */
bool spur_ctf2_get_mappings(struct spur_json_object *object, const char *name, enum spur_need need,
                            struct spur_draft *draft);

/* `draft` is the optional or variant, which remembers what sign the ranges call for. */
bool spur_ctf2_get_selector_ranges(struct spur_json_object *object, enum spur_need need,
                                   struct spur_draft *draft, struct spur_range_set *set);
