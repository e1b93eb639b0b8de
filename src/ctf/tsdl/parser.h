/*
 * The TSDL parser's state, and what its parts share. It descends recursively with one token of
 * lookahead. Whatever returns false or NULL has set the source's error.
 */
#pragma once

#include "base/buffer.h"
#include "ctf/parse/draft.h"
#include "ctf/tsdl/lexer.h"

struct spur_tsdl {
    struct spur_source *source;
    struct spur_token token; /* the next one */
    unsigned nesting;
    const struct spur_draft *home; /* the innermost structure whose body is open */

    struct spur_map type_names;
    struct spur_type_name *newest_name;
    unsigned scope_depth;
    struct spur_arena scratch;
    struct spur_buffer words; /* the type name or dotted path that was read last */

    /* The trace block may come last, so the classes that take its byte order wait for it. */
    struct spur_draft **native_drafts;
    size_t native_count, native_capacity;
};

void spur_tsdl_release(struct spur_tsdl *parser);

/* Tokens */

void spur_tsdl_advance(struct spur_tsdl *parser);
bool spur_tsdl_at_word(const struct spur_tsdl *parser, const char *word);
bool spur_tsdl_accept(struct spur_tsdl *parser, int kind);
bool spur_tsdl_accept_word(struct spur_tsdl *parser, const char *word);
bool spur_tsdl_expect(struct spur_tsdl *parser, char punctuation);

/* Fails with "expected WHAT", naming the token that is there instead. */
void spur_tsdl_set_expected(struct spur_tsdl *parser, const char *what);
#define spur_tsdl_expected(parser, what) (spur_tsdl_set_expected(parser, what), false)

/* Takes a word or a string, and returns its text. */
const char *spur_tsdl_take_text(struct spur_tsdl *parser);

/* Takes words joined by dots, and leaves them in `words`. */
bool spur_tsdl_take_path(struct spur_tsdl *parser, const char *what);

/* An integer, with any signs and parentheses. 128 bits hold both 64-bit ranges. */
bool spur_tsdl_at_integer(const struct spur_tsdl *parser);
bool spur_tsdl_take_integer(struct spur_tsdl *parser, __int128 *value);
bool spur_tsdl_take_unsigned(struct spur_tsdl *parser, const char *what, uint64_t *value);

enum spur_keyword_kind {
    SPUR_NOT_A_KEYWORD,
    SPUR_KEYWORD_OF_C,     /* `unsigned`, `long`: these can make up an alias */
    SPUR_KEYWORD_OF_BLOCK, /* `event`, `clock` */
    SPUR_KEYWORD_OF_TYPE,  /* `struct`, `typedef` */
};

enum spur_keyword_kind spur_tsdl_keyword_kind(const char *word, size_t length);

/* Type names. `space` is "", "struct ", "variant " or "enum ". */

void spur_tsdl_open_scope(struct spur_tsdl *parser);
void spur_tsdl_close_scope(struct spur_tsdl *parser);
bool spur_tsdl_define(struct spur_tsdl *parser, size_t position, const char *space,
                      const char *name, const struct spur_draft *draft);
const struct spur_draft *spur_tsdl_look_up(struct spur_tsdl *parser, size_t position,
                                           const char *space, const char *name);

/* A changeable copy of a draft, declared at `position`. */
struct spur_draft *spur_tsdl_derive(struct spur_tsdl *parser, const struct spur_draft *original,
                                    size_t position);
