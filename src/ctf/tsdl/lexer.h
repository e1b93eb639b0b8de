/* TSDL's tokens. */
#pragma once

#include "ctf/parse/source.h"

/* One-character punctuation stands for itself. */
enum spur_token_kind {
    SPUR_TOKEN_END = 256,
    SPUR_TOKEN_BAD, /* the source's error is set, and no other token follows */
    SPUR_TOKEN_WORD,
    SPUR_TOKEN_NUMBER,
    SPUR_TOKEN_STRING,
    SPUR_TOKEN_TYPE_ASSIGN,
    SPUR_TOKEN_ELLIPSIS,
};

struct spur_token {
    int kind;
    size_t position, length;
    uint64_t number;
};

/* The first token at or after `position`. */
struct spur_token spur_tsdl_scan(struct spur_source *source, size_t position);

/* A word, or a string's value, in the trace class's arena. NULL sets the error. */
const char *spur_tsdl_token_text(struct spur_source *source, const struct spur_token *token);
