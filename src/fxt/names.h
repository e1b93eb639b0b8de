/* What the parts of FXT are called. Converted traces store these words, so they never change. */
#pragma once

#include <spur/fxt.h>

#define SPUR_FXT_ARGUMENT_TYPE_COUNT (SPUR_FXT_ARGUMENT_BLOB + 1)

extern const char *const spur_fxt_kind_names[SPUR_FXT_UNKNOWN + 1];
extern const char *const spur_fxt_argument_type_names[SPUR_FXT_ARGUMENT_TYPE_COUNT];
extern const char *const spur_fxt_scope_names[SPUR_FXT_SCOPE_GLOBAL + 1];
