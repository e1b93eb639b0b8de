/*
 * What a traced process says to the recorder: one request and one reply per connection, in the
 * machine's byte order, so that the process keeps no descriptor open.
 */
#pragma once

#include "wire/layout.h"

#include <spur/trace/schema.h>

#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define SPUR_WIRE_MAGIC 0x52555053u
#define SPUR_WIRE_VERSION 1u

/*
 * Holds "PID:" and three words of hexadecimal text with nothing between them: the socket's
 * abstract name, the secret that processes show, and the one that the recorder shows in return.
 * Anyone can reach an abstract socket, or take its name once it is free; hence the secrets.
 */
#define SPUR_RECORDER_VARIABLE "SPUR_RECORDER"
#define SPUR_WORD_SIZE 32

struct spur_invitation {
    char name[SPUR_WORD_SIZE], process_secret[SPUR_WORD_SIZE], recorder_secret[SPUR_WORD_SIZE];
};

static inline socklen_t spur_invitation_address(const struct spur_invitation *invitation,
                                                struct sockaddr_un *address)
{
    static const char prefix[] = "\0spur-";
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path, prefix, sizeof prefix - 1);
    memcpy(address->sun_path + sizeof prefix - 1, invitation->name, SPUR_WORD_SIZE);
    return offsetof(struct sockaddr_un, sun_path) + sizeof prefix - 1 + SPUR_WORD_SIZE;
}

enum spur_message_kind {
    SPUR_MESSAGE_ATTACH = 1,
    SPUR_MESSAGE_REGISTER,
    SPUR_MESSAGE_ACCEPTED,
    SPUR_MESSAGE_REFUSED, /* the body is the reason, as text */
};

/* Starts every request and reply, in every version. */
struct spur_message_header {
    uint32_t magic, version, kind, body_size;
    char secret[SPUR_WORD_SIZE];
};

struct spur_attach_request {
    uint64_t image; /* changes with exec, and tells that from a second tracer in a process */
    int32_t pid;    /* as the process sees it */
    uint32_t takes_barriers; /* it registered for MEMBARRIER_CMD_GLOBAL_EXPEDITED */
};

/* The descriptors that come with a spur_attach_reply. */
enum spur_descriptor {
    SPUR_DESCRIPTOR_DIRECTORY,
    SPUR_DESCRIPTOR_MISHAPS,
    SPUR_DESCRIPTOR_POOL,
    SPUR_DESCRIPTOR_COUNT,
};

struct spur_attach_reply {
    struct spur_pool_geometry geometry;
    uint32_t directory_size;
};

/*
 * A registration is a flat table of records, each a spur_wire_record and then `size` bytes. Named
 * types are numbered in the order of their records; children come first, and each comes once.
 *
 *   enum              name, then `count` times a spur_wire_label and its name
 *   struct, variant   name, then `count` times a spur_wire_field and its name
 *   event             the same
 *
 * Names end with a NUL. The reply is one u32 per event: its switch's offset in the directory, or
 * 0 if it was refused.
 */
#define SPUR_RECORD_EVENT 0xffu

struct spur_wire_record {
    uint32_t size, count;
    uint8_t kind;               /* SPUR_SCHEMA_ENUM, _STRUCT, _VARIANT or SPUR_RECORD_EVENT */
    uint8_t integer_kind, base; /* enums */
    uint8_t level, flags;       /* events */
    uint8_t unused[3];
};

struct spur_wire_label {
    int64_t low, high;
};

struct spur_wire_field {
    int64_t selector;
    uint32_t type; /* the number of a named type */
    uint32_t count;
    uint8_t kind, shape, base, filter_only;
    uint32_t unused;
};

/* The tracer sends this for a type that is missing, contains itself or nests too deeply. */
#define SPUR_NO_TYPE UINT32_MAX

#define SPUR_MAX_MESSAGE_SIZE (64u << 20)
#define SPUR_MAX_TYPE_DEPTH 16

static inline bool spur_kind_is_integer(unsigned kind)
{
    return kind >= SPUR_SCHEMA_U8 && kind <= SPUR_SCHEMA_I64;
}

static inline bool spur_kind_is_signed(unsigned kind)
{
    return kind >= SPUR_SCHEMA_I8 && kind <= SPUR_SCHEMA_I64;
}

static inline bool spur_kind_is_named(unsigned kind)
{
    return kind >= SPUR_SCHEMA_ENUM && kind <= SPUR_SCHEMA_VARIANT;
}

/* Bytes in the trace, or 0 when the kind alone does not tell. */
static inline unsigned spur_kind_size(unsigned kind)
{
    static const uint8_t sizes[] = {
        [SPUR_SCHEMA_U8] = 1,   [SPUR_SCHEMA_U16] = 2,  [SPUR_SCHEMA_U32] = 4,
        [SPUR_SCHEMA_U64] = 8,  [SPUR_SCHEMA_I8] = 1,   [SPUR_SCHEMA_I16] = 2,
        [SPUR_SCHEMA_I32] = 4,  [SPUR_SCHEMA_I64] = 8,  [SPUR_SCHEMA_F32] = 4,
        [SPUR_SCHEMA_F64] = 8,  [SPUR_SCHEMA_BOOL] = 1, [SPUR_SCHEMA_POINTER] = 8,
        [SPUR_SCHEMA_TEXT] = 1, [SPUR_SCHEMA_BLOB] = 1,
    };
    return kind < sizeof sizes ? sizes[kind] : 0;
}

static_assert(sizeof(struct spur_message_header) == 48 && sizeof(struct spur_attach_request) == 16,
              "wire layout");
static_assert(sizeof(struct spur_wire_record) == 16 && sizeof(struct spur_wire_field) == 24,
              "wire layout");
