/* Declarations: a type specifier and declarators, as in C. */
#include "ctf/tsdl/types.h"

#include <string.h>

static const struct type_keyword {
    const char *word;
    const struct spur_draft *(*take)(struct spur_tsdl *parser, size_t position);
} type_keywords[] = {
    {"integer", spur_tsdl_take_integer_type}, {"floating_point", spur_tsdl_take_float_type},
    {"string", spur_tsdl_take_string_type},   {"enum", spur_tsdl_take_enum_type},
    {"struct", spur_tsdl_take_struct_type},   {"variant", spur_tsdl_take_variant_type},
};

static const struct type_keyword *at_type_keyword(const struct spur_tsdl *parser)
{
    for (size_t i = 0; i < SPUR_COUNT_OF(type_keywords); i++)
        if (spur_tsdl_at_word(parser, type_keywords[i].word))
            return &type_keywords[i];
    return NULL;
}

static enum spur_keyword_kind next_keyword_kind(const struct spur_tsdl *parser)
{
    if (parser->token.kind != SPUR_TOKEN_WORD)
        return SPUR_NOT_A_KEYWORD;
    return spur_tsdl_keyword_kind(parser->source->text + parser->token.position,
                                  parser->token.length);
}

static int kind_after_next(struct spur_tsdl *parser)
{
    return spur_tsdl_scan(parser->source, parser->token.position + parser->token.length).kind;
}

/*
 * Leaves a name such as `unsigned long` or `void *` in the parser's words. Before a declarator,
 * the last word is that declarator's, and stays.
 */
static bool take_type_name(struct spur_tsdl *parser, bool before_declarator)
{
    struct spur_buffer *words = &parser->words;
    words->size = 0;
    while (parser->token.kind == SPUR_TOKEN_WORD || (words->size && parser->token.kind == '*')) {
        if (spur_tsdl_accept_word(parser, "const"))
            continue;
        if (before_declarator && words->size && parser->token.kind == SPUR_TOKEN_WORD) {
            int after = kind_after_next(parser);
            if (after != SPUR_TOKEN_WORD && after != '*' && after != '(')
                break;
        }
        if (next_keyword_kind(parser) > SPUR_KEYWORD_OF_C)
            return spur_tsdl_expected(parser, words->size ? "';'" : "the name of a type");
        if (words->size)
            spur_buffer_append_text(words, " ");
        spur_buffer_append(words, parser->source->text + parser->token.position,
                           parser->token.length);
        spur_tsdl_advance(parser);
    }
    if (words->failed)
        return spur_error_no_memory(parser->source->error);
    return words->size || spur_tsdl_expected(parser, "the name of a type");
}

static const struct spur_draft *take_specifier(struct spur_tsdl *parser, bool before_declarator)
{
    spur_tsdl_accept_word(parser, "const");
    size_t position = parser->token.position;
    const struct type_keyword *keyword = at_type_keyword(parser);
    if (!keyword)
        return take_type_name(parser, before_declarator)
                   ? spur_tsdl_look_up(parser, position, "", parser->words.bytes)
                   : NULL;

    if (!spur_check_depth(parser->source, position, ++parser->nesting))
        return NULL;
    spur_tsdl_advance(parser);
    const struct spur_draft *type = keyword->take(parser, position);
    parser->nesting--;
    if (type)
        spur_tsdl_accept_word(parser, "const");
    return type;
}

const struct spur_draft *spur_tsdl_take_type(struct spur_tsdl *parser)
{
    return take_specifier(parser, false);
}

bool spur_tsdl_take_tag_name(struct spur_tsdl *parser, const char **name)
{
    if (parser->token.kind != SPUR_TOKEN_WORD)
        return true;
    if (next_keyword_kind(parser) != SPUR_NOT_A_KEYWORD)
        return spur_tsdl_expected(parser, "a name that is not a keyword");
    *name = spur_tsdl_take_text(parser);
    return *name != NULL;
}

static const char *after_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool split_path(struct spur_source *source, const char *dotted,
                       struct spur_location *location)
{
    size_t count = 1;
    for (const char *c = dotted; *c; c++)
        count += *c == '.';
    char *names = spur_source_copy(source, dotted, strlen(dotted));
    const char **path = SPUR_SOURCE_NEW(source, const char *, count);
    if (!names || !path)
        return false;
    for (size_t i = 0; i < count; i++)
        path[i] = strsep(&names, ".");
    location->path = path;
    location->path_length = count;
    return true;
}

bool spur_tsdl_take_reference(struct spur_tsdl *parser, struct spur_draft *draft, const char *what)
{
    static const char *const prefixes[SPUR_SCOPE_COUNT] = {
        "trace.packet.header.",  "stream.packet.context.", "stream.event.header.",
        "stream.event.context.", "event.context.",         "event.fields.",
    };
    draft->position = parser->token.position;
    if (next_keyword_kind(parser) == SPUR_KEYWORD_OF_TYPE)
        return spur_tsdl_expected(parser, what);
    if (!spur_tsdl_take_path(parser, what))
        return false;

    const char *path = parser->words.bytes, *rest = after_prefix(path, "env.");
    if (rest && draft->class.kind != SPUR_FIELD_VARIANT) {
        draft->class.extent = SPUR_EXTENT_STATIC;
        draft->length_entry = spur_source_copy(parser->source, rest, strlen(rest));
        return draft->length_entry != NULL;
    }
    struct spur_location *location = &draft->class.location;
    *location = (struct spur_location){0};
    for (int scope = 0; scope < SPUR_SCOPE_COUNT; scope++) {
        rest = after_prefix(path, prefixes[scope]);
        if (rest) {
            *location = (struct spur_location){.has_origin = true, .origin = scope};
            return split_path(parser->source, rest, location);
        }
    }
    if (!parser->home)
        spur_source_note(parser->source, draft->position,
                         "'%s' is not in scope where this type is declared; it is looked up "
                         "where the type is used",
                         path);
    return split_path(parser->source, path, location);
}

static struct spur_draft *take_subscript(struct spur_tsdl *parser)
{
    struct spur_draft *array =
        spur_draft_create(parser->source, SPUR_FIELD_ARRAY, parser->token.position);
    if (!array)
        return NULL;
    array->home = parser->home;
    array->class.alignment = 1;
    bool is_constant = spur_tsdl_at_integer(parser);
    array->class.extent = is_constant ? SPUR_EXTENT_STATIC : SPUR_EXTENT_DYNAMIC;
    bool taken = is_constant ? spur_tsdl_take_unsigned(parser, "a length", &array->class.length)
                             : spur_tsdl_take_reference(parser, array, "a length");
    return taken && spur_tsdl_expect(parser, ']') ? array : NULL;
}

/* Takes any `[length]`s. The first is the outermost array, so the type is built on the way back. */
static const struct spur_draft *take_subscripts(struct spur_tsdl *parser,
                                                const struct spur_draft *type, unsigned depth)
{
    if (!spur_tsdl_accept(parser, '['))
        return type;
    struct spur_draft *array = take_subscript(parser);
    if (!array || !spur_check_depth(parser->source, array->position, depth))
        return NULL;
    const struct spur_draft *element = take_subscripts(parser, type, depth + 1);
    if (!element)
        return NULL;
    if (element->is_character) {
        array->class.kind = SPUR_FIELD_STRING;
        array->class.alignment = 8;
    } else {
        array->class.element = &element->class;
    }
    return spur_draft_finish(parser->source, array) ? array : NULL;
}

static bool take_declarator(struct spur_tsdl *parser, const struct spur_draft *type,
                            struct spur_declarator *declarator)
{
    bool is_parenthesised = spur_tsdl_accept(parser, '(');
    declarator->position = parser->token.position;
    if (parser->token.kind != SPUR_TOKEN_WORD || next_keyword_kind(parser) == SPUR_KEYWORD_OF_TYPE)
        return spur_tsdl_expected(parser, "a name");
    declarator->name = spur_tsdl_take_text(parser);
    if (!declarator->name || (is_parenthesised && !spur_tsdl_expect(parser, ')')))
        return false;
    if (spur_tsdl_keyword_kind(declarator->name, strlen(declarator->name)) != SPUR_NOT_A_KEYWORD)
        spur_source_note(parser->source, declarator->position,
                         "'%s' is a keyword; it is taken as a name", declarator->name);
    declarator->type = take_subscripts(parser, type, 1);
    return declarator->type != NULL;
}

/* Without a body the declarators name types, as after `typedef`. */
static bool take_declarators(struct spur_tsdl *parser, const struct spur_draft *type,
                             struct spur_tsdl_body *body)
{
    do {
        struct spur_declarator declarator;
        if (!take_declarator(parser, type, &declarator))
            return false;
        if (!(body ? spur_tsdl_add_member(parser, body, declarator)
                   : spur_tsdl_define(parser, declarator.position, "", declarator.name,
                                      declarator.type)))
            return false;
    } while (spur_tsdl_accept(parser, ','));
    return spur_tsdl_expect(parser, ';');
}

static bool take_typealias(struct spur_tsdl *parser)
{
    const struct spur_draft *type = take_specifier(parser, false);
    type = type ? take_subscripts(parser, type, 1) : NULL;
    if (!type)
        return false;
    if (!spur_tsdl_accept(parser, SPUR_TOKEN_TYPE_ASSIGN))
        return spur_tsdl_expected(parser, "':='");

    size_t position = parser->token.position;
    if (!take_type_name(parser, false))
        return false;
    const char *name = spur_source_copy(parser->source, parser->words.bytes, parser->words.size);
    type = name ? take_subscripts(parser, type, 1) : NULL;
    return type && spur_tsdl_define(parser, position, "", name, type) &&
           spur_tsdl_expect(parser, ';');
}

bool spur_tsdl_take_members(struct spur_tsdl *parser, struct spur_tsdl_body *body)
{
    if (spur_tsdl_accept_word(parser, "typealias"))
        return take_typealias(parser);
    bool is_typedef = spur_tsdl_accept_word(parser, "typedef");
    bool is_spelled_out = at_type_keyword(parser) != NULL;
    const struct spur_draft *type = take_specifier(parser, true);
    if (!type)
        return false;
    if (is_typedef || spur_tsdl_accept_word(parser, "typedef"))
        return take_declarators(parser, type, NULL);

    /* The grammar lets one specifier follow another, so `struct a {} struct b {};` names both. */
    if (!body)
        return at_type_keyword(parser) || spur_tsdl_expect(parser, ';');
    if (is_spelled_out && spur_tsdl_accept(parser, ';'))
        return true;
    return take_declarators(parser, type, body);
}

bool spur_tsdl_at_declaration(const struct spur_tsdl *parser)
{
    return next_keyword_kind(parser) == SPUR_KEYWORD_OF_TYPE || spur_tsdl_at_word(parser, "const");
}

bool spur_tsdl_take_declaration(struct spur_tsdl *parser)
{
    return spur_tsdl_take_members(parser, NULL);
}
