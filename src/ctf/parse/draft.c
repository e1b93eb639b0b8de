#include "ctf/parse/draft.h"

#include "ctf/metadata.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct spur_draft *spur_draft_create(struct spur_source *source, enum spur_field_kind kind,
                                     size_t position)
{
    struct spur_draft *draft = SPUR_SOURCE_NEW(source, struct spur_draft, 1);
    if (draft) {
        draft->class = (struct spur_field_class){.kind = kind, .alignment = 8, .base = 10};
        draft->position = position;
    }
    return draft;
}

uint64_t spur_weight_of_name(const char *name)
{
    return name ? strlen(name) / SPUR_METADATA_NAME_BYTES_PER_FIELD : 0;
}

static void include(struct spur_draft *draft, const struct spur_field_class *inner_class,
                    const char *name)
{
    const struct spur_draft *inner = spur_draft_of(inner_class);
    if (draft->depth <= inner->depth)
        draft->depth = inner->depth + 1;
    if (__builtin_add_overflow(draft->field_count, inner->field_count, &draft->field_count) ||
        __builtin_add_overflow(draft->field_count, spur_weight_of_name(name), &draft->field_count))
        draft->field_count = UINT64_MAX;
    draft->is_open |= inner->is_open;

    bool inherits = draft->class.kind == SPUR_FIELD_STRUCT || draft->class.kind == SPUR_FIELD_ARRAY;
    if (inherits && draft->class.alignment < inner_class->alignment)
        draft->class.alignment = inner_class->alignment;
}

bool spur_draft_finish(struct spur_source *source, struct spur_draft *draft)
{
    const struct spur_field_class *class = &draft->class;
    draft->depth = 1;
    draft->field_count =
        1 + spur_weight_of_name(draft->clock_name) + spur_weight_of_name(draft->length_entry);
    draft->is_open = class->location.path_length || class->kind == SPUR_FIELD_VARIANT ||
                     class->roles || draft->clock_name || draft->length_entry;
    for (size_t i = 0; i < class->member_count; i++)
        include(draft, class->members[i].field_class, class->members[i].name);
    if (class->element)
        include(draft, class->element, NULL);
    return spur_check_depth(source, draft->position, draft->depth) &&
           spur_check_length(source, draft->position, class->length);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(((const struct spur_name *)left)->text, ((const struct spur_name *)right)->text);
}

static int compare_names(const void *left, const void *right)
{
    const struct spur_name *a = left, *b = right;
    int order = compare_texts(a, b);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

void spur_names_sort(struct spur_name *names, size_t count)
{
    if (count > 1)
        qsort(names, count, sizeof *names, compare_names);
}

bool spur_draft_index_members(struct spur_source *source, struct spur_draft *draft,
                              const size_t *positions)
{
    const struct spur_member *members = draft->class.members;
    size_t count = draft->class.member_count;
    struct spur_name *names = SPUR_SOURCE_NEW(source, struct spur_name, count);
    if (!names)
        return false;
    for (size_t i = 0; i < count; i++)
        names[i] = (struct spur_name){members[i].name ? members[i].name : "", i};
    spur_names_sort(names, count);
    draft->names = names;

    const char *previous = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *name = members[names[i].index].name;
        if (name && previous && strcmp(name, previous) == 0)
            return spur_source_fail(
                source, positions[names[i].index], "there are two %s named '%s'",
                draft->class.kind == SPUR_FIELD_STRUCT ? "members" : "options", name);
        previous = name ? name : previous;
    }
    return true;
}

size_t spur_draft_find(const struct spur_draft *draft, const char *name)
{
    size_t count = draft->class.member_count + draft->class.mapping_count;
    if (!draft->names)
        return SIZE_MAX;
    const struct spur_name key = {.text = name};
    const struct spur_name *found = bsearch(&key, draft->names, count, sizeof key, compare_texts);
    return found ? found->index : SIZE_MAX;
}

bool spur_check_alignment(struct spur_source *source, size_t position, uint64_t bits)
{
    if (bits == 0 || (bits & (bits - 1)))
        return spur_source_fail(source, position, "alignment %" PRIu64 " is not a power of two",
                                bits);
    return bits <= SPUR_METADATA_MAX_ALIGNMENT ||
           spur_source_fail(source, position,
                            "alignment %" PRIu64 " is above the limit of %" PRIu64 " bits", bits,
                            SPUR_METADATA_MAX_ALIGNMENT);
}

bool spur_check_length(struct spur_source *source, size_t position, uint64_t length)
{
    return length <= SPUR_METADATA_MAX_LENGTH ||
           spur_source_fail(source, position, "length %" PRIu64 " is above the limit of %" PRIu64,
                            length, SPUR_METADATA_MAX_LENGTH);
}

bool spur_check_depth(struct spur_source *source, size_t position, unsigned depth)
{
    return depth <= SPUR_METADATA_MAX_DEPTH ||
           spur_source_fail(source, position, "types nest deeper than the limit of %d levels",
                            SPUR_METADATA_MAX_DEPTH);
}

bool spur_check_clock_offset(struct spur_source *source, size_t position, __int128 seconds)
{
    const int64_t limit = INT64_MAX / 1000000000 - 1;
    return (seconds >= -limit && seconds <= limit) ||
           spur_source_fail(source, position,
                            "the clock's offset is beyond the limit of %" PRId64 " seconds", limit);
}
