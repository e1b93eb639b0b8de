/* A process's pools, one per channel: getting and giving them up. Async-signal-safe. */
#pragma once

#include "wire/messages.h"

/* Where the two contexts that differ from event to event lie among the rest, or else their end. */
struct spur_context_layout {
    uint8_t size, ip_offset, cpu_offset;
};

/* Of the five that `spur record` gives LTTng's events. */
#define SPUR_USUAL_CONTEXT_LAYOUT ((struct spur_context_layout){36, 24, 32})

/* It lasts while it is its channel's, and then while any thread has a writer in it. */
struct spur_attachment {
    uint64_t key;
    int32_t pid;
    struct spur_pool_view pool;
    const struct spur_beacon *beacon;
    struct spur_terms terms;
    uint64_t clock_offset_ns; /* from this process's CLOCK_MONOTONIC to the recorder's */

    struct spur_context_layout layout;

    unsigned char *writers; /* one per lane; a child of fork() sees them as zeros */
    size_t writer_size;
    /*
     * 1 + the pool's `refills` when a writer last gave up waiting for it to change. Like the next,
     * it only shortens waits, and orders nothing.
     */
    _Atomic uint32_t gave_up_at;
    _Atomic uint64_t disk_full_since_ns; /* of a pool file; 0 once a chunk has found room */
    _Atomic bool must_hide_chunks;       /* from ThreadSanitizer, before threads share them */

    struct spur_attachment *_Atomic next;
    uint32_t holders;
    _Atomic uint32_t claims_since_sweep; /* only a count */
    _Atomic uint32_t claimed[];          /* one bit per lane */
};

enum spur_outlook {
    SPUR_OUTLOOK_GOOD,
    SPUR_OUTLOOK_UNWANTED, /* the channel is gone, or does not record this process */
    SPUR_OUTLOOK_LOST,     /* it does, but there is no pool or no lane to be had */
};

bool spur_attachments_prepare(void);

/* What is known without asking the recorder, and so with no system call. */
enum spur_outlook spur_attachment_outlook(uint64_t key);

/* These two are called under a spur_guard. The first sets `*attachment` if the outlook is good. */
enum spur_outlook spur_attachment_hold(uint64_t key, struct spur_attachment **attachment);
void spur_attachment_drop(struct spur_attachment *attachment);

/* Gets a pool in each channel of the first seat, ahead of need. */
void spur_attachments_fetch_all(void);

/* For a child of fork(). */
void spur_attachments_leave_parent(void);

bool spur_attachment_has_recorder(const struct spur_attachment *attachment);

/* False once nothing written to its pool would be read. */
bool spur_attachment_is_served(const struct spur_attachment *attachment);
