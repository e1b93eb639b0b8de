/* Fields that hold or depend on others, in the nearest form that the output has. */
#include "convert/recast/recaster.h"

#include "ctf/generate.h"

static const struct spur_field_class length_class = {
    .kind = SPUR_FIELD_UNSIGNED, .length = 32, .alignment = 8, .base = 10};
static const struct spur_field_class nothing = {.kind = SPUR_FIELD_STRUCT, .alignment = 1};

/* The members of a structure as they are made. */
struct body {
    struct spur_recipe *recipe;
    struct spur_member *members;
    struct spur_map names; /* empty until a name has to be made up */
};

/* Babeltrace takes only a single name for a tag. */
static bool suits_tsdl(const struct spur_field_class *dependent,
                       const struct spur_location *location, const struct spur_field_class *target)
{
    if (dependent->kind != SPUR_FIELD_VARIANT)
        return dependent->kind != SPUR_FIELD_OPTIONAL;
    size_t length = location->path_length;
    return !location->has_origin && (length == 1 || !location->path[length - 2]) &&
           spur_recast_match_labels(dependent, target, NULL);
}

/* Starts on a child, and finds out whether the field that it depends on will do. */
static struct spur_recipe *begin(struct spur_recaster *recaster, struct spur_recipe *parent,
                                 const struct spur_field *source, const struct spur_recipe **target)
{
    const struct spur_field_class *given = source->field_class;
    struct spur_recipe *recipe = &parent->children[parent->child_count++];
    *recipe = (struct spur_recipe){source, *given, source->name, parent};
    recipe->class.alias = NULL;
    recipe->class.roles = recaster->keeps_roles ? given->roles : 0;
    *target = NULL;
    if (!given->location.path_length || (recaster->writes_tsdl && spur_is_wide_text(given)))
        return recipe;
    if (!spur_recast_location(recaster, recipe, &recipe->class.location, target))
        return NULL;
    recipe->has_preface =
        !*target ||
        (recaster->writes_tsdl && !suits_tsdl(given, &recipe->class.location, &(*target)->class));
    return recipe;
}

static bool make_room(struct spur_recaster *recaster, struct spur_recipe *recipe, size_t count)
{
    return (recipe->children = SPUR_ARENA_NEW(recaster->arena, struct spur_recipe, count));
}

static bool recast_inner(struct spur_recaster *recaster, struct spur_recipe *parent,
                         const struct spur_field *source, const struct spur_field_class **class);

static bool recast_array(struct spur_recaster *recaster, struct spur_recipe *recipe)
{
    struct spur_field_class *class = &recipe->class;
    bool is_more_aligned = class->alignment > class->element->alignment;
    if (!make_room(recaster, recipe, 1) ||
        !recast_inner(recaster, recipe, recipe->source->children, &class->element))
        return false;
    recaster->changed_layout |= recaster->writes_tsdl && is_more_aligned;
    if (recaster->writes_tsdl || class->alignment < class->element->alignment)
        class->alignment = class->element->alignment;
    return true;
}

static bool recast_optional(struct spur_recaster *recaster, struct spur_recipe *recipe,
                            const struct spur_field_class **preface)
{
    struct spur_field_class *class = &recipe->class;
    const struct spur_field_class *element;
    struct spur_member *options = SPUR_ARENA_NEW(recaster->arena, struct spur_member, 2);
    if (!options || !make_room(recaster, recipe, 1))
        return false;
    options[0] = (struct spur_member){"none", &nothing};
    options[1].name = "some";
    if (recaster->writes_tsdl) {
        recaster->changes[SPUR_CHANGE_TO_VARIANT]++;
        *class = (struct spur_field_class){SPUR_FIELD_VARIANT, .alignment = 1, .members = options,
                                           .member_count = 2};
    }
    if ((recipe->has_preface && !(*preface = spur_recast_make_tag(recaster, options, 2))) ||
        !recast_inner(recaster, recipe, recipe->source->children, &element))
        return false;
    options[1].field_class = element;
    if (!recaster->writes_tsdl) {
        class->element = element;
        class->selector_values = *preface ? options[1].selector_values : class->selector_values;
    }
    return true;
}

static bool recast_variant(struct spur_recaster *recaster, struct spur_recipe *recipe,
                           const struct spur_recipe *tag, const struct spur_field_class **preface)
{
    struct spur_field_class *class = &recipe->class;
    const struct spur_field_class *given = recipe->source->field_class;
    size_t count = given->member_count;
    struct spur_member *options =
        spur_arena_copy(recaster->arena, given->members, count * sizeof *options);
    class->members = options;
    if (!options || !make_room(recaster, recipe, count) ||
        (recipe->has_preface && !(*preface = spur_recast_make_tag(recaster, options, count))))
        return false;
    if (recaster->writes_tsdl && !recipe->has_preface)
        spur_recast_match_labels(given, &tag->class, options);
    for (size_t i = 0; i < count; i++) {
        const char *was = given->members[i].name, *is = options[i].name;
        recaster->changes[SPUR_CHANGE_NAME] +=
            was && strcmp(was, is) != 0 && (is[0] != '_' || strcmp(was, is + 1) != 0);
        if (!recast_inner(recaster, recipe, &recipe->source->children[i], &options[i].field_class))
            return false;
    }
    return recaster->writes_tsdl || recipe->has_preface ||
           spur_recast_separate_options(recaster, options, &class->member_count,
                                        class->selector_is_signed);
}

static bool recast_structure(struct spur_recaster *recaster, struct spur_recipe *recipe);

static bool recast_contents(struct spur_recaster *recaster, struct spur_recipe *recipe,
                            const struct spur_recipe *target,
                            const struct spur_field_class **preface)
{
    switch (recipe->class.kind) {
    case SPUR_FIELD_STRUCT:
        return recast_structure(recaster, recipe);
    case SPUR_FIELD_ARRAY:
        return recast_array(recaster, recipe);
    case SPUR_FIELD_OPTIONAL:
        return recast_optional(recaster, recipe, preface);
    case SPUR_FIELD_VARIANT:
        return recast_variant(recaster, recipe, target, preface);
    default:
        return !recaster->writes_tsdl || spur_recast_leaf(recaster, &recipe->class);
    }
}

/* Sets `*preface` to the tag that it needs, if any. */
static bool finish(struct spur_recaster *recaster, struct spur_recipe *recipe,
                   const struct spur_recipe *target, const struct spur_field_class **preface)
{
    *preface = NULL;
    recipe->is_open = true;
    bool done = recast_contents(recaster, recipe, target, preface);
    recipe->is_open = false;
    return done;
}

static const char *make_up_name(struct spur_recaster *recaster, struct body *body, const char *name)
{
    const struct spur_field_class *given = body->recipe->source->field_class;
    size_t count = body->names.entries || body->recipe->is_wrapper ? 0 : given->member_count;
    for (size_t i = 0; i < count; i++)
        if (!spur_name_unique(recaster->arena, &body->names, given->members[i].name))
            return NULL;
    return spur_name_unique(recaster->arena, &body->names, name);
}

static const char *name_member(struct spur_recaster *recaster, struct body *body,
                               const struct spur_recipe *member)
{
    if (body->recipe->is_wrapper)
        return "value";
    if (member->class.roles)
        return recaster->writes_tsdl ? spur_recast_role_name(recaster->scope, member->class.roles)
                                     : member->name;
    bool is_reserved = recaster->scope == SPUR_SCOPE_PACKET_CONTEXT && !body->recipe->parent &&
                       spur_recast_role_of(recaster->scope, member->name);
    if (!recaster->writes_tsdl || (!is_reserved && spur_tsdl_can_name_member(member->name)))
        return member->name;
    recaster->changes[SPUR_CHANGE_NAME]++;
    const char *name = spur_name_identifier(recaster->arena, "", member->name);
    if (name && spur_recast_role_of(recaster->scope, name))
        name = spur_arena_format(recaster->arena, "%s_field", name);
    return make_up_name(recaster, body, name);
}

static void add_member(struct body *body, const char *name, const struct spur_field_class *class)
{
    struct spur_field_class *structure = &body->recipe->class;
    body->members[structure->member_count++] = (struct spur_member){name, class};
    if (class->alignment > structure->alignment)
        structure->alignment = class->alignment;
}

static bool add_preface(struct spur_recaster *recaster, struct body *body,
                        struct spur_recipe *member, const struct spur_field_class *tag)
{
    const char *name = make_up_name(
        recaster, body,
        spur_arena_format(recaster->arena, "%s_%s", member->name, tag ? "tag" : "length"));
    const char **path = SPUR_ARENA_NEW(recaster->arena, const char *, 1);
    if (!name || !path)
        return false;
    spur_recast_change_layout(recaster, SPUR_CHANGE_PREFACE);
    *path = name;
    member->class.location = (struct spur_location){.path = path, .path_length = 1};
    member->class.selector_is_signed = false;
    add_member(body, name, tag ? tag : &length_class);
    return true;
}

static bool recast_member(struct spur_recaster *recaster, struct body *body,
                          const struct spur_field *source)
{
    const struct spur_recipe *target;
    const struct spur_field_class *tag;
    struct spur_recipe *member = begin(recaster, body->recipe, source, &target);
    if (member && source->field_class->roles && !recaster->keeps_roles) {
        recaster->changes[SPUR_CHANGE_HIDDEN_FIELD] += recaster->scope > SPUR_SCOPE_EVENT_HEADER;
        recaster->changed_layout = true;
        return true;
    }
    if (!member || !(member->name = name_member(recaster, body, member)) ||
        !finish(recaster, member, target, &tag) ||
        (member->has_preface && !add_preface(recaster, body, member, tag)))
        return false;
    add_member(body, member->name, &member->class);
    return true;
}

static bool recast_structure(struct spur_recaster *recaster, struct spur_recipe *recipe)
{
    const struct spur_field *source = recipe->source;
    size_t count = recipe->is_wrapper ? 1 : source->child_count, shown = 0, hidden = count;
    struct body body = {recipe, SPUR_ARENA_NEW(recaster->arena, struct spur_member, 2 * count)};
    recipe->class.members = body.members;
    recipe->class.member_count = 0;
    bool going = body.members && make_room(recaster, recipe, count);
    for (size_t i = 0; going && i < count; i++) {
        /* A plan lists the members that have roles last, and backwards. */
        const struct spur_field *member =
            recipe->is_wrapper
                ? source
                : &source->children[source->field_class->members[i].field_class->roles ? --hidden
                                                                                       : shown++];
        going = recast_member(recaster, &body, member);
    }
    spur_map_release(&body.names);
    return going;
}

/* An element or an option has no place for a preface, so it gets a structure if it needs one. */
static bool recast_inner(struct spur_recaster *recaster, struct spur_recipe *parent,
                         const struct spur_field *source, const struct spur_field_class **class)
{
    const struct spur_recipe *target;
    const struct spur_field_class *tag;
    struct spur_recipe *recipe = begin(recaster, parent, source, &target);
    if (!recipe)
        return false;
    if (recipe->has_preface)
        *recipe = (struct spur_recipe){
            source, {SPUR_FIELD_STRUCT, .alignment = 1}, .parent = parent, .is_wrapper = true};
    recaster->changed_layout |= source->field_class->roles != recipe->class.roles;
    *class = &recipe->class;
    return finish(recaster, recipe, target, &tag);
}

bool spur_recast_scope(struct spur_recaster *recaster, enum spur_scope scope,
                       const struct spur_field *source, bool keeps_roles)
{
    recaster->roots[scope] = NULL;
    if (!source)
        return true;
    struct spur_recipe *root = SPUR_ARENA_NEW(recaster->arena, struct spur_recipe, 1);
    if (!root)
        return false;
    *root = (struct spur_recipe){source,
                                 {SPUR_FIELD_STRUCT, .alignment = source->field_class->alignment}};
    recaster->roots[scope] = root;
    recaster->scope = scope;
    recaster->keeps_roles = keeps_roles;
    const struct spur_field_class *tag;
    return finish(recaster, root, NULL, &tag);
}

const struct spur_field_class *spur_recipe_class(const struct spur_recipe *recipe)
{
    return recipe ? &recipe->class : NULL;
}
