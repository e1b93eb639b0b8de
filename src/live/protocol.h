/* The lttng-live protocol. Numbers are big-endian, nothing is padded, and replies have no head. */
#pragma once

#include <assert.h>
#include <endian.h>
#include <stdint.h>

#define SPUR_LIVE_DEFAULT_PORT 5344
#define SPUR_LIVE_MAJOR 2
#define SPUR_LIVE_MINOR 15 /* the first to know CTF 2, and with sessions listed in a new form */

enum spur_live_command {
    SPUR_LIVE_CONNECT = 1,
    SPUR_LIVE_LIST_SESSIONS,
    SPUR_LIVE_ATTACH,
    SPUR_LIVE_GET_NEXT_INDEX,
    SPUR_LIVE_GET_PACKET,
    SPUR_LIVE_GET_METADATA,
    SPUR_LIVE_GET_NEW_STREAMS,
    SPUR_LIVE_CREATE_SESSION,
    SPUR_LIVE_DETACH,
};

/* The first is every command's, and each command numbers its others anew. */
enum spur_live_status {
    SPUR_LIVE_OK = 1,

    SPUR_ATTACH_ALREADY = 2,
    SPUR_ATTACH_UNKNOWN = 3,
    SPUR_ATTACH_NOT_LIVE = 4,
    SPUR_ATTACH_BAD_SEEK = 5,
    SPUR_ATTACH_NOT_CREATED = 6,

    SPUR_NEXT_RETRY = 2,
    SPUR_NEXT_HUNG_UP = 3,
    SPUR_NEXT_ERROR = 4,
    SPUR_NEXT_INACTIVE = 5,

    SPUR_BYTES_RETRY = 2,
    SPUR_BYTES_ERROR = 3,

    SPUR_NEWS_NONE = 2, /* metadata and streams */
    SPUR_NEWS_ERROR = 3,
    SPUR_NEWS_HUNG_UP = 4,

    SPUR_DETACH_UNKNOWN = 2,
};

enum spur_live_flag {
    SPUR_LIVE_HAS_METADATA = 1 << 0,
    SPUR_LIVE_HAS_STREAMS = 1 << 1,
};

enum spur_live_seek {
    SPUR_LIVE_FROM_START = 1,
    SPUR_LIVE_FROM_NOW,
};

#define SPUR_LIVE_COMMAND_CONNECTION 1

#pragma pack(push, 1)

struct spur_live_request {
    uint64_t size;
    uint32_t command, version;
};

struct spur_live_greeting {
    uint64_t viewer_id;
    uint32_t major, minor, type;
};

/* One of the next two follows it. */
struct spur_live_session {
    uint64_t id;
    uint32_t timer_us, viewer_count, stream_count;
};

struct spur_live_old_names {
    char host[64], name[255];
};

/* Both texts follow it. */
struct spur_live_names {
    uint32_t host_size, name_size, is_ctf2;
};

struct spur_live_attach {
    uint64_t session_id, unused;
    uint32_t seek;
};

/* So many streams follow it. */
struct spur_live_streams {
    uint32_t status, count;
};

struct spur_live_stream {
    uint64_t handle, trace_id;
    uint32_t is_metadata;
    char path[4096], name[255];
};

struct spur_live_index {
    uint64_t offset_bytes, packet_bits, content_bits;
    uint64_t begin_cycles, end_cycles, discarded, stream_class_id;
    uint32_t status, flags;
};

struct spur_live_range {
    uint64_t handle, offset_bytes;
    uint32_t size;
};

/* So many bytes follow each of these two. */
struct spur_live_bytes {
    uint32_t status, size, flags;
};

struct spur_live_metadata {
    uint64_t size;
    uint32_t status;
};

#pragma pack(pop)

static_assert(sizeof(struct spur_live_stream) == 4371, "protocol layout");
