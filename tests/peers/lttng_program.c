/* lttng_program ROUNDS [PLUGIN]: two threads each emit three events a round. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_events.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

static inline __attribute__((always_inline)) void emit_inlined(int n)
{
    lttng_ust_tracepoint(peer, numbers, n);
}

static __attribute__((noinline)) void *emit_rounds(void *rounds)
{
    static const char *const texts[] = {"plain", "tab\t\"quoted\"?", "naïve"};
    for (int n = 0; n < *(const int *)rounds; n++) {
        const int16_t values[] = {(int16_t)n, -1, 300};
        emit_inlined(n);
        lttng_ust_tracepoint(peer, lists, texts[n % 3], values, n % 4);
        lttng_ust_tracepoint(peer, nothing);
    }
    return NULL;
}

static int run_plugin(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    void (*greet)(void) = plugin ? (void (*)(void))dlsym(plugin, "greet") : NULL;
    if (!greet)
        return 1;
    greet();
    return dlclose(plugin);
}

int main(int argc, char **argv)
{
    int rounds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    pthread_t thread;
    if (pthread_create(&thread, NULL, emit_rounds, &rounds) != 0)
        return 1;
    emit_rounds(&rounds);
    pthread_join(thread, NULL);
    return argc > 2 ? run_plugin(argv[2]) : 0;
}
