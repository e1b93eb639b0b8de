#include "fxt/names.h"

const char *const spur_fxt_kind_names[] = {
    [SPUR_FXT_INSTANT] = "instant",
    [SPUR_FXT_COUNTER] = "counter",
    [SPUR_FXT_DURATION_BEGIN] = "duration_begin",
    [SPUR_FXT_DURATION_END] = "duration_end",
    [SPUR_FXT_DURATION_COMPLETE] = "duration_complete",
    [SPUR_FXT_ASYNC_BEGIN] = "async_begin",
    [SPUR_FXT_ASYNC_INSTANT] = "async_instant",
    [SPUR_FXT_ASYNC_END] = "async_end",
    [SPUR_FXT_FLOW_BEGIN] = "flow_begin",
    [SPUR_FXT_FLOW_STEP] = "flow_step",
    [SPUR_FXT_FLOW_END] = "flow_end",
    [SPUR_FXT_LOG] = "log",
    [SPUR_FXT_LEGACY_CONTEXT_SWITCH] = "legacy_context_switch",
    [SPUR_FXT_CONTEXT_SWITCH] = "context_switch",
    [SPUR_FXT_THREAD_WAKEUP] = "thread_wakeup",
    [SPUR_FXT_LARGE_BLOB_EVENT] = "large_blob",
    [SPUR_FXT_LARGE_BLOB_ATTACHMENT] = "attachment",
    [SPUR_FXT_BLOB] = "blob",
    [SPUR_FXT_USERSPACE_OBJECT] = "userspace_object",
    [SPUR_FXT_KERNEL_OBJECT] = "kernel_object",
    [SPUR_FXT_MAGIC] = "magic",
    [SPUR_FXT_PROVIDER_INFO] = "provider_info",
    [SPUR_FXT_PROVIDER_SECTION] = "provider_section",
    [SPUR_FXT_PROVIDER_EVENT] = "provider_event",
    [SPUR_FXT_INITIALIZATION] = "initialization",
    [SPUR_FXT_STRING] = "string",
    [SPUR_FXT_THREAD] = "thread",
    [SPUR_FXT_UNKNOWN] = "unknown",
};

const char *const spur_fxt_argument_type_names[] = {
    "null",   "int32",   "uint32", "int64", "uint64", "double",
    "string", "pointer", "koid",   "bool",  "blob",
};

const char *const spur_fxt_scope_names[] = {"thread", "process", "global"};
