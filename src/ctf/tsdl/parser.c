#include "ctf/tsdl/parser.h"

#include <stdlib.h>
#include <string.h>

/* One definition of a name. The map holds the innermost. */
struct spur_type_name {
    const char *key;
    const struct spur_draft *draft;
    unsigned scope_depth;
    struct spur_type_name *hidden; /* the same name in an outer scope */
    struct spur_type_name *older;
};

void spur_tsdl_release(struct spur_tsdl *parser)
{
    spur_map_release(&parser->type_names);
    spur_arena_release(&parser->scratch);
    spur_buffer_release(&parser->words);
    free((void *)parser->native_drafts);
}

void spur_tsdl_advance(struct spur_tsdl *parser)
{
    if (parser->token.kind != SPUR_TOKEN_BAD)
        parser->token =
            spur_tsdl_scan(parser->source, parser->token.position + parser->token.length);
}

static const char *token_start(const struct spur_tsdl *parser)
{
    return parser->source->text + parser->token.position;
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return text[0] == word[0] && strlen(word) == length && memcmp(text, word, length) == 0;
}

bool spur_tsdl_at_word(const struct spur_tsdl *parser, const char *word)
{
    return parser->token.kind == SPUR_TOKEN_WORD &&
           is_word(token_start(parser), parser->token.length, word);
}

bool spur_tsdl_accept(struct spur_tsdl *parser, int kind)
{
    if (parser->token.kind != kind)
        return false;
    spur_tsdl_advance(parser);
    return true;
}

bool spur_tsdl_accept_word(struct spur_tsdl *parser, const char *word)
{
    return spur_tsdl_at_word(parser, word) && spur_tsdl_accept(parser, SPUR_TOKEN_WORD);
}

void spur_tsdl_set_expected(struct spur_tsdl *parser, const char *what)
{
    const struct spur_token *token = &parser->token;
    if (token->kind == SPUR_TOKEN_END)
        spur_source_set_error(parser->source, token->position,
                              "expected %s, but the metadata ends here", what);
    else if (token->kind != SPUR_TOKEN_BAD)
        spur_source_set_error(parser->source, token->position, "expected %s, found '%.*s'", what,
                              token->length < 40 ? (int)token->length : 40, token_start(parser));
}

bool spur_tsdl_expect(struct spur_tsdl *parser, char punctuation)
{
    const char quoted[] = {'\'', punctuation, '\'', '\0'};
    return spur_tsdl_accept(parser, punctuation) || spur_tsdl_expected(parser, quoted);
}

const char *spur_tsdl_take_text(struct spur_tsdl *parser)
{
    const char *text = spur_tsdl_token_text(parser->source, &parser->token);
    if (text)
        spur_tsdl_advance(parser);
    return text;
}

bool spur_tsdl_take_path(struct spur_tsdl *parser, const char *what)
{
    parser->words.size = 0;
    for (;;) {
        if (parser->token.kind != SPUR_TOKEN_WORD)
            return spur_tsdl_expected(parser, parser->words.size ? "a name" : what);
        spur_buffer_append(&parser->words, token_start(parser), parser->token.length);
        spur_tsdl_advance(parser);
        if (!spur_tsdl_accept(parser, '.'))
            return !parser->words.failed || spur_error_no_memory(parser->source->error);
        spur_buffer_append_text(&parser->words, ".");
    }
}

bool spur_tsdl_at_integer(const struct spur_tsdl *parser)
{
    int kind = parser->token.kind;
    return kind == SPUR_TOKEN_NUMBER || kind == '-' || kind == '+' || kind == '(';
}

bool spur_tsdl_take_integer(struct spur_tsdl *parser, __int128 *value)
{
    bool is_negative = false;
    size_t parentheses = 0;
    for (; spur_tsdl_at_integer(parser) && parser->token.kind != SPUR_TOKEN_NUMBER;
         spur_tsdl_advance(parser)) {
        is_negative ^= parser->token.kind == '-';
        parentheses += parser->token.kind == '(';
    }
    *value = is_negative ? -(__int128)parser->token.number : (__int128)parser->token.number;
    if (!spur_tsdl_accept(parser, SPUR_TOKEN_NUMBER))
        return spur_tsdl_expected(parser, "an integer");
    for (; parentheses; parentheses--)
        if (!spur_tsdl_expect(parser, ')'))
            return false;
    return true;
}

bool spur_tsdl_take_unsigned(struct spur_tsdl *parser, const char *what, uint64_t *value)
{
    size_t position = parser->token.position;
    __int128 integer;
    if (!spur_tsdl_take_integer(parser, &integer))
        return false;
    *value = (uint64_t)integer;
    return integer >= 0 ||
           spur_source_fail(parser->source, position, "%s cannot be negative", what);
}

static bool is_among(const char *word, size_t length, const char *const *list)
{
    while (*list && !is_word(word, length, *list))
        list++;
    return *list != NULL;
}

enum spur_keyword_kind spur_tsdl_keyword_kind(const char *word, size_t length)
{
    static const char *const of_c[] = {"char",  "const",    "double",     "float",    "int",
                                       "long",  "short",    "signed",     "unsigned", "void",
                                       "_Bool", "_Complex", "_Imaginary", NULL};
    static const char *const of_block[] = {"align", "callsite", "clock", "env",
                                           "event", "stream",   "trace", NULL};
    static const char *const of_type[] = {"enum",    "floating_point", "integer",
                                          "string",  "struct",         "typealias",
                                          "typedef", "variant",        NULL};
    if (is_among(word, length, of_c))
        return SPUR_KEYWORD_OF_C;
    if (is_among(word, length, of_block))
        return SPUR_KEYWORD_OF_BLOCK;
    return is_among(word, length, of_type) ? SPUR_KEYWORD_OF_TYPE : SPUR_NOT_A_KEYWORD;
}

void spur_tsdl_open_scope(struct spur_tsdl *parser)
{
    parser->scope_depth++;
}

void spur_tsdl_close_scope(struct spur_tsdl *parser)
{
    struct spur_type_name *name = parser->newest_name;
    /* The keys are in the map already, so putting them again cannot fail. */
    for (; name && name->scope_depth == parser->scope_depth; name = name->older)
        spur_map_put(&parser->type_names, name->key, strlen(name->key), name->hidden);
    parser->newest_name = name;
    parser->scope_depth--;
}

static const char *key_of(struct spur_tsdl *parser, const char *space, const char *name)
{
    const char *key = spur_arena_format(&parser->scratch, "%s%s", space, name);
    if (!key)
        spur_error_no_memory(parser->source->error);
    return key;
}

bool spur_tsdl_define(struct spur_tsdl *parser, size_t position, const char *space,
                      const char *name, const struct spur_draft *draft)
{
    const char *key = key_of(parser, space, name);
    if (!key)
        return false;
    struct spur_type_name *hidden = spur_map_get(&parser->type_names, key, strlen(key));
    if (hidden && hidden->scope_depth == parser->scope_depth)
        return spur_source_fail(parser->source, position, "the type '%s' is already defined", key);

    struct spur_type_name *entry = SPUR_ARENA_NEW(&parser->scratch, struct spur_type_name, 1);
    if (!entry || !spur_map_put(&parser->type_names, key, strlen(key), entry))
        return spur_error_no_memory(parser->source->error);
    *entry = (struct spur_type_name){key, draft, parser->scope_depth, hidden, parser->newest_name};
    parser->newest_name = entry;
    return true;
}

const struct spur_draft *spur_tsdl_look_up(struct spur_tsdl *parser, size_t position,
                                           const char *space, const char *name)
{
    const char *key = *space ? key_of(parser, space, name) : name;
    if (!key)
        return NULL;
    const struct spur_type_name *entry = spur_map_get(&parser->type_names, key, strlen(key));
    if (!entry)
        spur_source_set_error(parser->source, position, "unknown type '%s'", key);
    return entry ? entry->draft : NULL;
}

struct spur_draft *spur_tsdl_derive(struct spur_tsdl *parser, const struct spur_draft *original,
                                    size_t position)
{
    struct spur_draft *draft = spur_source_copy(parser->source, original, sizeof *original);
    if (!draft)
        return NULL;
    draft->position = position;
    draft->home = parser->home;
    if (draft->has_native_order) {
        if (!SPUR_ARRAY_RESERVE(parser->native_drafts, parser->native_capacity,
                                parser->native_count + 1)) {
            spur_error_no_memory(parser->source->error);
            return NULL;
        }
        parser->native_drafts[parser->native_count++] = draft;
    }
    return draft;
}
