#include "filter/pattern.h"
#include "filter/program.h"

#include <string.h>

static bool is_number(const struct spur_filter_value *value)
{
    return value->kind == SPUR_FILTER_INTEGER || value->kind == SPUR_FILTER_REAL;
}

static double as_real(const struct spur_filter_value *value)
{
    return value->kind == SPUR_FILTER_REAL ? value->real : (double)value->integer;
}

static bool is_true(const struct spur_filter_value *value)
{
    return value->kind == SPUR_FILTER_REAL ? value->real != 0 : value->integer != 0;
}

static bool set_integer(struct spur_filter_value *value, uint64_t integer)
{
    value->kind = SPUR_FILTER_INTEGER;
    value->integer = (int64_t)integer;
    return true;
}

static bool apply_unary(uint32_t opcode, struct spur_filter_value *value)
{
    if (!is_number(value))
        return false;
    switch (opcode) {
    case SPUR_FILTER_NEGATE:
        if (value->kind == SPUR_FILTER_INTEGER)
            return set_integer(value, -(uint64_t)value->integer);
        value->real = -value->real;
        return true;
    case SPUR_FILTER_NOT:
        return set_integer(value, !is_true(value));
    case SPUR_FILTER_COMPLEMENT:
        return value->kind == SPUR_FILTER_INTEGER && set_integer(value, ~(uint64_t)value->integer);
    case SPUR_FILTER_PLUS:
        return true;
    default:
        return set_integer(value, is_true(value));
    }
}

static bool apply_bitwise(uint32_t opcode, struct spur_filter_value *left,
                          const struct spur_filter_value *right)
{
    if (left->kind != SPUR_FILTER_INTEGER || right->kind != SPUR_FILTER_INTEGER)
        return false;
    uint64_t a = (uint64_t)left->integer, b = (uint64_t)right->integer;
    switch (opcode) {
    case SPUR_FILTER_SHIFT_LEFT:
        return b < 64 && set_integer(left, a << b);
    case SPUR_FILTER_SHIFT_RIGHT:
        return b < 64 && set_integer(left, a >> b);
    case SPUR_FILTER_BIT_AND:
        return set_integer(left, a & b);
    case SPUR_FILTER_BIT_XOR:
        return set_integer(left, a ^ b);
    default:
        return set_integer(left, a | b);
    }
}

/* All false for a NaN, as in C. */
struct order {
    bool less, equal, greater;
};

static struct order order_texts(const struct spur_filter_value *a,
                                const struct spur_filter_value *b)
{
    bool a_is_pattern = a->kind == SPUR_FILTER_PATTERN;
    const struct spur_filter_value *pattern = a_is_pattern ? a : b, *text = a_is_pattern ? b : a;
    size_t common = a->text.size < b->text.size ? a->text.size : b->text.size;
    int sign = common ? memcmp(a->text.bytes, b->text.bytes, common) : 0;
    if (!sign)
        sign = (a->text.size > b->text.size) - (a->text.size < b->text.size);
    bool equal = pattern->kind == SPUR_FILTER_PATTERN
                     ? spur_pattern_matches(pattern->text.bytes, pattern->text.size,
                                            text->text.bytes, text->text.size)
                     : sign == 0;
    return (struct order){!equal && sign < 0, equal, !equal && sign > 0};
}

static bool apply_comparison(uint32_t opcode, struct spur_filter_value *left,
                             const struct spur_filter_value *right)
{
    struct order order;
    if (is_number(left) != is_number(right))
        return false;
    if (left->kind == SPUR_FILTER_INTEGER && right->kind == SPUR_FILTER_INTEGER) {
        int64_t a = left->integer, b = right->integer;
        order = (struct order){(a < b), a == b, (a > b)};
    } else if (is_number(left)) {
        double a = as_real(left), b = as_real(right);
        order = (struct order){(a < b), a == b, (a > b)};
    } else {
        order = order_texts(left, right);
    }

    switch (opcode) {
    case SPUR_FILTER_LESS:
        return set_integer(left, order.less);
    case SPUR_FILTER_LESS_EQUAL:
        return set_integer(left, order.less || order.equal);
    case SPUR_FILTER_GREATER:
        return set_integer(left, order.greater);
    case SPUR_FILTER_GREATER_EQUAL:
        return set_integer(left, order.greater || order.equal);
    case SPUR_FILTER_EQUAL:
        return set_integer(left, order.equal);
    default:
        return set_integer(left, !order.equal);
    }
}

static bool push(const struct spur_filter_program *program,
                 const struct spur_filter_instruction *instruction, spur_filter_loader *load,
                 void *context, struct spur_filter_value *value)
{
    switch (instruction->opcode) {
    case SPUR_FILTER_PUSH_INTEGER:
        return set_integer(value, instruction->argument);
    case SPUR_FILTER_PUSH_REAL:
        value->kind = SPUR_FILTER_REAL;
        memcpy(&value->real, &instruction->argument, sizeof value->real);
        return true;
    case SPUR_FILTER_PUSH_PATTERN:
        value->kind = SPUR_FILTER_PATTERN;
        value->text.bytes = (const char *)program + instruction->argument;
        value->text.size = instruction->size;
        return true;
    default:
        return load(context, (uint32_t)instruction->argument, value);
    }
}

bool spur_filter_accepts(const struct spur_filter_program *program, spur_filter_loader *load,
                         void *context)
{
    struct spur_filter_value stack[SPUR_FILTER_STACK_SIZE];
    size_t depth = 0;

    for (uint64_t next = 0; next < program->instruction_count;) {
        const struct spur_filter_instruction *instruction = &program->instructions[next++];
        uint32_t opcode = instruction->opcode;

        if (opcode <= SPUR_FILTER_LOAD) {
            if (depth == SPUR_FILTER_STACK_SIZE ||
                !push(program, instruction, load, context, &stack[depth++]))
                return false;
        } else if (opcode <= SPUR_FILTER_OR_ELSE) {
            if (depth < 1 || !apply_unary(opcode, &stack[depth - 1]))
                return false;
            if (opcode < SPUR_FILTER_AND_THEN)
                continue;
            if (stack[depth - 1].integer == (opcode == SPUR_FILTER_OR_ELSE))
                next = instruction->argument;
            else
                depth--;
        } else {
            if (depth < 2)
                return false;
            struct spur_filter_value *right = &stack[--depth], *left = right - 1;
            if (!(opcode <= SPUR_FILTER_BIT_OR ? apply_bitwise(opcode, left, right)
                                               : apply_comparison(opcode, left, right)))
                return false;
        }
    }
    return depth == 1 && is_number(&stack[0]) && is_true(&stack[0]);
}
