/* From field classes to nodes and steps. */
#include "write/program.h"

#include "base/buffer.h"

#include <inttypes.h>
#include <stdlib.h>

struct compiler {
    struct spur_write_program *program;
    struct spur_node **roots;
    struct spur_arena *arena;
    struct spur_error *error;
    struct spur_write_step *steps;
    size_t step_count, step_capacity;
    uint64_t known_alignment; /* of the position, whatever the values */
};

static bool add_step(struct compiler *compiler, enum spur_operation operation,
                     const struct spur_node *node)
{
    if (!SPUR_ARRAY_RESERVE(compiler->steps, compiler->step_capacity, compiler->step_count + 1))
        return spur_error_no_memory(compiler->error);
    compiler->steps[compiler->step_count++] = (struct spur_write_step){
        .operation = operation, .slot = node ? node->slot : 0, .node = node};
    return true;
}

/* ---- Lengths and selectors ---- */

static struct spur_node *enclosing_structure(const struct spur_node *node)
{
    struct spur_node *outer = node->parent;
    while (outer && outer->field->kind != SPUR_FIELD_STRUCT)
        outer = outer->parent;
    return outer;
}

static const struct spur_node *child_that_holds(const struct spur_node *outer,
                                                const struct spur_node *inner)
{
    while (inner && inner->parent != outer)
        inner = inner->parent;
    return inner;
}

/* Backwards, since a length is mostly just before its user. */
static const struct spur_node *find_member(const struct spur_node *structure, const char *name)
{
    for (size_t i = structure->child_count; i-- > 0;)
        if (strcmp(structure->children[i].name, name) == 0)
            return &structure->children[i];
    return NULL;
}

static bool add_source(struct compiler *compiler, struct spur_node *user,
                       const struct spur_node *node, const struct spur_node *fork)
{
    struct spur_source_list *source = SPUR_ARENA_NEW(compiler->arena, struct spur_source_list, 1);
    if (!source)
        return spur_error_no_memory(compiler->error);
    *source = (struct spur_source_list){node, fork, user->sources};
    user->sources = source;
    compiler->program->frames_read |= 1u << node->frame;
    return true;
}

/* A dead end finds nothing; false is for lack of memory. */
static bool follow(struct compiler *compiler, struct spur_node *user, const struct spur_node *node,
                   size_t step, const struct spur_node *fork)
{
    if (!node || node == user)
        return true;
    const struct spur_location *location = &user->field->location;
    enum spur_field_kind kind = node->field->kind;
    if (kind > SPUR_FIELD_STRUCT) {
        const struct spur_node *current = child_that_holds(node, user);
        if (current)
            return follow(compiler, user, current, step, fork);
        for (size_t i = 0; kind != SPUR_FIELD_ARRAY && i < node->child_count; i++)
            if (!follow(compiler, user, &node->children[i], step, fork ? fork : node))
                return false;
        return true;
    }
    if (step == location->path_length)
        return kind < SPUR_FIELD_BOOL || kind > SPUR_FIELD_SIGNED ||
               add_source(compiler, user, node, fork);
    if (kind != SPUR_FIELD_STRUCT)
        return true;
    const char *name = location->path[step];
    return follow(compiler, user, name ? find_member(node, name) : enclosing_structure(node),
                  step + 1, fork);
}

static bool find_sources(struct compiler *compiler, struct spur_node *node)
{
    const struct spur_location *location = &node->field->location;
    const struct spur_node *start =
        location->has_origin ? compiler->roots[location->origin] : enclosing_structure(node);
    return follow(compiler, node, start, 0, NULL) &&
           (node->sources ||
            spur_error_set(compiler->error, "the length or selector of field '%s' is not found",
                           node->name));
}

/* ---- Steps ---- */

static bool align(struct compiler *compiler, uint64_t alignment)
{
    struct spur_write_program *program = compiler->program;
    if (alignment > program->largest_alignment)
        program->largest_alignment = alignment;
    if (alignment <= compiler->known_alignment)
        return true;
    compiler->known_alignment = alignment;
    if (!add_step(compiler, SPUR_OPERATION_ALIGN, NULL))
        return false;
    compiler->steps[compiler->step_count - 1].mask = alignment - 1;
    return true;
}

static enum spur_operation operation_for_number(const struct spur_field_class *field,
                                                uint64_t known_alignment)
{
    bool is_float = field->kind == SPUR_FIELD_FLOAT;
    if (field->extent != SPUR_EXTENT_STATIC || field->length % 8 || known_alignment < 8 ||
        field->bits_reversed || field->kind == SPUR_FIELD_BOOL)
        return SPUR_OPERATION_NUMBER;
    if (is_float && field->length != 64)
        return field->length == 32 && !field->big_endian ? SPUR_OPERATION_SINGLE
                                                         : SPUR_OPERATION_NUMBER;
    return field->big_endian ? SPUR_OPERATION_BIG : SPUR_OPERATION_LITTLE;
}

static bool is_filled_in(const struct spur_node *node)
{
    return node->field->roles && node->frame != SPUR_WRITE_FRAME_HEADER;
}

static bool compile_number(struct compiler *compiler, const struct spur_node *node)
{
    const struct spur_field_class *field = node->field;
    bool is_fixed = field->extent == SPUR_EXTENT_STATIC;
    uint64_t bits = is_fixed ? field->length : 64;
    if (bits < 1 || bits > 64)
        return spur_error_set(compiler->error,
                              "field '%s' has %" PRIu64 " bits; the limit for a number is 64",
                              node->name, bits);
    if (!add_step(compiler,
                  is_filled_in(node) ? SPUR_OPERATION_ROLE
                                     : operation_for_number(field, compiler->known_alignment),
                  node))
        return false;

    struct spur_write_step *step = &compiler->steps[compiler->step_count - 1];
    step->bits = bits;
    step->mask = spur_mask_of(bits);
    step->bias = field->kind == SPUR_FIELD_SIGNED ? UINT64_C(1) << (bits - 1) : 0;
    step->kind = field->kind == SPUR_FIELD_SIGNED  ? SPUR_KIND_SIGNED
                 : field->kind == SPUR_FIELD_FLOAT ? SPUR_KIND_FLOAT
                                                   : SPUR_KIND_UNSIGNED;
    if (is_fixed)
        compiler->program->byte_orders |= 1u << field->big_endian;
    uint64_t granule = is_fixed ? bits & -bits : 8;
    if (granule < compiler->known_alignment)
        compiler->known_alignment = granule;
    return true;
}

static bool compile_bytes(struct compiler *compiler, const struct spur_node *node)
{
    const struct spur_field_class *field = node->field;
    bool is_text = field->extent == SPUR_EXTENT_TERMINATED && field->encoding == SPUR_ENCODING_UTF8;
    compiler->known_alignment = 8;
    return add_step(compiler,
                    is_filled_in(node) ? SPUR_OPERATION_ROLE
                    : is_text          ? SPUR_OPERATION_TEXT
                                       : SPUR_OPERATION_BYTES,
                    node);
}

static bool compile_node(struct compiler *compiler, struct spur_node *node);

static bool compile_child(struct compiler *compiler, struct spur_node *parent)
{
    const struct spur_field_class *field = parent->field;
    struct spur_member member = {NULL, field->element};
    if (!member.field_class)
        member = field->members[parent->child_count];
    struct spur_node *child = &parent->children[parent->child_count++];
    child->field = member.field_class;
    child->name = member.name ? member.name : parent->name;
    child->parent = parent;
    return compile_node(compiler, child);
}

static bool compile_array(struct compiler *compiler, struct spur_node *node)
{
    size_t opening = compiler->step_count;
    compiler->program->slot_count++;
    compiler->known_alignment = 1;
    if (!add_step(compiler, SPUR_OPERATION_ARRAY, node) || !compile_child(compiler, node) ||
        !add_step(compiler, SPUR_OPERATION_REPEAT, node))
        return false;
    compiler->steps[opening].after = compiler->step_count;
    compiler->known_alignment = 1;
    return true;
}

static bool compile_choice(struct compiler *compiler, struct spur_node *node, size_t option_count)
{
    size_t opening = compiler->step_count;
    uint64_t before = compiler->known_alignment, after = before;
    if (!add_step(compiler, SPUR_OPERATION_CHOOSE, node))
        return false;
    for (size_t i = 0; i < option_count; i++) {
        compiler->known_alignment = before;
        if ((i && !add_step(compiler, SPUR_OPERATION_JUMP, node)) || !compile_child(compiler, node))
            return false;
        if (compiler->known_alignment < after)
            after = compiler->known_alignment;
    }
    /* The step before each option leaves the choice. */
    compiler->steps[opening].after = compiler->step_count;
    for (size_t i = 1; i < option_count; i++)
        compiler->steps[node->children[i].first_step - 1].after = compiler->step_count;
    compiler->known_alignment = after;
    return true;
}

static bool compile_node(struct compiler *compiler, struct spur_node *node)
{
    const struct spur_field_class *field = node->field;
    bool is_choice = field->kind == SPUR_FIELD_OPTIONAL || field->kind == SPUR_FIELD_VARIANT;
    node->frame = compiler->program->frame;
    node->slot = compiler->program->slot_count++;
    node->first_step = compiler->step_count;
    compiler->program->roles |= field->roles;
    if ((is_choice || field->extent == SPUR_EXTENT_DYNAMIC) && !find_sources(compiler, node))
        return false;
    if (!is_choice && !align(compiler, field->alignment))
        return false;
    if (field->kind <= SPUR_FIELD_FLOAT)
        return compile_number(compiler, node);
    if (field->kind <= SPUR_FIELD_BLOB)
        return compile_bytes(compiler, node);

    size_t count = field->element ? 1 : field->member_count;
    if (!count)
        return true;
    if (!(node->children = SPUR_ARENA_NEW(compiler->arena, struct spur_node, count)))
        return spur_error_no_memory(compiler->error);
    if (is_choice)
        return compile_choice(compiler, node, count);
    if (field->kind == SPUR_FIELD_ARRAY)
        return compile_array(compiler, node);
    while (node->child_count < count)
        if (!compile_child(compiler, node))
            return false;
    return true;
}

static bool compile_scope(struct compiler *compiler, enum spur_scope scope,
                          const struct spur_field_class *field)
{
    if (!field)
        return true;
    struct spur_node *root = SPUR_ARENA_NEW(compiler->arena, struct spur_node, 1);
    if (!root)
        return spur_error_no_memory(compiler->error);
    *root = (struct spur_node){.field = field, .name = ""};
    compiler->roots[scope] = root;
    if (!compiler->program->slot_count && field->alignment)
        compiler->program->first_alignment = field->alignment;
    return compile_node(compiler, root);
}

bool spur_write_program_compile(struct spur_write_program *program, enum spur_write_frame frame,
                                const struct spur_field_class *const scopes[SPUR_SCOPE_COUNT],
                                struct spur_node *roots[SPUR_SCOPE_COUNT], struct spur_arena *arena,
                                struct spur_error *error)
{
    static const enum spur_scope first_scopes[] = {SPUR_SCOPE_PACKET_HEADER,
                                                   SPUR_SCOPE_EVENT_HEADER,
                                                   SPUR_SCOPE_COMMON_CONTEXT, SPUR_SCOPE_COUNT};
    *program =
        (struct spur_write_program){.frame = frame, .first_alignment = 1, .largest_alignment = 1};
    struct compiler compiler = {program, roots, arena, error, .known_alignment = 1};
    bool is_done = true;
    for (enum spur_scope scope = first_scopes[frame]; is_done && scope < first_scopes[frame + 1];
         scope++)
        is_done = compile_scope(&compiler, scope, scopes[scope]);
    if (is_done && add_step(&compiler, SPUR_OPERATION_END, NULL)) {
        program->steps =
            spur_arena_copy(arena, compiler.steps, compiler.step_count * sizeof *compiler.steps);
        if (!program->steps)
            spur_error_no_memory(error);
    }
    free(compiler.steps);
    return program->steps;
}
