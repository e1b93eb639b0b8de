#include <spur/trace.h>

SPUR_EVENT(bench, small, (u32, a), (u64, b));
SPUR_EVENT(bench, large, (i32, a), (u64, b), (string, word), (f64, real), (sequence(u16), ports));

#define EMIT_SMALL(...) SPUR_EMIT(bench, small, __VA_ARGS__)
#define EMIT_LARGE(...) SPUR_EMIT(bench, large, __VA_ARGS__)
#include "workload.h"
