/*
 * Field classes: how one value is laid out. The model follows CTF 2, which can express all of
 * CTF 1.8. A field class does not change once built and may be shared by several parents.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum spur_field_kind {
    SPUR_FIELD_BIT_ARRAY,
    SPUR_FIELD_BIT_MAP,
    SPUR_FIELD_BOOL,
    SPUR_FIELD_UNSIGNED, /* an enumeration is an integer with mappings */
    SPUR_FIELD_SIGNED,
    SPUR_FIELD_FLOAT,
    SPUR_FIELD_STRING,
    SPUR_FIELD_BLOB,
    SPUR_FIELD_STRUCT,
    SPUR_FIELD_ARRAY,
    SPUR_FIELD_OPTIONAL,
    SPUR_FIELD_VARIANT,
};

/* Where a field's length comes from. */
enum spur_extent {
    SPUR_EXTENT_STATIC,     /* `length` */
    SPUR_EXTENT_DYNAMIC,    /* the earlier field at `location` */
    SPUR_EXTENT_TERMINATED, /* its own bytes: LEB128 integers, NUL-terminated strings */
};

enum spur_encoding {
    SPUR_ENCODING_UTF8,
    SPUR_ENCODING_UTF16BE,
    SPUR_ENCODING_UTF16LE,
    SPUR_ENCODING_UTF32BE,
    SPUR_ENCODING_UTF32LE,
};

/* In decoding order. */
enum spur_scope {
    SPUR_SCOPE_PACKET_HEADER,
    SPUR_SCOPE_PACKET_CONTEXT,
    SPUR_SCOPE_EVENT_HEADER,
    SPUR_SCOPE_COMMON_CONTEXT,
    SPUR_SCOPE_SPECIFIC_CONTEXT,
    SPUR_SCOPE_PAYLOAD,
    SPUR_SCOPE_COUNT,
};

/* What a field means to the decoder. CTF 1.8 says this through member names and `map`. */
enum spur_role {
    SPUR_ROLE_MAGIC = 1 << 0,
    SPUR_ROLE_UUID = 1 << 1,
    SPUR_ROLE_STREAM_CLASS_ID = 1 << 2,
    SPUR_ROLE_STREAM_ID = 1 << 3,
    SPUR_ROLE_PACKET_SIZE = 1 << 4,
    SPUR_ROLE_CONTENT_SIZE = 1 << 5,
    SPUR_ROLE_TIMESTAMP = 1 << 6,
    SPUR_ROLE_END_TIMESTAMP = 1 << 7,
    SPUR_ROLE_DISCARDED = 1 << 8,
    SPUR_ROLE_SEQUENCE_NUMBER = 1 << 9,
    SPUR_ROLE_EVENT_CLASS_ID = 1 << 10,
};
#define SPUR_ROLE_COUNT 11

/* Both ends are included. For a signed field they hold two's complement values. */
struct spur_range {
    uint64_t low, high;
};

struct spur_range_set {
    const struct spur_range *ranges;
    size_t count;
};

/* An enumeration label, or a bit map flag (whose ranges are bit indexes). */
struct spur_mapping {
    const char *label;
    struct spur_range_set values;
};

/*
 * The way to a length or selector field, by CTF 2's rules: from the root of `origin`, or from
 * the nearest enclosing structure. A NULL name steps out to the next enclosing structure.
 * Arrays, optionals and variants take no name.
 */
struct spur_location {
    bool has_origin;
    enum spur_scope origin;
    const char *const *path;
    size_t path_length;
};

/* A structure's member, or a variant's option. */
struct spur_member {
    const char *name; /* as shown: TSDL's leading underscore is gone. NULL for an unnamed option */
    const struct spur_field_class *field_class;
    struct spur_range_set selector_values; /* options only; where they overlap, the first wins */
};

struct spur_field_class {
    enum spur_field_kind kind;
    enum spur_extent extent;
    uint64_t length;    /* static extent: bits of a number, bytes of a string or blob, elements */
    uint64_t alignment; /* bits; for a structure or array it includes that of its contents */
    unsigned roles;     /* enum spur_role */

    /* Generators declare a class that has one once, and refer to it by this C identifier. */
    const char *alias;

    /* Numbers */
    bool big_endian;
    bool bits_reversed; /* the bit order is not the one that goes with the byte order */
    uint8_t base;       /* 2, 8, 10 or 16 */
    const struct spur_mapping *mappings;
    size_t mapping_count;

    /* Strings and blobs */
    enum spur_encoding encoding;
    const char *media_type; /* NULL: application/octet-stream */

    /* Structures and variants */
    const struct spur_member *members;
    size_t member_count;

    /* Arrays and optionals */
    const struct spur_field_class *element;
    struct spur_range_set selector_values; /* an optional with an integer selector */

    /* Dynamic extent, optionals and variants */
    struct spur_location location;
    bool selector_is_signed;
};

bool spur_range_set_contains(const struct spur_range_set *set, uint64_t value, bool is_signed);

/* The member of a structure, or option of a variant, with that name; NULL if there is none. */
const struct spur_member *spur_field_class_member(const struct spur_field_class *field_class,
                                                  const char *name);
