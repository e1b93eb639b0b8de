/* Structures and variants. */
#include "ctf/tsdl/types.h"

#include <stdlib.h>

struct spur_tsdl_body {
    struct spur_draft *draft;
    struct spur_member *members;
    size_t *positions;
    size_t count, member_capacity, position_capacity;

    /* Where the members end, as long as all are numbers. C's bit fields depend on it. */
    uint64_t end_bits;
    bool end_is_unknown;
};

static bool is_integer(const struct spur_field_class *class)
{
    return class->kind == SPUR_FIELD_UNSIGNED || class->kind == SPUR_FIELD_SIGNED;
}

/* `unit name : width` packs as in C: it starts a new unit if it would cross into the next. */
static const struct spur_draft *take_bit_field(struct spur_tsdl *parser,
                                               struct spur_tsdl_body *body,
                                               const struct spur_declarator *member)
{
    const struct spur_field_class *unit = &member->type->class;
    __int128 width;
    if (!spur_tsdl_take_integer(parser, &width))
        return NULL;
    const char *problem = NULL;
    if (!is_integer(unit) || width < 1 || width > unit->length)
        problem = "must be an integer, and from 1 bit to that integer's size wide";
    else if (body->end_is_unknown || unit->alignment != unit->length)
        problem = "has no clear place here; write it as an integer with 'size' and 'align'";
    if (problem) {
        spur_source_set_error(parser->source, member->position, "the bit field '%s' %s",
                              member->name, problem);
        return NULL;
    }

    struct spur_draft *field = spur_tsdl_derive(parser, member->type, member->position);
    if (!field)
        return NULL;
    field->class.length = (uint64_t)width;
    if (body->end_bits % unit->length + width <= unit->length)
        field->class.alignment = 1;
    if (body->draft->class.alignment < unit->alignment)
        body->draft->class.alignment = unit->alignment;
    return field;
}

bool spur_tsdl_add_member(struct spur_tsdl *parser, struct spur_tsdl_body *body,
                          struct spur_declarator member)
{
    if (spur_tsdl_accept(parser, ':'))
        member.type = take_bit_field(parser, body, &member);
    if (!member.type)
        return false;
    if (!SPUR_ARRAY_RESERVE(body->members, body->member_capacity, body->count + 1) ||
        !SPUR_ARRAY_RESERVE(body->positions, body->position_capacity, body->count + 1))
        return spur_error_no_memory(parser->source->error);

    const struct spur_field_class *class = &member.type->class;
    body->members[body->count] = (struct spur_member){.name = member.name, .field_class = class};
    body->positions[body->count++] = member.position;
    body->end_is_unknown |= !is_integer(class) && class->kind != SPUR_FIELD_FLOAT;
    body->end_bits = ((body->end_bits + class->alignment - 1) & -class->alignment) + class->length;
    return true;
}

/* Shown names lose one leading underscore, unless that would make two of them the same. */
static void drop_underscores(const struct spur_tsdl_body *body, struct spur_member *members)
{
    for (size_t i = 0; i < body->count; i++) {
        const char *name = members[i].name;
        if (name[0] == '_' && name[1] != '_' && spur_draft_find(body->draft, name + 1) != SIZE_MAX)
            return;
    }
    for (size_t i = 0; i < body->count; i++)
        members[i].name += members[i].name[0] == '_';
}

static bool fill_body(struct spur_tsdl *parser, struct spur_tsdl_body *body)
{
    if (!spur_tsdl_expect(parser, '{'))
        return false;
    spur_tsdl_open_scope(parser);
    while (!spur_tsdl_accept(parser, '}'))
        if (!spur_tsdl_accept(parser, ';') && !spur_tsdl_take_members(parser, body))
            return false;
    spur_tsdl_close_scope(parser);

    struct spur_member *members =
        spur_source_copy(parser->source, body->members, body->count * sizeof *members);
    body->draft->class.members = members;
    body->draft->class.member_count = body->count;
    if (!members || !spur_draft_index_members(parser->source, body->draft, body->positions))
        return false;
    drop_underscores(body, members);
    return true;
}

static bool take_body(struct spur_tsdl *parser, struct spur_draft *draft)
{
    bool is_structure = draft->class.kind == SPUR_FIELD_STRUCT;
    struct spur_tsdl_body body = {.draft = draft, .end_is_unknown = !is_structure};
    draft->class.alignment = 1;
    draft->home = parser->home;
    if (is_structure)
        parser->home = draft;
    bool done = fill_body(parser, &body);
    parser->home = draft->home;
    free(body.members);
    free(body.positions);
    return done;
}

static bool take_minimum_alignment(struct spur_tsdl *parser, struct spur_draft *draft)
{
    if (!spur_tsdl_accept_word(parser, "align"))
        return true;
    if (!spur_tsdl_expect(parser, '('))
        return false;
    size_t position = parser->token.position;
    uint64_t bits;
    if (!spur_tsdl_take_unsigned(parser, "an alignment", &bits))
        return false;
    if (bits == 0)
        spur_source_note(parser->source, position,
                         "alignment 0 is not a power of two; it is ignored");
    else if (!spur_check_alignment(parser->source, position, bits))
        return false;
    if (draft->class.alignment < bits)
        draft->class.alignment = bits;
    return spur_tsdl_expect(parser, ')');
}

const struct spur_draft *spur_tsdl_take_struct_type(struct spur_tsdl *parser, size_t position)
{
    const char *name = NULL;
    if (!spur_tsdl_take_tag_name(parser, &name))
        return NULL;
    if (name && parser->token.kind != '{')
        return spur_tsdl_look_up(parser, position, "struct ", name);

    struct spur_draft *draft = spur_draft_create(parser->source, SPUR_FIELD_STRUCT, position);
    bool done = draft && take_body(parser, draft) && take_minimum_alignment(parser, draft) &&
                spur_draft_finish(parser->source, draft) &&
                (!name || spur_tsdl_define(parser, position, "struct ", name, draft));
    return done ? draft : NULL;
}

/* `variant name <tag>` gives a declared variant its tag at the place of use. */
static const struct spur_draft *use_named_variant(struct spur_tsdl *parser, size_t position,
                                                  const char *name, const struct spur_draft *tagged)
{
    const struct spur_draft *declared = spur_tsdl_look_up(parser, position, "variant ", name);
    if (!declared || !tagged->class.location.path_length)
        return declared;
    struct spur_draft *draft = spur_tsdl_derive(parser, declared, tagged->position);
    if (draft)
        draft->class.location = tagged->class.location;
    return draft;
}

const struct spur_draft *spur_tsdl_take_variant_type(struct spur_tsdl *parser, size_t position)
{
    const char *name = NULL;
    struct spur_draft *draft = spur_draft_create(parser->source, SPUR_FIELD_VARIANT, position);
    if (!draft || !spur_tsdl_take_tag_name(parser, &name))
        return NULL;
    if (spur_tsdl_accept(parser, '<') &&
        !(spur_tsdl_take_reference(parser, draft, "a tag") && spur_tsdl_expect(parser, '>')))
        return NULL;
    if (name && parser->token.kind != '{')
        return use_named_variant(parser, position, name, draft);

    bool done = take_body(parser, draft) &&
                (draft->class.member_count ||
                 spur_source_fail(parser->source, position, "this variant has no option")) &&
                spur_draft_finish(parser->source, draft) &&
                (!name || spur_tsdl_define(parser, position, "variant ", name, draft));
    return done ? draft : NULL;
}
