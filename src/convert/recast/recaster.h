/* What the files that recast a trace share. Their functions fail only for lack of memory. */
#pragma once

#include "convert/names.h"
#include "convert/recast.h"

struct spur_recaster {
    struct spur_arena *arena;
    uint64_t *changes;
    bool writes_tsdl, only_copies;

    const struct spur_recipe *roots[SPUR_SCOPE_COUNT]; /* NULL where absent or replaced */
    enum spur_scope scope;
    bool keeps_roles;    /* otherwise fields that have one are left out */
    bool moves_context;  /* the specific one, into the payload */
    bool changed_layout; /* since the caller cleared it */
};

void spur_recast_change_layout(struct spur_recaster *recaster, enum spur_change change);

/* ---- Fields ---- */

bool spur_is_wide_text(const struct spur_field_class *class);

/* Changes a class that holds no other for TSDL. CTF 2 has a form for them all. */
bool spur_recast_leaf(struct spur_recaster *recaster, struct spur_field_class *class);

/* Makes `roots[scope]`. `source` may be NULL. */
bool spur_recast_scope(struct spur_recaster *recaster, enum spur_scope scope,
                       const struct spur_field *source, bool keeps_roles);

/* Of a root, which may be NULL. */
const struct spur_field_class *spur_recipe_class(const struct spur_recipe *recipe);

/* ---- Locations ---- */

/*
 * Finds the field that the innermost open one depends on, and says how the output names it.
 * `*target` is NULL if the output cannot.
 */
bool spur_recast_location(struct spur_recaster *recaster, const struct spur_recipe *dependent,
                          struct spur_location *location, const struct spur_recipe **target);

/* ---- Choices ---- */

/* Whether the tag has a label for each option, which TSDL needs. `names` may be NULL. */
bool spur_recast_match_labels(const struct spur_field_class *variant,
                              const struct spur_field_class *tag, struct spur_member *names);

/* Gives the options names and values of their own, and returns the tag for them. */
const struct spur_field_class *spur_recast_make_tag(struct spur_recaster *recaster,
                                                    struct spur_member *options, size_t count);

/* Takes from each option the values of those before it. One that keeps none is removed. */
bool spur_recast_separate_options(struct spur_recaster *recaster, struct spur_member *options,
                                  size_t *count, bool is_signed);

/* ---- Framing: the fields that delimit packets and events ---- */

/* TSDL's name for a role in a scope, and the role that TSDL would give a name there. */
const char *spur_recast_role_name(enum spur_scope scope, unsigned role);
unsigned spur_recast_role_of(enum spur_scope scope, const char *name);

bool spur_recast_packet_header(struct spur_recaster *recaster, const struct spur_plan *plan,
                               struct spur_trace_class *trace_class);

/* The packet context and the event header. */
bool spur_recast_framing(struct spur_recaster *recaster, const struct spur_stream_plan *plan,
                         struct spur_stream_class *stream_class);
