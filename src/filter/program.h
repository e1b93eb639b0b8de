/*
 * A compiled filter and its evaluator. A program holds no pointer, so the recorder can send it
 * to a traced process as it is. The evaluator needs only libc and is async-signal-safe.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct spur_filter_value {
    enum {
        SPUR_FILTER_INTEGER, /* also enumerations and booleans */
        SPUR_FILTER_REAL,
        SPUR_FILTER_TEXT,
        SPUR_FILTER_PATTERN, /* a string literal; loaders never give one */
    } kind;
    union {
        int64_t integer;
        double real;
        struct {
            const char *bytes;
            size_t size;
        } text;
    };
};

/* Fetches one of the filter's operands. False (no such field or element) rejects the event. */
typedef bool spur_filter_loader(void *context, uint32_t operand, struct spur_filter_value *value);

enum spur_filter_opcode {
    SPUR_FILTER_PUSH_INTEGER, /* argument: the value */
    SPUR_FILTER_PUSH_REAL,    /* argument: its bits */
    SPUR_FILTER_PUSH_PATTERN, /* argument: its offset in the program; size: its bytes */
    SPUR_FILTER_LOAD,         /* argument: the operand */
    SPUR_FILTER_PLUS,
    SPUR_FILTER_NEGATE,
    SPUR_FILTER_NOT,
    SPUR_FILTER_COMPLEMENT,
    SPUR_FILTER_TRUTH,
    SPUR_FILTER_AND_THEN, /* argument: the instruction to go to when the left side decides */
    SPUR_FILTER_OR_ELSE,
    SPUR_FILTER_SHIFT_LEFT,
    SPUR_FILTER_SHIFT_RIGHT,
    SPUR_FILTER_BIT_AND,
    SPUR_FILTER_BIT_XOR,
    SPUR_FILTER_BIT_OR,
    SPUR_FILTER_LESS,
    SPUR_FILTER_LESS_EQUAL,
    SPUR_FILTER_GREATER,
    SPUR_FILTER_GREATER_EQUAL,
    SPUR_FILTER_EQUAL,
    SPUR_FILTER_NOT_EQUAL,
};

struct spur_filter_instruction {
    uint32_t opcode, size;
    uint64_t argument;
};

#define SPUR_FILTER_STACK_SIZE 32

/* The instructions of a stack machine, followed by the bytes of its patterns. */
struct spur_filter_program {
    uint32_t size_bytes; /* of all of it; a multiple of 8 */
    uint32_t instruction_count;
    struct spur_filter_instruction instructions[];
};

/* `program` must come from spur_filter_parse(). A type mismatch rejects the event. */
bool spur_filter_accepts(const struct spur_filter_program *program, spur_filter_loader *load,
                         void *context);
