/*
 * A field class as declared. What depends on where it is used (locations, roles, clocks) is still
 * open, and bind.h closes it. A draft with nothing open serves as the finished class, so a named
 * type exists once however often it is used.
 */
#pragma once

#include "ctf/parse/source.h"

/* A member's name as written, or a label, and its place in the declaration. */
struct spur_name {
    const char *text;
    size_t index;
};

struct spur_draft {
    struct spur_field_class class; /* first; its members and element are drafts too */
    size_t position;
    const struct spur_name *names; /* sorted: of the members, or of a TSDL enum's mappings */

    /* Of this class and all within it; spur_draft_finish() sets them. */
    unsigned depth;
    uint64_t field_count;
    bool is_open;

    /* TSDL */
    const struct spur_draft *home; /* the structure in whose body it was declared */
    const char *clock_name;
    const char *length_entry; /* the environment entry that gives the length */
    bool is_character;        /* an array of these is a string */
    bool has_native_order;

    /* CTF 2: selector ranges that only a signed, or only an unsigned, integer can reach */
    bool has_negative_range, has_huge_range;
};

static inline const struct spur_draft *spur_draft_of(const struct spur_field_class *field_class)
{
    return (const struct spur_draft *)field_class;
}

/* Byte-aligned and of static extent. NULL when out of memory. */
struct spur_draft *spur_draft_create(struct spur_source *source, enum spur_field_kind kind,
                                     size_t position);

/* How many fields a name counts as, since each use compares or copies it. Accepts NULL. */
uint64_t spur_weight_of_name(const char *name);

/* Sums up the contents, raises the alignment to theirs, and checks the limits. */
bool spur_draft_finish(struct spur_source *source, struct spur_draft *draft);

/*
 * Indexes the members by the names that they have now, and refuses a name that is used twice.
 * `positions` has one entry for each member.
 */
bool spur_draft_index_members(struct spur_source *source, struct spur_draft *draft,
                              const size_t *positions);

/* The index of the member or mapping with that name; SIZE_MAX if there is none. */
size_t spur_draft_find(const struct spur_draft *draft, const char *name);

/* By text, then by index. */
void spur_names_sort(struct spur_name *names, size_t count);

bool spur_check_alignment(struct spur_source *source, size_t position, uint64_t bits);
bool spur_check_length(struct spur_source *source, size_t position, uint64_t length);
bool spur_check_depth(struct spur_source *source, size_t position, unsigned depth);

/* Times are 64-bit counts of nanoseconds, which a clock's offset alone must not exceed. */
bool spur_check_clock_offset(struct spur_source *source, size_t position, __int128 seconds);
