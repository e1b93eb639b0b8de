#include "filter/filter.h"

#include "base/buffer.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NESTING = 200
};

/* What an expression is known to be before any field is bound. */
enum shape {
    INVALID,
    FIELD,
    INTEGER,
    REAL,
    TEXT,
    WILDCARD,
};

struct parser {
    const char *text, *next;
    struct spur_filter *filter;
    struct spur_error *error;
    struct spur_filter_instruction *code;
    size_t code_count, code_capacity;
    struct spur_buffer patterns;
    unsigned nesting, stack_depth;
};

/* Longer spellings come first. Unlike in C, bitwise operators bind tighter than comparisons. */
static const struct binary_operator {
    const char *spelling;
    int precedence;
    enum spur_filter_opcode opcode;
} binary_operators[] = {
    {"||", 1, SPUR_FILTER_OR_ELSE},    {"&&", 2, SPUR_FILTER_AND_THEN},
    {"==", 3, SPUR_FILTER_EQUAL},      {"!=", 3, SPUR_FILTER_NOT_EQUAL},
    {"<=", 4, SPUR_FILTER_LESS_EQUAL}, {">=", 4, SPUR_FILTER_GREATER_EQUAL},
    {"<<", 8, SPUR_FILTER_SHIFT_LEFT}, {">>", 8, SPUR_FILTER_SHIFT_RIGHT},
    {"<", 4, SPUR_FILTER_LESS},        {">", 4, SPUR_FILTER_GREATER},
    {"|", 5, SPUR_FILTER_BIT_OR},      {"^", 6, SPUR_FILTER_BIT_XOR},
    {"&", 7, SPUR_FILTER_BIT_AND},
};

static const char digits[] = "0123456789";
static const char name_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static enum shape fail(struct parser *parser, const char *at, const char *problem)
{
    spur_error_set(parser->error, "filter, column %zu: %s", (size_t)(at - parser->text) + 1,
                   problem);
    return INVALID;
}

static void skip_space(struct parser *parser)
{
    parser->next += strspn(parser->next, " \t\r\n");
}

static bool accept(struct parser *parser, const char *token)
{
    skip_space(parser);
    if (strncmp(parser->next, token, strlen(token)) != 0)
        return false;
    parser->next += strlen(token);
    return true;
}

static bool emit(struct parser *parser, enum spur_filter_opcode opcode, uint64_t argument,
                 uint32_t size)
{
    if (opcode <= SPUR_FILTER_LOAD && ++parser->stack_depth > SPUR_FILTER_STACK_SIZE)
        return fail(parser, parser->next, "the expression is nested too deeply");
    if (opcode >= SPUR_FILTER_AND_THEN)
        parser->stack_depth--;
    if (!SPUR_ARRAY_RESERVE(parser->code, parser->code_capacity, parser->code_count + 1))
        return spur_error_no_memory(parser->error);
    parser->code[parser->code_count++] = (struct spur_filter_instruction){opcode, size, argument};
    return true;
}

static bool parse_integer(struct parser *parser, uint64_t *value)
{
    const char *start = parser->next;
    char *end;
    if (!is_one_of(*start, digits))
        return fail(parser, start, "expected a constant index");
    errno = 0;
    *value = strtoull(start, &end, 0);
    if (errno == ERANGE)
        return fail(parser, start, "the number does not fit in 64 bits");
    parser->next = end + strspn(end, "uUlL");
    return !is_one_of(*parser->next, name_characters) || fail(parser, start, "malformed number");
}

static enum shape parse_number(struct parser *parser)
{
    const char *start = parser->next;
    uint64_t bits;
    if (!is_one_of(start[strspn(start, digits)], ".eE"))
        return parse_integer(parser, &bits) && emit(parser, SPUR_FILTER_PUSH_INTEGER, bits, 0)
                   ? INTEGER
                   : INVALID;

    /* The decimal point must not follow the locale of a program that uses the library. */
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale)
        return fail(parser, start, "out of memory");
    char *end;
    double real = strtod_l(start, &end, c_locale);
    freelocale(c_locale);
    parser->next = end + strspn(end, "fFlL");
    if (is_one_of(*parser->next, name_characters))
        return fail(parser, start, "malformed number");
    memcpy(&bits, &real, sizeof bits);
    return emit(parser, SPUR_FILTER_PUSH_REAL, bits, 0) ? REAL : INVALID;
}

static enum shape parse_string(struct parser *parser)
{
    const char *start = parser->next++;
    size_t offset = parser->patterns.size;
    enum shape shape = TEXT;

    for (; *parser->next != '"'; parser->next++) {
        if (!*parser->next)
            return fail(parser, start, "the string has no closing quote");
        if (*parser->next == '*')
            shape = WILDCARD;
        if (*parser->next == '\\') {
            if (!is_one_of(*++parser->next, "*\\\""))
                return fail(parser, parser->next - 1, "the only escapes are \\*, \\\\ and \\\"");
            if (*parser->next != '"')
                spur_buffer_append_text(&parser->patterns, "\\");
        }
        spur_buffer_append(&parser->patterns, parser->next, 1);
    }
    parser->next++;
    return emit(parser, SPUR_FILTER_PUSH_PATTERN, offset, parser->patterns.size - offset) ? shape
                                                                                          : INVALID;
}

static bool parse_name(struct parser *parser, bool has_provider, struct spur_filter_step *step)
{
    skip_space(parser);
    const char *start = parser->next, *end = start + strspn(start, name_characters);
    if (end == start || is_one_of(*start, digits))
        return fail(parser, start, "expected a field name");
    if (has_provider) {
        if (*end != ':' || !is_one_of(end[1], name_characters))
            return fail(parser, start, "expected PROVIDER:NAME after $app");
        end += 1 + strspn(end + 1, name_characters);
    }
    parser->next = end;
    step->name = spur_arena_copy(&parser->filter->arena, start, end - start);
    return step->name || spur_error_no_memory(parser->error);
}

static bool parse_index(struct parser *parser, struct spur_filter_step *step)
{
    skip_space(parser);
    return parse_integer(parser, &step->index) &&
           (accept(parser, "]") || fail(parser, parser->next, "expected ']'"));
}

static enum shape parse_field(struct parser *parser)
{
    struct spur_filter *filter = parser->filter;
    struct spur_filter_step steps[SPUR_FILTER_MAX_STEPS] = {0};
    struct spur_filter_operand operand = {.step_count = 1};
    const char *start = parser->next;

    if (accept(parser, "$ctx."))
        operand.root = SPUR_FILTER_CONTEXT;
    else if (accept(parser, "$app."))
        operand.root = SPUR_FILTER_APPLICATION;
    else if (*start == '$')
        return fail(parser, start, "expected $ctx.NAME or $app.PROVIDER:NAME");
    if (!parse_name(parser, operand.root == SPUR_FILTER_APPLICATION, &steps[0]))
        return INVALID;

    const char *end = parser->next;
    for (bool is_member; (is_member = accept(parser, ".")) || accept(parser, "[");) {
        if (operand.step_count == SPUR_FILTER_MAX_STEPS)
            return fail(parser, start, "the field is nested too deeply");
        struct spur_filter_step *step = &steps[operand.step_count++];
        if (!(is_member ? parse_name(parser, false, step) : parse_index(parser, step)))
            return INVALID;
        end = parser->next;
    }

    operand.text = spur_arena_copy(&filter->arena, start, end - start);
    operand.steps = spur_arena_copy(&filter->arena, steps, operand.step_count * sizeof *steps);
    if (!operand.text || !operand.steps ||
        !SPUR_ARRAY_RESERVE(filter->operands, filter->operand_capacity, filter->operand_count + 1))
        return fail(parser, start, "out of memory");
    filter->operands[filter->operand_count] = operand;
    return emit(parser, SPUR_FILTER_LOAD, filter->operand_count++, 0) ? FIELD : INVALID;
}

static enum shape parse_binary(struct parser *parser, int lowest_precedence);
static enum shape parse_operand(struct parser *parser);

static enum shape parse_unary(struct parser *parser)
{
    const char *sign = parser->next++;
    enum shape shape = parse_operand(parser);
    if (shape == INVALID)
        return INVALID;
    if (shape >= TEXT || (shape == REAL && *sign == '~'))
        return fail(parser, sign, *sign == '~' ? "'~' needs an integer" : "a number must follow");
    enum spur_filter_opcode opcode = *sign == '+'   ? SPUR_FILTER_PLUS
                                     : *sign == '-' ? SPUR_FILTER_NEGATE
                                     : *sign == '!' ? SPUR_FILTER_NOT
                                                    : SPUR_FILTER_COMPLEMENT;
    if (!emit(parser, opcode, 0, 0))
        return INVALID;
    return *sign == '!' || *sign == '~' ? INTEGER : shape;
}

static enum shape parse_group(struct parser *parser)
{
    parser->next++;
    enum shape shape = parse_binary(parser, 1);
    if (shape != INVALID && !accept(parser, ")"))
        return fail(parser, parser->next, "expected ')'");
    return shape;
}

static enum shape parse_operand(struct parser *parser)
{
    skip_space(parser);
    const char *at = parser->next;
    if (is_one_of(*at, "(+-!~")) {
        if (++parser->nesting > MAX_NESTING)
            return fail(parser, at, "the expression is nested too deeply");
        enum shape shape = *at == '(' ? parse_group(parser) : parse_unary(parser);
        parser->nesting--;
        return shape;
    }
    if (is_one_of(at[*at == '.'], digits))
        return parse_number(parser);
    if (*at == '"')
        return parse_string(parser);
    if (*at == '$' || is_one_of(*at, name_characters))
        return parse_field(parser);
    return fail(parser, at,
                *at == '\'' || (unsigned char)*at > 127
                    ? "expected a field, number or string; strings take plain double quotes"
                    : "expected a field, number or string");
}

static const char *mismatch(enum spur_filter_opcode opcode, enum shape left, enum shape right)
{
    if (opcode <= SPUR_FILTER_OR_ELSE)
        return left >= TEXT || right >= TEXT ? "a string is neither true nor false" : NULL;
    if (opcode <= SPUR_FILTER_BIT_OR)
        return left > INTEGER || right > INTEGER ? "bitwise operators need integers" : NULL;
    if (left != FIELD && right != FIELD && (left >= TEXT) != (right >= TEXT))
        return "a string cannot be compared with a number";
    if (left >= TEXT && right >= TEXT && (left == WILDCARD || right == WILDCARD))
        return "a pattern must be compared with a field";
    if (opcode < SPUR_FILTER_EQUAL && (left == WILDCARD || right == WILDCARD))
        return "a pattern can only be compared with == or !=";
    return NULL;
}

static const struct binary_operator *peek_operator(const struct parser *parser)
{
    for (size_t i = 0; i < SPUR_COUNT_OF(binary_operators); i++) {
        const char *spelling = binary_operators[i].spelling;
        if (strncmp(parser->next, spelling, strlen(spelling)) == 0)
            return &binary_operators[i];
    }
    return NULL;
}

static enum shape parse_binary(struct parser *parser, int lowest_precedence)
{
    for (enum shape left = parse_operand(parser); left != INVALID; left = INTEGER) {
        skip_space(parser);
        const char *at = parser->next;
        const struct binary_operator *found = peek_operator(parser);
        if (!found && is_one_of(*at, "+-*/%"))
            return fail(parser, at, "filters have no arithmetic");
        if (!found && *at == '=')
            return fail(parser, at, "write '==' to compare");
        if (!found || found->precedence < lowest_precedence)
            return left;
        parser->next += strlen(found->spelling);

        bool is_logical = found->opcode <= SPUR_FILTER_OR_ELSE;
        size_t jump = parser->code_count;
        if (is_logical && !emit(parser, found->opcode, 0, 0))
            return INVALID;
        enum shape right = parse_binary(parser, found->precedence + 1);
        if (right == INVALID)
            return INVALID;
        const char *problem = mismatch(found->opcode, left, right);
        if (problem)
            return fail(parser, at, problem);
        if (!emit(parser, is_logical ? SPUR_FILTER_TRUTH : found->opcode, 0, 0))
            return INVALID;
        if (is_logical)
            parser->code[jump].argument = parser->code_count;
    }
    return INVALID;
}

static bool link_program(struct parser *parser)
{
    size_t code_bytes =
        sizeof(struct spur_filter_program) + parser->code_count * sizeof *parser->code;
    size_t size = (code_bytes + parser->patterns.size + 7) & ~(size_t)7;
    struct spur_filter_program *program = spur_arena_alloc(&parser->filter->arena, size, 1);
    if (!program || parser->patterns.failed)
        return spur_error_no_memory(parser->error);

    program->size_bytes = size;
    program->instruction_count = parser->code_count;
    for (size_t i = 0; i < parser->code_count; i++) {
        program->instructions[i] = parser->code[i];
        if (parser->code[i].opcode == SPUR_FILTER_PUSH_PATTERN)
            program->instructions[i].argument += code_bytes;
    }
    if (parser->patterns.size)
        memcpy((char *)program + code_bytes, parser->patterns.bytes, parser->patterns.size);
    parser->filter->program = program;
    return true;
}

static bool parse_all(struct parser *parser)
{
    if (strnlen(parser->text, SPUR_FILTER_MAX_TEXT + 1) > SPUR_FILTER_MAX_TEXT)
        return spur_error_set(parser->error, "filter: longer than %d bytes", SPUR_FILTER_MAX_TEXT);
    enum shape shape = parse_binary(parser, 1);
    if (shape == INVALID)
        return false;
    if (*parser->next)
        return fail(parser, parser->next, "expected an operator such as == or &&");
    if (shape >= TEXT)
        return fail(parser, parser->text, "a string is neither true nor false");
    return link_program(parser);
}

struct spur_filter *spur_filter_parse(const char *text, struct spur_error *error)
{
    struct parser parser = {.text = text, .next = text, .error = error};
    parser.filter = calloc(1, sizeof *parser.filter);
    bool parsed = parser.filter ? parse_all(&parser) : spur_error_no_memory(error);
    free(parser.code);
    spur_buffer_release(&parser.patterns);
    if (parsed)
        return parser.filter;
    spur_filter_destroy(parser.filter);
    return NULL;
}

void spur_filter_destroy(struct spur_filter *filter)
{
    if (!filter)
        return;
    free(filter->operands);
    spur_arena_release(&filter->arena);
    free(filter);
}
