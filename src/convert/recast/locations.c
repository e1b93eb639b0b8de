/* Following a location in the input, and writing down the same way for the output. */
#include "convert/recast/recaster.h"

static bool is_structure(const struct spur_recipe *recipe)
{
    return recipe->class.kind == SPUR_FIELD_STRUCT;
}

static const struct spur_recipe *enclosing_structure(const struct spur_recipe *recipe)
{
    do
        recipe = recipe->parent;
    while (recipe && (!is_structure(recipe) || recipe->is_wrapper));
    return recipe;
}

/* NULL unless every option on the way leads to it. */
static const struct spur_recipe *find(const struct spur_recipe *at, const char *const *path,
                                      size_t length)
{
    if (!at->child_count)
        return length ? NULL : at;
    if (is_structure(at) && !at->is_wrapper) {
        /* It is mostly near, so look from the end. */
        for (size_t i = at->child_count; length && i-- > 0;)
            if (strcmp(at->children[i].source->name, *path) == 0)
                return find(&at->children[i], path + 1, length - 1);
        return NULL;
    }
    const struct spur_recipe *found = NULL;
    for (size_t i = at->is_open ? at->child_count - 1 : 0; i < at->child_count; i++)
        if (!(found = find(&at->children[i], path, length)))
            break;
    return found;
}

static const struct spur_recipe *find_target(const struct spur_recaster *recaster,
                                             const struct spur_recipe *dependent)
{
    const struct spur_location *location = &dependent->source->field_class->location;
    const struct spur_recipe *start =
        location->has_origin ? recaster->roots[location->origin] : enclosing_structure(dependent);
    size_t outward = 0;
    for (; start && !location->path[outward]; outward++)
        start = enclosing_structure(start);
    return start ? find(start, location->path + outward, location->path_length - outward) : NULL;
}

/* The writer makes up the event header and the fields with roles, whatever they held. */
static bool keeps_its_value(const struct spur_recaster *recaster, const struct spur_recipe *target,
                            enum spur_scope scope)
{
    if (recaster->only_copies)
        return true;
    if (recaster->scope == SPUR_SCOPE_EVENT_HEADER)
        return scope == SPUR_SCOPE_EVENT_HEADER;
    return scope != SPUR_SCOPE_EVENT_HEADER && !target->source->field_class->roles;
}

static bool has_only_structures(const struct spur_recipe *inner, const struct spur_recipe *outer,
                                bool or_open_arrays)
{
    while (inner != outer && inner->parent) {
        inner = inner->parent;
        if (!is_structure(inner) &&
            !(or_open_arrays && inner->is_open && inner->class.kind == SPUR_FIELD_ARRAY))
            return false;
    }
    return true;
}

static bool is_named(const char *written, const char *name)
{
    return written &&
           (strcmp(written, name) == 0 || (written[0] == '_' && strcmp(written + 1, name) == 0));
}

/* TSDL searches outward, so a nearer field of the same name would be taken instead. */
static bool is_hidden(const char *name, const struct spur_recipe *inner,
                      const struct spur_recipe *outer)
{
    for (; inner->parent != outer; inner = inner->parent) {
        const struct spur_field_class *around = &inner->parent->class;
        if (is_named(inner->name, name))
            return true;
        for (size_t i = 0; i < around->member_count; i++)
            if (is_named(around->members[i].name, name))
                return true;
    }
    return false;
}

static size_t structures_up_to(const struct spur_recipe *inner, const struct spur_recipe *outer)
{
    size_t count = 0;
    for (; inner != outer && inner->parent; inner = inner->parent)
        count += is_structure(inner->parent);
    return count;
}

static bool write_path(struct spur_arena *arena, const struct spur_recipe *target,
                       const struct spur_recipe *start, size_t outward,
                       struct spur_location *location)
{
    size_t length = location->path_length = outward + structures_up_to(target, start);
    const char **path = SPUR_ARENA_NEW(arena, const char *, length);
    for (; path && target != start && target->parent; target = target->parent)
        if (is_structure(target->parent))
            path[--length] = target->name;
    return (location->path = path);
}

bool spur_recast_location(struct spur_recaster *recaster, const struct spur_recipe *dependent,
                          struct spur_location *location, const struct spur_recipe **target)
{
    const struct spur_location *given = &dependent->source->field_class->location;
    enum spur_scope scope = given->has_origin ? given->origin : recaster->scope;
    const struct spur_recipe *found = find_target(recaster, dependent);
    *target = NULL;
    if (!found || !keeps_its_value(recaster, found, scope))
        return true;

    const struct spur_recipe *branch = found, *root = recaster->roots[scope];
    while (branch->parent && !branch->parent->is_open)
        branch = branch->parent;
    const struct spur_recipe *shared = branch->parent;
    if (recaster->writes_tsdl && shared && has_only_structures(found, shared, false) &&
        !is_hidden(branch->name, dependent, shared)) {
        *target = found;
        *location = (struct spur_location){0};
        return write_path(recaster->arena, found, shared, structures_up_to(dependent, shared) - 1,
                          location);
    }
    /* CTF 2 always starts from a root, as Babeltrace 2.1 misreads two steps outward. */
    if ((recaster->writes_tsdl && !has_only_structures(found, root, true)) ||
        (recaster->moves_context && scope == SPUR_SCOPE_SPECIFIC_CONTEXT))
        return true;
    *target = found;
    *location = (struct spur_location){true, scope};
    return write_path(recaster->arena, found, root, 0, location);
}
