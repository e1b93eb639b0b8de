/* TSDL's types and declarations. */
#pragma once

#include "ctf/tsdl/parser.h"

/* A type with no declarator, as after `:=`. */
const struct spur_draft *spur_tsdl_take_type(struct spur_tsdl *parser);

/* An alias, a typedef, or a named structure, variant or enumeration, up to its semicolon. */
bool spur_tsdl_at_declaration(const struct spur_tsdl *parser);
bool spur_tsdl_take_declaration(struct spur_tsdl *parser);

/* Each of these starts after its keyword, which was at `position`. */
const struct spur_draft *spur_tsdl_take_integer_type(struct spur_tsdl *parser, size_t position);
const struct spur_draft *spur_tsdl_take_float_type(struct spur_tsdl *parser, size_t position);
const struct spur_draft *spur_tsdl_take_string_type(struct spur_tsdl *parser, size_t position);
const struct spur_draft *spur_tsdl_take_enum_type(struct spur_tsdl *parser, size_t position);
const struct spur_draft *spur_tsdl_take_struct_type(struct spur_tsdl *parser, size_t position);
const struct spur_draft *spur_tsdl_take_variant_type(struct spur_tsdl *parser, size_t position);

/* The name after `struct`, `variant` or `enum`; it stays NULL if there is none. */
bool spur_tsdl_take_tag_name(struct spur_tsdl *parser, const char **name);

/* The path to a length or a tag, into the draft that depends on it. */
bool spur_tsdl_take_reference(struct spur_tsdl *parser, struct spur_draft *draft, const char *what);

/* One name that a declaration introduces, with its arrays applied. */
struct spur_declarator {
    const char *name;
    size_t position;
    const struct spur_draft *type;
};

/* The members of a structure, or options of a variant, so far. */
struct spur_tsdl_body;

/* One declaration in a body: it adds members or names types. */
bool spur_tsdl_take_members(struct spur_tsdl *parser, struct spur_tsdl_body *body);

/* Takes the member's `: width`, if it has one. */
bool spur_tsdl_add_member(struct spur_tsdl *parser, struct spur_tsdl_body *body,
                          struct spur_declarator member);
