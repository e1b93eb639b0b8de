/* Context fields: what a channel can put between each event's header and its payload. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

enum spur_context {
    SPUR_CONTEXT_VPID,
    SPUR_CONTEXT_VTID,
    SPUR_CONTEXT_PROCNAME,
    SPUR_CONTEXT_PTHREAD_ID,
    SPUR_CONTEXT_IP,
    SPUR_CONTEXT_CPU_ID,
    SPUR_CONTEXT_CGROUP_NS,
    SPUR_CONTEXT_IPC_NS,
    SPUR_CONTEXT_MNT_NS,
    SPUR_CONTEXT_NET_NS,
    SPUR_CONTEXT_PID_NS,
    SPUR_CONTEXT_TIME_NS,
    SPUR_CONTEXT_USER_NS,
    SPUR_CONTEXT_UTS_NS,
    SPUR_CONTEXT_VUID,
    SPUR_CONTEXT_VEUID,
    SPUR_CONTEXT_VSUID,
    SPUR_CONTEXT_VGID,
    SPUR_CONTEXT_VEGID,
    SPUR_CONTEXT_VSGID,
    SPUR_CONTEXT_COUNT,
};

/* In the order of their fields, each at most once. */
struct spur_contexts {
    uint8_t count;
    uint8_t items[SPUR_CONTEXT_COUNT]; /* enum spur_context */
};

enum spur_context_form {
    SPUR_CONTEXT_UNSIGNED,
    SPUR_CONTEXT_SIGNED,
    SPUR_CONTEXT_ADDRESS,
    SPUR_CONTEXT_TEXT, /* padded with NULs */
};

/* Fields are packed, and have the same size in 32-bit and 64-bit processes. */
struct spur_context_field {
    const char *name; /* LTTng's */
    uint8_t size, form;
};

static inline const struct spur_context_field *spur_context_field_of(enum spur_context context)
{
    static const struct spur_context_field fields[SPUR_CONTEXT_COUNT] = {
        [SPUR_CONTEXT_VPID] = {"vpid", 4, SPUR_CONTEXT_SIGNED},
        [SPUR_CONTEXT_VTID] = {"vtid", 4, SPUR_CONTEXT_SIGNED},
        [SPUR_CONTEXT_PROCNAME] = {"procname", 16, SPUR_CONTEXT_TEXT},
        [SPUR_CONTEXT_PTHREAD_ID] = {"pthread_id", 8},
        [SPUR_CONTEXT_IP] = {"ip", 8, SPUR_CONTEXT_ADDRESS},
        [SPUR_CONTEXT_CPU_ID] = {"cpu_id", 4, SPUR_CONTEXT_SIGNED},
        [SPUR_CONTEXT_CGROUP_NS] = {"cgroup_ns", 8},
        [SPUR_CONTEXT_IPC_NS] = {"ipc_ns", 8},
        [SPUR_CONTEXT_MNT_NS] = {"mnt_ns", 8},
        [SPUR_CONTEXT_NET_NS] = {"net_ns", 8},
        [SPUR_CONTEXT_PID_NS] = {"pid_ns", 8},
        [SPUR_CONTEXT_TIME_NS] = {"time_ns", 8},
        [SPUR_CONTEXT_USER_NS] = {"user_ns", 8},
        [SPUR_CONTEXT_UTS_NS] = {"uts_ns", 8},
        [SPUR_CONTEXT_VUID] = {"vuid", 4},
        [SPUR_CONTEXT_VEUID] = {"veuid", 4},
        [SPUR_CONTEXT_VSUID] = {"vsuid", 4},
        [SPUR_CONTEXT_VGID] = {"vgid", 4},
        [SPUR_CONTEXT_VEGID] = {"vegid", 4},
        [SPUR_CONTEXT_VSGID] = {"vsgid", 4},
    };
    return &fields[context];
}

#define SPUR_MAX_CONTEXT_SIZE 132

/* What the fields are made from. */
struct spur_context_values {
    uint64_t numbers[SPUR_CONTEXT_COUNT];
    char procname[16];
};

/* Returns the bytes written. */
static inline size_t spur_contexts_put(const struct spur_contexts *contexts,
                                       const struct spur_context_values *values, unsigned char *to)
{
    size_t size = 0;
    for (unsigned i = 0; i < contexts->count; i++) {
        const struct spur_context_field *field = spur_context_field_of(contexts->items[i]);
        const uint64_t *wide = &values->numbers[contexts->items[i]];
        const uint32_t narrow = (uint32_t)*wide;
        memcpy(to + size,
               field->form == SPUR_CONTEXT_TEXT ? (const void *)values->procname
               : field->size == sizeof narrow   ? (const void *)&narrow
                                                : (const void *)wide,
               field->size);
        size += field->size;
    }
    return size;
}

/* Reads those that are namespaces from a folder such as "/proc/1/ns/". Async-signal-safe. */
static inline void spur_contexts_read_namespaces(const struct spur_contexts *contexts,
                                                 const char *folder,
                                                 struct spur_context_values *values)
{
    for (unsigned i = 0; i < contexts->count; i++) {
        enum spur_context context = contexts->items[i];
        if (context < SPUR_CONTEXT_CGROUP_NS || context > SPUR_CONTEXT_UTS_NS)
            continue;
        char path[64];
        struct stat status;
        stpcpy(stpcpy(path, folder), spur_context_field_of(context)->name)[-(int)strlen("_ns")] = 0;
        values->numbers[context] = stat(path, &status) == 0 ? status.st_ino : 0;
    }
}
