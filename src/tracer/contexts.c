#include "tracer/contexts.h"

#include "tracer/writer.h"

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

static uint64_t read_number(enum spur_context context)
{
    uid_t ids[3] = {0};
    if (context >= SPUR_CONTEXT_VGID) {
        getresgid(&ids[0], &ids[1], &ids[2]);
        return ids[context - SPUR_CONTEXT_VGID];
    }
    if (context >= SPUR_CONTEXT_VUID) {
        getresuid(&ids[0], &ids[1], &ids[2]);
        return ids[context - SPUR_CONTEXT_VUID];
    }
    switch (context) {
    case SPUR_CONTEXT_VPID:
        return getpid();
    case SPUR_CONTEXT_VTID:
        return spur_thread_id();
    case SPUR_CONTEXT_PTHREAD_ID:
        return (uintptr_t)pthread_self();
    case SPUR_CONTEXT_CPU_ID:
        return sched_getcpu();
    default:
        return 0;
    }
}

void spur_read_contexts(const struct spur_contexts *contexts, struct spur_context_values *values)
{
    for (unsigned i = 0; i < contexts->count; i++) {
        enum spur_context context = contexts->items[i];
        if (context == SPUR_CONTEXT_PROCNAME)
            prctl(PR_GET_NAME, values->procname);
        else if (context != SPUR_CONTEXT_IP)
            values->numbers[context] = read_number(context);
    }
    spur_contexts_read_namespaces(contexts, "/proc/thread-self/ns/", values);
}
