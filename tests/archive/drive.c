/*
 * Drives archive.h by the lines on stdin, with made-up pieces. A line is a command and NAME=VALUE
 * words. It answers on stdout, and what the archive says goes to stderr.
 */
#include "made_up.h"
#include "stop_points.h"
#include "wire/clock.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_CHANNELS = 4,
    MOST_SOURCES = 4096,
};

static char line[8192];
static struct spur_error error;
static struct spur_archive *archive;
static struct spur_store *store;
static size_t context_sizes[MOST_CHANNELS];
static uint64_t next_numbers[MOST_SOURCES], clock_ns, pauses_left;

static struct {
    struct spur_pool_file *file;
    struct spur_pool_view view;
    uint32_t sequences[4];
} pool;

/* Words are split in place, so `line` has NULs between them and two at its end. */
static const char *text(const char *name)
{
    for (const char *word = line; *word; word += strlen(word) + 1)
        if (strncmp(word, name, strlen(name)) == 0 && word[strlen(name)] == '=')
            return word + strlen(name) + 1;
    return NULL;
}

static uint64_t number(const char *name, uint64_t otherwise)
{
    return text(name) ? strtoull(text(name), NULL, 0) : otherwise;
}

static void say(void *context, const char *said)
{
    (void)context;
    fprintf(stderr, "%s\n", said);
}

static void obey_in_pause(void *context);

static bool create(void)
{
    const gid_t group = number("group", 0);
    const struct spur_owner owner = {number("owner", 0), number("owner", 0), &group, group != 0};
    const struct spur_archive_options options = {"made-up",
                                                 text("output"),
                                                 text("shm"),
                                                 text("owner") ? &owner : NULL,
                                                 (int)number("ctf", 1),
                                                 number("flat", 0),
                                                 .voice = {say},
                                                 .pause = {obey_in_pause}};
    return (archive = spur_archive_create(&options, &error));
}

static bool define_channel(void)
{
    uint32_t channel = number("channel", 0);
    struct spur_archive_channel definition = {text("name") ? text("name") : "channel0",
                                              {0},
                                              number("history", 0),
                                              number("file_bytes", 0),
                                              number("file_count", 0)};
    for (; number("contexts", 0) && definition.contexts.count < SPUR_CONTEXT_COUNT;
         definition.contexts.count++) {
        definition.contexts.items[definition.contexts.count] = definition.contexts.count;
        context_sizes[channel] += spur_context_field_of(definition.contexts.count)->size;
    }
    return spur_archive_define_channel(archive, channel, &definition, &error);
}

static bool hold(void)
{
    const struct spur_trace_key key = {number("uid", 0), (pid_t)number("pid", 0), text("name")};
    return (store = spur_archive_hold_store(archive, &key, &error));
}

static bool declare(enum made_up_id id)
{
    const struct spur_declaration declaration = made_up_declaration(number("channel", 0), id);
    return spur_store_declare(store, &declaration, &error);
}

static bool declare_more(void)
{
    struct spur_declaration declaration = made_up_declaration(0, MIXED);
    for (declaration.id = number("from", 3); declaration.id < number("to", 0); declaration.id++)
        if (!spur_store_declare(store, &declaration, &error))
            return false;
    return true;
}

static bool create_pool(void)
{
    const struct spur_pool_geometry geometry = {4096, 16, SPUR_COUNT_OF(pool.sequences), 16};
    int descriptor;
    if (!(pool.file = spur_store_create_pool_file(store, 0, 100, &geometry, &descriptor, &error)))
        return false;
    pool.view = spur_pool_view_of(
        mmap(NULL, spur_pool_size(&geometry), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0),
        &geometry);
    pool.view.header->lanes_used = geometry.lane_count;
    close(descriptor);
    return true;
}

/* As one extent, through chunks in falling order. Each lane has four. */
static void commit_to_pool(struct made_up_piece *made, uint32_t lane)
{
    const struct spur_piece *piece = &made->piece;
    uint32_t first = 4 * lane + 3, capacity = pool.view.chunk_capacity, extent = 0;
    for (size_t done = 0; done < made->bytes.size; done += capacity, extent++) {
        size_t left = made->bytes.size - done;
        memcpy(spur_pool_chunk_data(&pool.view, first - extent), made->bytes.bytes + done,
               left < capacity ? left : capacity);
        pool.view.links[first - extent] = first - extent - 1;
    }
    uint64_t lost =
        atomic_fetch_add(&pool.view.lanes[lane].lost, piece->lost_count) + piece->lost_count;
    *spur_pool_chunk(&pool.view, first) = (struct spur_chunk){
        .committed = piece->event_count << 32 | ((uint64_t)extent * capacity - made->bytes.size),
        .end_ns = piece->end_ns,
        .started = 1,
        .extent = extent,
        .begin_ns = piece->begin_ns,
        .lost_before = lost,
        .lane = lane,
        .sequence = pool.sequences[lane]++,
        .channel = piece->is_state,
        .tid = piece->tid};
    made->piece.origin = (struct spur_piece_origin){pool.file, lane, pool.sequences[lane], lost};
    printf("committed %" PRIu32 " %" PRIu64 " %" PRIu64 "\n", lane,
           piece->is_state ? 0 : piece->event_count, piece->lost_count);
}

static struct made_up_piece new_piece(uint32_t thread)
{
    uint32_t channel = number("channel", 0);
    return (struct made_up_piece){{channel, false, (int32_t)number("pid", 100),
                                   (int32_t)(1000 + thread), "thread",
                                   .lost_count = number("lost", 0)},
                                  .context_size = context_sizes[channel]};
}

static bool take(struct made_up_piece *made, uint32_t thread)
{
    if (pool.file)
        commit_to_pool(made, thread);
    size_t half = made->bytes.size / 2;
    const struct iovec parts[] = {{made->bytes.bytes, half},
                                  {made->bytes.bytes + half, made->bytes.size - half}};
    made->piece.parts = parts;
    made->piece.part_count = 2;
    made->piece.size = made->bytes.size;
    bool is_sound = number("stays", 0) || spur_store_take(store, &made->piece);
    spur_buffer_release(&made->bytes);
    return is_sound || spur_error_set(&error, "a piece was unsound");
}

/* In each round, every thread has a piece that overlaps all the others. */
static bool ticks(void)
{
    uint64_t threads = number("threads", 1), events = number("events", 100),
             source = number("source", 0);
    bool is_sound = declare(TICK);
    for (uint64_t round = number("rounds", 1); round--; clock_ns += threads * events + 2) {
        for (uint32_t thread = 0; thread < threads; thread++) {
            struct made_up_piece made = new_piece(thread);
            for (uint64_t i = 0; i < events; i++)
                add_tick(&made, clock_ns + i * threads + thread, source + thread,
                         next_numbers[source + thread]++);
            is_sound &= take(&made, thread);
        }
    }
    return is_sound;
}

static bool state(void)
{
    bool is_sound = declare(NAME);
    for (uint64_t round = number("rounds", 1); round--;) {
        struct made_up_piece made = new_piece(3);
        for (uint64_t i = number("events", 1); i--;)
            add_name(&made, clock_ns += 2, text("name"));
        is_sound &= take(&made, 3);
    }
    return is_sound;
}

static uint32_t random_below(size_t limit)
{
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (seed >> 33) % limit;
}

/* Pieces of 20 mixed events, each with that many bytes changed. Answers how many were unsound. */
static bool mixed(void)
{
    uint64_t unsound = 0;
    bool is_declared = declare(MIXED);
    for (uint64_t round = number("rounds", 1); round--;) {
        struct made_up_piece made = new_piece(0);
        for (uint32_t i = 0; i < 20; i++)
            add_mixed(&made, clock_ns += 2, i);
        for (uint64_t i = number("scribbles", 0); i--;)
            made.bytes.bytes[random_below(made.bytes.size)] =
                (char)(random_below(2) * random_below(256));
        made.piece.begin_ns = number("begin", made.piece.begin_ns);
        made.piece.end_ns = number("end", made.piece.end_ns);
        made.piece.event_count = number("claims", made.piece.event_count);
        unsound += !take(&made, 0);
    }
    printf("unsound %" PRIu64 "\n", unsound);
    return is_declared;
}

static bool answer_path(bool is_done, char *const *path)
{
    if (is_done)
        printf("path %s\n", *path);
    free(*path);
    return is_done;
}

static void answer_folder(void *context, const char *folder)
{
    (void)context;
    printf("folder %s\n", folder);
}

static bool is(const char *command)
{
    return strcmp(line, command) == 0;
}

static void obey_infallible(void)
{
    if (is("drop")) {
        spur_store_drop(store);
    } else if (is("forget")) {
        spur_store_forget_process(store, (int32_t)number("pid", 100));
    } else if (is("flush")) {
        spur_archive_flush(archive, clock_ns++);
        clock_ns += 1000;
    } else if (is("folders")) {
        spur_archive_each_folder(archive, answer_folder, NULL);
    } else if (is("finish")) {
        spur_archive_finish(archive);
    } else if (is("totals")) {
        struct spur_totals totals = spur_archive_totals(archive, SPUR_ALL_CHANNELS);
        printf("totals %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", totals.recorded,
               totals.dropped, totals.overwritten, totals.unwritten);
    } else if (is("close")) {
        spur_pool_file_remove(pool.file);
        spur_archive_close(archive, number("discard", 0));
    } else if (is("stop")) {
        stop_after_steps((long)number("steps", 0));
    } else if (is("remove")) {
        unlink(text("path"));
    } else if (is("die")) {
        raise(SIGKILL);
    } else {
        abort();
    }
}

static bool obey(void)
{
    static const struct {
        const char *name;
        bool (*run)(void);
    } commands[] = {{"create", create},    {"channel", define_channel},
                    {"hold", hold},        {"declare", declare_more},
                    {"pool", create_pool}, {"ticks", ticks},
                    {"state", state},      {"mixed", mixed}};
    char *path = NULL;
    for (size_t i = 0; i < SPUR_COUNT_OF(commands); i++)
        if (is(commands[i].name))
            return commands[i].run();
    if (is("snapshot"))
        return answer_path(spur_archive_snapshot(archive, text("output"), "snap", number("most", 0),
                                                 &path, &error),
                           &path);
    if (is("rotate"))
        return answer_path(spur_archive_rotate(archive, &path, &error), &path);
    if (is("clear"))
        return spur_archive_clear(archive, &error);
    if (is("regenerate"))
        return spur_archive_regenerate_metadata(archive, &error);
    obey_infallible();
    return true;
}

static bool read_command(void)
{
    memset(line, 0, sizeof line);
    if (!fgets(line, sizeof line - 1, stdin))
        return false;
    for (char *space = line; (space = strpbrk(space, " \n"));)
        *space++ = '\0';
    return true;
}

/* After `snapshot pauses=N`, each of its first N pauses takes the commands up to a `ping`. */
static void obey_in_pause(void *context)
{
    (void)context;
    if (!pauses_left)
        return;
    pauses_left--;
    while (read_command() && !is("ping"))
        if (!obey())
            abort();
}

int main(void)
{
    setlinebuf(stdout);
    signal(SIGXFSZ, SIG_IGN);
    /* In the past, however fast the events are made up. */
    clock_ns = spur_now_ns() - SPUR_NS_PER_SECOND;
    while (read_command()) {
        pauses_left = number("pauses", 0);
        if (is("ping"))
            puts("pong");
        else if (!obey())
            printf("error %s\n", error.message);
    }
    return 0;
}
