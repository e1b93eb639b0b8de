#include "write/field_place.h"

#include "base/buffer.h"
#include "ctf/metadata.h"

static bool is_member(const struct spur_field_place *place)
{
    return place->outer && place->outer->given->kind == SPUR_KIND_STRUCT;
}

static bool has_name(const struct spur_field_place *place)
{
    return is_member(place) || (place->outer && place->outer->given->kind == SPUR_KIND_VARIANT);
}

static void append_path(const struct spur_field_place *place, struct spur_buffer *path)
{
    if (!place->outer)
        return;
    append_path(place->outer, path);
    if (has_name(place))
        spur_buffer_format(path, "%s%s", path->size ? "." : "", place->given->name);
}

bool spur_place_blame(const struct spur_field_place *place)
{
    struct spur_buffer path = {0};
    append_path(place, &path);
    if (path.size)
        spur_error_prefix(place->builder->error, "field '%s%s'", path.size > 200 ? "..." : "",
                          path.bytes + (path.size > 200 ? path.size - 200 : 0));
    spur_buffer_release(&path);
    return false;
}

void *spur_place_allocate(const struct spur_field_place *place, size_t count, size_t size)
{
    void *memory = spur_arena_alloc(place->builder->arena, count ? count : 1, size);
    if (!memory)
        spur_error_no_memory(place->builder->error);
    return memory;
}

/* Backwards, since a length is mostly just before its user. */
static const struct spur_member *find_member(const struct spur_field_class *structure,
                                             const char *name, size_t size)
{
    for (size_t i = structure->kind == SPUR_FIELD_STRUCT ? structure->member_count : 0; i-- > 0;)
        if (strncmp(structure->members[i].name, name, size) == 0 &&
            !structure->members[i].name[size])
            return &structure->members[i];
    return NULL;
}

struct way {
    const char *names[2 * SPUR_METADATA_MAX_DEPTH];
    size_t length;
};

/* Adds the names to the way, and returns the field; NULL if there is none. */
static const struct spur_field_class *descend(const struct spur_field_class *structure,
                                              const char *path, struct way *way)
{
    size_t size = strlen(path);
    const struct spur_member *member = find_member(structure, path, size);
    if (!member) {
        size = strcspn(path, ".");
        member = find_member(structure, path, size);
    }
    if (!member)
        return NULL;
    way->names[way->length++] = member->name;
    return path[size] ? descend(member->field_class, path + size + 1, way) : member->field_class;
}

static void add_way_from_root(const struct spur_field_place *place, struct way *way)
{
    if (!place->outer)
        return;
    add_way_from_root(place->outer, way);
    if (is_member(place))
        way->names[way->length++] =
            place->outer->field->members[place->outer->field->member_count].name;
}

/* The nearest structure that has the path's first name decides, as it does for TSDL's readers. */
static const struct spur_field_class *search(const struct spur_field_place *place, struct way *way)
{
    struct spur_location *location = &place->field->location;
    size_t outward = 0;
    for (const struct spur_field_place *outer = place->outer; outer; outer = outer->outer) {
        if (outer->field->kind != SPUR_FIELD_STRUCT)
            continue;
        /* Babeltrace 2.1 misreads two steps outward in CTF 2. */
        location->has_origin = outward && place->builder->ctf_version == 2;
        location->origin = place->scope;
        *way = (struct way){.length = location->has_origin ? 0 : outward};
        if (location->has_origin)
            add_way_from_root(outer, way);
        size_t before = way->length;
        const struct spur_field_class *found = descend(outer->field, place->given->depends_on, way);
        if (way->length > before)
            return found;
        outward++;
    }
    location->has_origin = true;
    way->length = 0;
    for (int scope = (int)place->scope - 1; scope >= SPUR_SCOPE_PACKET_CONTEXT; scope--) {
        const struct spur_field_class *root = place->builder->scopes[scope];
        const struct spur_field_class *found =
            root ? descend(root, place->given->depends_on, way) : NULL;
        location->origin = scope;
        if (way->length)
            return found;
    }
    return NULL;
}

/* Babeltrace's search outward stops at the field itself, or at one that holds it. */
static bool is_hidden(const struct spur_field_place *place, const struct way *way)
{
    size_t outward = 0;
    while (!way->names[outward])
        outward++;
    for (size_t left = outward; left; place = place->outer) {
        if (has_name(place) && strcmp(place->given->name, way->names[outward]) == 0)
            return true;
        left -= is_member(place);
    }
    return false;
}

/* TSDL allows these, but Babeltrace then cannot open the trace. */
static bool check_tsdl_way(const struct spur_field_place *place, const struct way *way)
{
    if (place->scope == SPUR_SCOPE_SPECIFIC_CONTEXT)
        return SPUR_PLACE_REFUSE(place,
                                 "in CTF 1.8 it cannot depend on another field; write CTF 2");
    if (is_hidden(place, way))
        return SPUR_PLACE_REFUSE(
            place, "in CTF 1.8 its own path must not repeat the name that it depends on");
    return place->field->kind != SPUR_FIELD_VARIANT ||
           !(place->field->location.has_origin || strchr(place->given->depends_on, '.')) ||
           SPUR_PLACE_REFUSE(
               place,
               "in CTF 1.8 its selector must be a member of a structure around it; write CTF 2");
}

const struct spur_field_class *spur_place_locate(const struct spur_field_place *place)
{
    struct way way = {0};
    const struct spur_field_class *source = search(place, &way);
    if (!source || source->roles) {
        (void)SPUR_PLACE_REFUSE(place, "it depends on '%s', and no such field comes before it",
                                place->given->depends_on);
        return NULL;
    }
    if (place->builder->ctf_version == 1 && !check_tsdl_way(place, &way))
        return NULL;
    const char **path = (const char **)spur_place_allocate(place, way.length, sizeof *path);
    if (!path)
        return NULL;
    memcpy((void *)path, (const void *)way.names, way.length * sizeof *path);
    place->field->location.path = path;
    place->field->location.path_length = way.length;
    place->field->selector_is_signed = source->kind == SPUR_FIELD_SIGNED;
    return source;
}
