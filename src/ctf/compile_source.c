/* From a field's location to the compiled fields that can hold its length or selector. */
#include "ctf/compile.h"

#include "base/buffer.h"

#include <stdlib.h>

enum {
    LARGE_STRUCTURE = 32
};

struct search {
    struct spur_compiler *compiler;
    const struct spur_field *dependent;
    const char *const *path_end;
    const struct spur_field **found;
    size_t found_count, found_capacity;
    bool depends_on_choice;
};

static struct spur_buffer member_key(const struct spur_field *structure, const char *name)
{
    struct spur_buffer key = {0};
    spur_buffer_append(&key, (const void *)&structure, sizeof structure);
    spur_buffer_append_text(&key, name);
    return key;
}

bool spur_compile_note_member(struct spur_compiler *compiler, const struct spur_field *member)
{
    if (member->parent->child_count < LARGE_STRUCTURE)
        return true;
    struct spur_buffer key = member_key(member->parent, member->name);
    bool noted = !key.failed && spur_map_put(&compiler->members, key.bytes, key.size, member);
    spur_buffer_release(&key);
    return noted || spur_error_no_memory(compiler->error);
}

/* Members that are not compiled yet have no name, so they are never found. */
static const struct spur_field *find_member(const struct spur_compiler *compiler,
                                            const struct spur_field *structure, const char *name)
{
    if (structure->child_count >= LARGE_STRUCTURE) {
        struct spur_buffer key = member_key(structure, name);
        const struct spur_field *member =
            key.failed ? NULL : spur_map_get(&compiler->members, key.bytes, key.size);
        spur_buffer_release(&key);
        return member;
    }
    for (uint32_t i = 0; i < structure->child_count; i++)
        if (structure->children[i].name && strcmp(structure->children[i].name, name) == 0)
            return &structure->children[i];
    return NULL;
}

static const struct spur_field *enclosing_structure(const struct spur_field *field)
{
    do
        field = field->parent;
    while (field && field->kind != SPUR_KIND_STRUCT);
    return field;
}

static const struct spur_field *child_that_holds(const struct spur_field *outer,
                                                 const struct spur_field *inner)
{
    while (inner && inner->parent != outer)
        inner = inner->parent;
    return inner;
}

static bool follow(struct search *search, const struct spur_field *field, const char *const *path);

static bool follow_options(struct search *search, const struct spur_field *field,
                           const char *const *path)
{
    const struct spur_field *current = child_that_holds(field, search->dependent);
    if (current)
        return follow(search, current, path);
    if (field->kind == SPUR_KIND_ARRAY)
        return true;
    search->depends_on_choice = true;
    for (uint32_t i = 0; i < field->child_count; i++)
        if (!follow(search, &field->children[i], path))
            return false;
    return true;
}

/* A dead end finds nothing; false is for lack of memory. */
static bool follow(struct search *search, const struct spur_field *field, const char *const *path)
{
    if (!field || field == search->dependent)
        return true;
    if (field->kind > SPUR_KIND_STRUCT)
        return follow_options(search, field, path);
    if (field->kind == SPUR_KIND_STRUCT && path < search->path_end)
        return follow(search,
                      *path ? find_member(search->compiler, field, *path)
                            : enclosing_structure(field),
                      path + 1);
    if (path < search->path_end || field->kind > SPUR_KIND_BOOL)
        return true;
    if (!SPUR_ARRAY_RESERVE(search->found, search->found_capacity, search->found_count + 1))
        return spur_error_no_memory(search->compiler->error);
    search->found[search->found_count++] = field;
    return true;
}

static bool keep_sources(const struct search *search, struct spur_step *step)
{
    struct spur_compiler *compiler = search->compiler;
    if (!search->found_count)
        return spur_error_set(compiler->error, "the length or selector of field '%s' is not found",
                              step->field->name);
    if (search->found[0]->frame == SPUR_FRAME_HEADER && compiler->scope > SPUR_SCOPE_EVENT_HEADER)
        compiler->reads_event_header = true;
    if (!search->depends_on_choice && !search->found[0]->array_depth) {
        step->source = search->found[0];
        return true;
    }
    const struct spur_field **sources =
        spur_compile_alloc(compiler, search->found_count + 1, sizeof *sources);
    if (sources)
        memcpy((void *)sources, (void *)search->found, search->found_count * sizeof *sources);
    step->sources = sources;
    return sources;
}

bool spur_compile_source(struct spur_compiler *compiler, struct spur_step *step)
{
    const struct spur_location *location = &step->field->field_class->location;
    const struct spur_field *start = enclosing_structure(step->field);
    if (location->has_origin)
        start = location->origin <= compiler->scope ? compiler->roots[location->origin] : NULL;
    struct search search = {compiler, step->field, location->path + location->path_length};
    bool resolved = follow(&search, start, location->path) && keep_sources(&search, step);
    free((void *)search.found);
    return resolved;
}
