/* What programs do to themselves: signals, forks, exec, closing descriptors, plugins. */
#include "common.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>

SPUR_EVENT(test, guarded, (array(u8, 4), bytes));

static _Atomic uint64_t handled[2];

static void on_timer(int number)
{
    int source = number == SIGUSR1;
    tick(1 + source, handled[source]++);
}

static void start_timer(int number, long period_ns)
{
    timer_t timer;
    signal(number, on_timer);
    REQUIRE(timer_create(CLOCK_MONOTONIC,
                         &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number},
                         &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){{0, period_ns}, {0, period_ns}}, NULL);
}

/* Two timers interrupt the events, and each other. Prints how many each source emitted. */
static void signals(void)
{
    start_timer(SIGALRM, 97000);
    start_timer(SIGUSR1, 131000);
    uint64_t number = 0;
    while (handled[1] < 1000)
        tick(0, number++);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    printf("%llu %llu %llu\n", (unsigned long long)number, (unsigned long long)handled[0],
           (unsigned long long)handled[1]);
}

/* Reading this page faults, which stops an event at a known point: begun, and not committed. */
static uint8_t *trap;
static sigjmp_buf escape;
static pid_t forked;

static void emit_through_trap(void (*handler)(int))
{
    if (!trap)
        trap = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(trap, 4096, PROT_READ | PROT_WRITE);
    memcpy(trap, (const uint8_t[]){1, 2, 3, 4}, 4);
    mprotect(trap, 4096, PROT_NONE);
    signal(SIGSEGV, handler);
    SPUR_EMIT(test, guarded, trap);
}

static void emit_and_resume(int number)
{
    (void)number;
    ticks(1, 0, 5000);
    mprotect(trap, 4096, PROT_READ);
}

static void interrupted(void)
{
    tick(0, 0);
    emit_through_trap(emit_and_resume);
    tick(0, 1);
}

static void jump_out(int number)
{
    (void)number;
    siglongjmp(escape, 1);
}

static void abandoned(void)
{
    for (volatile uint64_t number = 0; number < 100; number++) {
        tick(0, number);
        if (!sigsetjmp(escape, 1))
            emit_through_trap(jump_out);
    }
}

static void fork_and_resume(int number)
{
    (void)number;
    forked = fork();
    mprotect(trap, 4096, PROT_READ);
    if (forked == 0)
        usleep(20000);
}

static void fork_mid_event(void)
{
    tick(0, 0);
    emit_through_trap(fork_and_resume);
    if (forked == 0) {
        ticks(1, 0, 10);
        _exit(0);
    }
    ticks(0, 1, 9);
    await_child(forked);
}

static void die(int number)
{
    (void)number;
    raise(SIGKILL);
}

static void killed_mid_event(void)
{
    ticks(0, 0, 10);
    emit_through_trap(die);
}

static void wait_and_resume(int number)
{
    (void)number;
    usleep(1300000);
    mprotect(trap, 4096, PROT_READ);
}

/* The recorder's periodic flush comes for the chunk while an event is half written in it. */
static void revoked_mid_event(void)
{
    ticks(0, 0, 10);
    emit_through_trap(wait_and_resume);
    ticks(0, 10, 10);
}

static void forks(void)
{
    ticks(0, 0, 100);
    pid_t child = fork();
    if (child == 0) {
        ticks(1, 0, 20000);
        _exit(0);
    }
    /* No fork handler runs in this one. */
    pid_t bare_child = _Fork();
    if (bare_child == 0) {
        ticks(2, 0, 20000);
        _exit(0);
    }
    ticks(0, 100, 19900);
    await_child(child);
    await_child(bare_child);
}

static void on_child_start(int number)
{
    (void)number;
    tick(1, 0);
}

/* The child's first event comes before fork() has returned in it. */
static void signalled_fork(void)
{
    signal(SIGUSR1, on_child_start);
    tick(0, 0);
    pid_t child = fork();
    if (child == 0) {
        ticks(1, 1, 99);
        _exit(0);
    }
    await_child(child);
}

static void signal_self(void)
{
    raise(SIGUSR1);
}

static void register_early_fork_handler(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "signalled-fork") == 0)
        pthread_atfork(NULL, NULL, signal_self);
}
static void (*const early)(int, char **)
    __attribute__((used, section(".preinit_array"))) = register_early_fork_handler;

/* REMAINING */
static void execs(void)
{
    char next[24];
    ticks(number_argument(0), 0, 100);
    snprintf(next, sizeof next, "%d", (int)number_argument(0) - 1);
    if (number_argument(0))
        REQUIRE(execl(arguments[0], arguments[0], "execs", next, NULL) == 0);
}

static void daemonize(void)
{
    tick(0, 0);
    if (fork() || setsid() < 0 || fork())
        _exit(0);
    REQUIRE(chdir("/") == 0);
    closefrom(0);
    usleep(200000);
    ticks(1, 0, 50000);
    _exit(0);
}

/* Leaves a child behind that emits until it is told that tracing is off. */
static void linger(void)
{
    if (fork())
        return;
    for (uint64_t number = 0; SPUR_ENABLED(test, tick) && number < 60000; number++) {
        tick(0, number);
        usleep(1000);
    }
    REQUIRE(write(STDOUT_FILENO, "off\n", 4) == 4);
    _exit(0);
}

static void stay_in_handler(int number)
{
    (void)number;
    for (;;)
        pause();
}

static void *stop_mid_event(void *unused)
{
    SPUR_EMIT(test, mark, "opens a chunk");
    SPUR_EMIT(test, guarded, trap);
    return unused;
}

/* A child's threads hold every chunk when the signal reaches it, and it stays that way. */
static void outlast_child(int number)
{
    trap = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    if (child == 0) {
        pthread_t thread;
        signal(SIGSEGV, stay_in_handler);
        for (int i = 0; i < 100; i++) {
            pthread_create(&thread, NULL, stop_mid_event, NULL);
            usleep(2000);
        }
        raise(number);
    }
    siginfo_t ending;
    waitid(P_PID, child, &ending, WEXITED | WSTOPPED | WNOWAIT);
    ticks(0, 0, 10000);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

static void zombie(void)
{
    outlast_child(SIGKILL);
}

static void stopped(void)
{
    outlast_child(SIGSTOP);
}

static void late_registration(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
    spur_tracepoint_destroy(spur_tracepoint_define("test:late", SPUR_LEVEL_INFO, 0, NULL, 0));
    setrlimit(RLIMIT_NOFILE, &limit);
    ticks(0, 0, 10);
}

static void closes_all(void)
{
    ticks(0, 0, 10);
    closefrom(0);
    ticks(0, 10, 199990);
    _exit(0);
}

/* LATER_EVENTS: a child's first events come while it has no descriptor to spare. */
static void no_descriptors(void)
{
    pid_t child = fork();
    if (child == 0) {
        struct rlimit limit;
        getrlimit(RLIMIT_NOFILE, &limit);
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
        ticks(0, 0, 7);
        setrlimit(RLIMIT_NOFILE, &limit);
        ticks(0, 7, number_argument(0));
        _exit(0);
    }
    await_child(child);
}

static void no_memory(void)
{
    tick(0, 0);
    pid_t child = fork();
    if (child == 0) {
        char pages[32] = "";
        REQUIRE(read(open("/proc/self/statm", O_RDONLY), pages, sizeof pages - 1) > 0);
        rlim_t bytes = (strtoul(pages, NULL, 10) + 64) * getpagesize();
        setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes});
        ticks(1, 0, 10);
        _exit(SPUR_ENABLED(test, tick));
    }
    await_child(child);
}

static void *call_plugin(void *plugin_path)
{
    static uint64_t number;
    void *plugin = dlopen(plugin_path, RTLD_NOW);
    REQUIRE(plugin);
    void (*run)(uint64_t);
    *(void **)&run = dlsym(plugin, "plugin_run");
    run(number++);
    REQUIRE(dlclose(plugin) == 0 && !dlopen(plugin_path, RTLD_NOW | RTLD_NOLOAD));
    return NULL;
}

/* PATH: each thread ends after the plugin that it emitted from has gone. */
static void plugins(void)
{
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        tick(0, i);
        REQUIRE(pthread_create(&thread, NULL, call_plugin, arguments[2]) == 0);
        pthread_join(thread, NULL);
    }
}

static int count_entries(const char *folder)
{
    int count = 0;
    DIR *listing = opendir(folder);
    REQUIRE(listing);
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

static int evaluated;

/* Prints what a program could notice of the tracer. */
static void footprint(void)
{
    errno = EDOM;
    ticks(0, 0, 200000);
    SPUR_LOG(INFO, "%s", "message");
    SPUR_THREAD_NAME("renamed");
    int kept_errno = errno == EDOM, handlers = 0;
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        handlers += action.sa_handler != SIG_DFL;
    }
    printf("errno %d, descriptors %d, threads %d, handlers %d, mask %d\n", kept_errno,
           count_entries("/proc/self/fd"), count_entries("/proc/self/task"), handlers,
           sigisemptyset(&mask));
}

static void laziness(void)
{
    SPUR_EMIT(test, mark, evaluated++ ? "" : "evaluated");
    SPUR_SPAN(evaluated++ ? "span" : "");
    SPUR_LOG(INFO, "%d", evaluated++);
    printf("%d\n", evaluated);
}

static char shifting[200];
static atomic_bool stops;

static void *shift_string(void *unused)
{
    for (unsigned i = 0; !stops; i++) {
        volatile char *letter = &shifting[i * 7 % (sizeof shifting - 1)];
        *letter = '\0';
        *letter = 'x';
    }
    return unused;
}

static void racing_string(void)
{
    pthread_t thread;
    memset(shifting, 'x', sizeof shifting - 1);
    REQUIRE(pthread_create(&thread, NULL, shift_string, NULL) == 0);
    for (uint64_t number = 0; number < 200000; number++) {
        SPUR_EMIT(test, mark, shifting + number % 190);
        tick(0, number);
    }
    stops = true;
    pthread_join(thread, NULL);
}

static void scribble_on_pool(void)
{
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    REQUIRE(maps);
    while (fgets(line, sizeof line, maps))
        if (strstr(line, "spur-pool"))
            memset((void *)(uintptr_t)strtoull(line, NULL, 16), 0xff, 64);
    fclose(maps);
}

/* A stray write in one process, while another records. */
static void stray_write(void)
{
    pid_t child = fork();
    if (child == 0) {
        SPUR_EMIT(test, mark, "before");
        scribble_on_pool();
        usleep(300000);
        for (int i = 0; i < 100000; i++)
            SPUR_EMIT(test, mark, "after");
        _exit(0);
    }
    ticks(0, 0, 100000);
    await_child(child);
}

static __attribute__((constructor)) void before_main(void)
{
    if (getenv("MARK_LIFETIME"))
        SPUR_EMIT(test, mark, "constructor");
}

static __attribute__((destructor)) void after_main(void)
{
    if (getenv("MARK_LIFETIME"))
        SPUR_EMIT(test, mark, "destructor");
}

static void on_thread_exit(void *text)
{
    SPUR_EMIT(test, mark, (const char *)text);
}

static void *leave_a_last_word(void *unused)
{
    pthread_key_t key;
    pthread_key_create(&key, on_thread_exit);
    pthread_setspecific(key, "thread destructor");
    SPUR_EMIT(test, mark, "thread");
    return unused;
}

static void lifetime(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, leave_a_last_word, NULL) == 0);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct scenario scenarios[] = {
        {"signals", signals},
        {"interrupted", interrupted},
        {"abandoned", abandoned},
        {"fork-mid-event", fork_mid_event},
        {"killed-mid-event", killed_mid_event},
        {"revoked-mid-event", revoked_mid_event},
        {"forks", forks},
        {"execs", execs},
        {"daemonize", daemonize},
        {"linger", linger},
        {"zombie", zombie},
        {"stopped", stopped},
        {"signalled-fork", signalled_fork},
        {"late-registration", late_registration},
        {"closes-all", closes_all},
        {"no-descriptors", no_descriptors},
        {"no-memory", no_memory},
        {"plugins", plugins},
        {"footprint", footprint},
        {"laziness", laziness},
        {"racing-string", racing_string},
        {"stray-write", stray_write},
        {"lifetime", lifetime},
        {0},
    };
    return run_scenario(argv, scenarios);
}
