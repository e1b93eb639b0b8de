/* A program with a provider linked in: scenes SCENE... */
#define TRACEPOINT_CREATE_PROBES
#define TRACEPOINT_DEFINE
#include "scene_events.h"
#include "tracer/writer.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>

static volatile sig_atomic_t count;
static jmp_buf way_out;
static bool has_last_word;

static int next(void)
{
    return count++;
}

static void evaluate(void)
{
    tracepoint(scene, tick, next());
    printf("%d %d ", (int)tracepoint_enabled(scene, tick), count);
    tracepoint(scene, call, next);
    printf("%d\n", count);
}

static void ask_for_last_word(void)
{
    has_last_word = true;
}

/* It runs before the destructors of LTTng's headers. */
static __attribute__((destructor)) void evaluate_last(void)
{
    if (has_last_word)
        evaluate();
}

/* Each line of input is answered when its range of ticks has been emitted. */
static void obey(void)
{
    char line[40];
    for (puts("ready"); fflush(stdout), fgets(line, sizeof line, stdin); puts("done")) {
        char *rest;
        for (long n = strtol(line, &rest, 10), end = strtol(rest, NULL, 10); n < end; n++) {
            tracepoint(scene, tick, n);
            tracepoint(scene, hidden, n);
        }
    }
}

/* Emits until the field's expression is no longer evaluated. */
static void outlive(void)
{
    tracepoint(scene, call, next);
    printf("%d\n", count);
    fflush(stdout);
    alarm(60);
    for (int before = -1; before != count; usleep(100)) {
        before = count;
        tracepoint(scene, call, next);
    }
    puts("off");
}

static void on_timer(int number)
{
    (void)number;
    tracepoint(scene, hidden, next());
}

static void interrupt(void)
{
    int ticks = 0;
    signal(SIGALRM, on_timer);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    while (count < 100)
        tracepoint(scene, tick, ticks++);
    signal(SIGALRM, SIG_IGN);
    printf("%d %d\n", ticks, count);
}

static int emit_within(void)
{
    tracepoint(scene, hidden, next());
    return -1;
}

static int jump_out(void)
{
    longjmp(way_out, 1);
}

static void nest(void)
{
    for (int i = 0; i < 3; i++)
        tracepoint(scene, call, emit_within);
    for (volatile int i = 0; i < 20; i++) {
        if (!setjmp(way_out))
            tracepoint(scene, call, jump_out);
        tracepoint(scene, hidden, next());
    }
}

static void *jump_out_and_stay(void *unused)
{
    if (!setjmp(way_out))
        tracepoint(scene, call, jump_out);
    for (next();;)
        pause();
    return unused;
}

static void strand(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, jump_out_and_stay, NULL);
    while (!count)
        usleep(50);
    tracepoint(scene, hidden, 7);
}

static void split(void)
{
    tracepoint(scene, hidden, 0);
    pid_t child = fork();
    tracepoint(scene, hidden, child ? 2 : 1);
    if (!child)
        exit(0);
    waitpid(child, NULL, 0);
}

static void misuse(void)
{
    static const char bytes[300];
    tracepoint(scene, odd, bytes, 1, 0);
    tracepoint(scene, odd, bytes, 257, 0);
    tracepoint(scene, odd, bytes, 0, -1);
    tracepoint(scene, odd, bytes, 0, 1 << 29);
    tracepoint(scene, odd, bytes, 0, -1000);
    tracepoint(scene, unsupported);
    tracepoint(scene, odd, bytes, 0, 1);
}

static void *allocate(void *unused)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    void *volatile first = malloc(12345), *volatile second = calloc(3, 4115);
    pthread_mutex_lock(&mutex);
    free(first);
    free(second);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void allocate_in_threads(void)
{
    for (int i = 0; i < 300; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, allocate, NULL);
        pthread_join(thread, NULL);
    }
    const struct spur_thread *own = dlsym(RTLD_DEFAULT, "spur_private_thread");
    printf("%u\n", own->writer->attachment->pool.header->lanes_used);
}

/* Between two ticks, the program calls nothing but LTTng. */
static void register_again(void)
{
    tracepoint(scene, tick, 0);
    lttng_ust_probe_unregister(lttng_ust_probe_register(&lttng_ust__probe_desc___scene));
    tracepoint(scene, tick, 1);
}

static void register_other_abi(void)
{
    struct lttng_ust_probe_desc provider = lttng_ust__probe_desc___scene;
    for (provider.major = 4; provider.major < 6; provider.major++) {
        struct lttng_ust_registered_probe *registered = lttng_ust_probe_register(&provider);
        if (!registered)
            abort();
        tracepoint(scene, hidden, next());
        lttng_ust_probe_unregister(registered);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"evaluate", evaluate},
                  {"last", ask_for_last_word},
                  {"obey", obey},
                  {"outlive", outlive},
                  {"interrupt", interrupt},
                  {"nest", nest},
                  {"strand", strand},
                  {"split", split},
                  {"misuse", misuse},
                  {"allocate", allocate_in_threads},
                  {"register", register_again},
                  {"abi", register_other_abi}};
    for (int i = 1; i < argc; i++)
        for (size_t j = 0; j < sizeof scenes / sizeof *scenes; j++)
            if (strcmp(argv[i], scenes[j].name) == 0)
                scenes[j].play();
    return 0;
}
