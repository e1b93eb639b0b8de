/*
 * Part of <spur/trace.h>: events described as plain data. The macros build these structures when
 * compiling; bindings for other languages build them at run time. Their layout never changes.
 */
#ifndef SPUR_TRACE_SCHEMA_H
#define SPUR_TRACE_SCHEMA_H

#include <stdint.h>

/* LTTng's log levels. Lower is more severe. */
enum spur_level {
    SPUR_LEVEL_EMERG,
    SPUR_LEVEL_ALERT,
    SPUR_LEVEL_CRIT,
    SPUR_LEVEL_ERR,
    SPUR_LEVEL_WARNING,
    SPUR_LEVEL_NOTICE,
    SPUR_LEVEL_INFO,
    SPUR_LEVEL_DEBUG_SYSTEM,
    SPUR_LEVEL_DEBUG_PROGRAM,
    SPUR_LEVEL_DEBUG_PROCESS,
    SPUR_LEVEL_DEBUG_MODULE,
    SPUR_LEVEL_DEBUG_UNIT,
    SPUR_LEVEL_DEBUG_FUNCTION,
    SPUR_LEVEL_DEBUG_LINE, /* the default */
    SPUR_LEVEL_DEBUG
};

/* What one value is in memory. */
enum spur_schema_kind {
    SPUR_SCHEMA_U8 = 1,
    SPUR_SCHEMA_U16,
    SPUR_SCHEMA_U32,
    SPUR_SCHEMA_U64,
    SPUR_SCHEMA_I8,
    SPUR_SCHEMA_I16,
    SPUR_SCHEMA_I32,
    SPUR_SCHEMA_I64,
    SPUR_SCHEMA_F32,
    SPUR_SCHEMA_F64,
    SPUR_SCHEMA_BOOL,    /* one byte */
    SPUR_SCHEMA_POINTER, /* the address is the value */
    SPUR_SCHEMA_STRING,  /* a pointer to NUL-terminated text, or NULL */
    SPUR_SCHEMA_CHARS,   /* `size` bytes of text, which a NUL may end early */
    SPUR_SCHEMA_TEXT,    /* a byte of text; only in a sequence */
    SPUR_SCHEMA_BLOB,    /* a byte of data; only in a sequence */
    SPUR_SCHEMA_ENUM,    /* this and the next two need `schema` */
    SPUR_SCHEMA_STRUCT,
    SPUR_SCHEMA_VARIANT
};

enum spur_schema_shape {
    SPUR_SCHEMA_ONE,
    SPUR_SCHEMA_ARRAY,   /* `count` values */
    SPUR_SCHEMA_SEQUENCE /* as many values as the integer at `count_offset` says */
};

enum spur_schema_flag {
    /* A pointer to the values is at `offset`. NULL gives zeros, or an empty sequence. */
    SPUR_SCHEMA_INDIRECT = 1,
    /* Filters see the field, and the trace does not store it. */
    SPUR_SCHEMA_FILTER_ONLY = 2
};

/* A field of an event, a member of a struct, or the tag or an option of a variant. */
struct spur_schema_field {
    const char *name; /* a C identifier */
    const struct spur_schema *schema;
    uint8_t kind;          /* enum spur_schema_kind */
    uint8_t shape;         /* enum spur_schema_shape */
    uint8_t base;          /* of an integer: 2, 8, 10 or 16; 0 means 10 */
    uint8_t flags;         /* enum spur_schema_flag */
    uint32_t offset;       /* from the start of the enclosing memory */
    uint32_t size;         /* bytes of one value in memory; may be 0 where `kind` tells */
    uint32_t count;        /* of an array */
    uint32_t count_offset; /* of a sequence: where its unsigned length is */
    uint32_t count_size;   /* and that length's bytes: 1, 2, 4 or 8 */
    int64_t selector;      /* of an option: the tag value that selects it */
};

struct spur_schema_label {
    const char *name;  /* any UTF-8 text */
    int64_t low, high; /* both included; cast unsigned values */
};

/* A named enum, struct or variant. A variant's first field is its tag, an integer. */
struct spur_schema {
    const char *name;                       /* a C identifier */
    const struct spur_schema_field *fields; /* of a struct or variant */
    const struct spur_schema_label *labels; /* of an enum */
    uint32_t count;                         /* of fields or labels */
    uint8_t kind;                           /* SPUR_SCHEMA_ENUM, _STRUCT or _VARIANT */
    uint8_t integer_kind, base;             /* of an enum */
};

/* The event is retained state: it is never overwritten, and waits for room under any policy. */
#define SPUR_TRACEPOINT_STATE 1

#endif
