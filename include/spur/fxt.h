/*
 * The records of a Fuchsia trace (FXT), in file order. C11 and C++17; pkg-config name: spur.
 * <spur/read.h> reads the same files as events in time order, and <spur/write.h> writes records.
 *
 * One thread at a time may call a reader. Nothing here prints, exits or installs a signal handler.
 * No pointer argument may be NULL unless its comment says so.
 */
#ifndef SPUR_FXT_H
#define SPUR_FXT_H

#include <spur/read.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Each comment names the members of a record that the kind uses. The rest mean nothing. */
enum spur_fxt_kind {
    /* Events, numbered as in the format: ticks, thread, category, name, arguments, and: */
    SPUR_FXT_INSTANT, /* scope */
    SPUR_FXT_COUNTER, /* id */
    SPUR_FXT_DURATION_BEGIN,
    SPUR_FXT_DURATION_END,
    SPUR_FXT_DURATION_COMPLETE, /* end_ticks */
    SPUR_FXT_ASYNC_BEGIN,       /* id, for this and the five after it */
    SPUR_FXT_ASYNC_INSTANT,
    SPUR_FXT_ASYNC_END,
    SPUR_FXT_FLOW_BEGIN,
    SPUR_FXT_FLOW_STEP,
    SPUR_FXT_FLOW_END,

    SPUR_FXT_LOG,                   /* ticks, thread, data */
    SPUR_FXT_LEGACY_CONTEXT_SWITCH, /* ticks, thread (outgoing), scheduling */
    SPUR_FXT_CONTEXT_SWITCH,   /* the same with arguments, but no process ids and no priorities */
    SPUR_FXT_THREAD_WAKEUP,    /* ticks, thread.thread_id, scheduling.cpu, arguments */
    SPUR_FXT_LARGE_BLOB_EVENT, /* ticks, thread, category, name, arguments, data */

    SPUR_FXT_LARGE_BLOB_ATTACHMENT, /* category, name, data */
    SPUR_FXT_BLOB,                  /* name, type, data */
    SPUR_FXT_USERSPACE_OBJECT,      /* id (the pointer), thread.process_id, name, arguments */
    SPUR_FXT_KERNEL_OBJECT,         /* id (the koid), type, name, arguments */

    SPUR_FXT_MAGIC,
    SPUR_FXT_PROVIDER_INFO,    /* id, name */
    SPUR_FXT_PROVIDER_SECTION, /* id */
    SPUR_FXT_PROVIDER_EVENT,   /* id, type */
    SPUR_FXT_INITIALIZATION,   /* ticks_per_second */
    SPUR_FXT_STRING,           /* id (the index), data */
    SPUR_FXT_THREAD,           /* id (the index), thread */
    SPUR_FXT_UNKNOWN,          /* see `raw` */
};

/* Values of a record's `type`. */
enum {
    SPUR_FXT_OBJECT_PROCESS = 1,
    SPUR_FXT_OBJECT_THREAD = 2, /* its koid argument "process" names its process */
    SPUR_FXT_BLOB_DATA = 1,
    SPUR_FXT_BLOB_LAST_BRANCH = 2,
    SPUR_FXT_BLOB_PERFETTO = 3,
    SPUR_FXT_PROVIDER_BUFFER_FULL = 0, /* records were probably lost */
};

enum spur_fxt_scope {
    SPUR_FXT_SCOPE_THREAD,
    SPUR_FXT_SCOPE_PROCESS,
    SPUR_FXT_SCOPE_GLOBAL,
};

enum spur_fxt_thread_state {
    SPUR_FXT_STATE_NEW,
    SPUR_FXT_STATE_RUNNING,
    SPUR_FXT_STATE_SUSPENDED,
    SPUR_FXT_STATE_BLOCKED,
    SPUR_FXT_STATE_DYING,
    SPUR_FXT_STATE_DEAD,
};

/* Numbered as in the format. */
enum spur_fxt_argument_type {
    SPUR_FXT_ARGUMENT_NULL,
    SPUR_FXT_ARGUMENT_INT32,
    SPUR_FXT_ARGUMENT_UINT32,
    SPUR_FXT_ARGUMENT_INT64,
    SPUR_FXT_ARGUMENT_UINT64,
    SPUR_FXT_ARGUMENT_DOUBLE,
    SPUR_FXT_ARGUMENT_STRING,
    SPUR_FXT_ARGUMENT_POINTER,
    SPUR_FXT_ARGUMENT_KOID,
    SPUR_FXT_ARGUMENT_BOOL,
    SPUR_FXT_ARGUMENT_BLOB,
};

#define SPUR_FXT_MAX_ARGUMENTS 15

struct spur_fxt_argument {
    struct spur_bytes name;
    enum spur_fxt_argument_type type;
    union {
        int64_t as_signed;
        uint64_t as_unsigned; /* also a pointer, a koid, and a boolean as 0 or 1 */
        double as_float;
        struct spur_bytes as_bytes; /* a string or a blob */
    };
};

struct spur_fxt_thread {
    uint64_t process_id, thread_id;
};

struct spur_fxt_scheduling {
    struct spur_fxt_thread incoming;
    uint16_t cpu;
    uint8_t outgoing_state; /* enum spur_fxt_thread_state */
    uint8_t outgoing_priority, incoming_priority;
};

/* A record with its references to strings and threads resolved. */
struct spur_fxt_record {
    enum spur_fxt_kind kind;
    uint32_t provider_id;      /* the one that is current after this record; 0 before any */
    uint64_t ticks_per_second; /* of that provider */
    uint64_t ticks;
    struct spur_fxt_thread thread;
    struct spur_bytes category, name;
    const struct spur_fxt_argument *arguments;
    size_t argument_count;
    union {
        uint64_t id, end_ticks;
        enum spur_fxt_scope scope;
    };
    uint32_t type;
    struct spur_fxt_scheduling scheduling;
    struct spur_bytes data;

    /* Where a reader found it. */
    uint64_t offset_bytes;
    struct spur_bytes raw; /* the whole record */
};

struct spur_fxt_reader;

enum spur_fxt_status {
    SPUR_FXT_FAILED = -1, /* no memory, a limit, or an unreadable file; only closing is of use */
    SPUR_FXT_END = 0,
    SPUR_FXT_RECORD = 1,
    SPUR_FXT_NEEDS_DATA = 2, /* the chunk is used up: feed the next, or finish */
    SPUR_FXT_DAMAGE = 3,     /* the error says what was skipped, and where; reading goes on */
};

/* A reader of data that the caller feeds it. NULL when out of memory. */
struct spur_fxt_reader *spur_fxt_reader_create(void);

/*
 * A reader of a file or pipe, which may be compressed with gzip or zstd. It feeds itself. Returns
 * NULL on failure, which includes content that does not start with the magic record.
 */
struct spur_fxt_reader *spur_fxt_reader_open(const char *path, struct spur_error *error);

/* Accepts NULL. */
void spur_fxt_reader_close(struct spur_fxt_reader *reader);

/*
 * Lends the reader the next chunk, of any size and alignment, until it asks for more. Only a
 * record that spans chunks is copied.
 */
void spur_fxt_reader_feed(struct spur_fxt_reader *reader, const void *bytes, size_t size);

/* Says that no chunk follows the one that was fed last. */
void spur_fxt_reader_finish(struct spur_fxt_reader *reader);

/* Sets `*record` on SPUR_FXT_RECORD. It and what it points to last until the next call. */
enum spur_fxt_status spur_fxt_reader_next(struct spur_fxt_reader *reader,
                                          const struct spur_fxt_record **record,
                                          struct spur_error *error);

/* What a later version of the format may have added. It is no damage. */
struct spur_fxt_skipped {
    uint64_t unknown_records;   /* each was handed out as SPUR_FXT_UNKNOWN */
    uint64_t unknown_arguments; /* these were left out of their records */
};

/* The counts so far. */
struct spur_fxt_skipped spur_fxt_reader_skipped(const struct spur_fxt_reader *reader);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
