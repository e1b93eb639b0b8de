#include "ctf/ctf2/names.h"

#include <stddef.h>

const char *const spur_ctf2_scope_names[] = {
    "packet-header",
    "packet-context",
    "event-record-header",
    "event-record-common-context",
    "event-record-specific-context",
    "event-record-payload",
    NULL,
};

const char *const spur_ctf2_role_names[] = {
    "packet-magic-number",
    "metadata-stream-uuid",
    "data-stream-class-id",
    "data-stream-id",
    "packet-total-length",
    "packet-content-length",
    "default-clock-timestamp",
    "packet-end-default-clock-timestamp",
    "discarded-event-record-counter-snapshot",
    "packet-sequence-number",
    "event-record-class-id",
    NULL,
};

const char *const spur_ctf2_encoding_names[] = {"utf-8",    "utf-16be", "utf-16le",
                                                "utf-32be", "utf-32le", NULL};
