/*
 * random_records FILE SEED COUNT [for-peer]
 *
 * Writes random FXT records of every kind, and checks that <spur/fxt.h> gives them back. For a
 * peer it leaves out what older or newer readers lack: legacy context switches, blob arguments,
 * and a provider that is declared twice.
 */
#include "write/random.h"
#include "write/require.h"

#include "write/fxt_size.h"

#include <inttypes.h>

enum {
    NAME_COUNT = 100000, /* more than a table holds, like the threads */
    THREAD_COUNT = 700,
    TEXT_LIMIT = 32000,
};

static bool for_peer;

/* Every record uses the same addresses, so nothing can be known by its pointer. */
static char names[2 + SPUR_FXT_MAX_ARGUMENTS][64];
static struct spur_fxt_argument arguments[SPUR_FXT_MAX_ARGUMENTS];
static char letters[100000];

static struct spur_bytes random_letters(size_t most)
{
    size_t size = one_in(300) ? below(most + 1) : below(40);
    return (struct spur_bytes){letters + below(sizeof letters - size), size};
}

/* Long ones differ only in the middle. */
static struct spur_bytes random_name(size_t slot)
{
    if (one_in(50))
        return random_letters(TEXT_LIMIT);
    unsigned number = below(one_in(2) ? 20 : NAME_COUNT);
    int size = snprintf(names[slot], sizeof *names, number % 3 ? "%u" : "the name %u of something",
                        number);
    return (struct spur_bytes){names[slot], size};
}

static struct spur_fxt_thread random_thread(void)
{
    uint64_t number = below(one_in(2) ? 3 : THREAD_COUNT);
    return (struct spur_fxt_thread){number / 5, number % 5 << 30};
}

static void random_argument(struct spur_fxt_argument *argument, size_t slot)
{
    argument->name = random_name(slot);
    argument->type = below(SPUR_FXT_ARGUMENT_BLOB + !for_peer);
    argument->as_unsigned = random_bits(64);
    if (argument->type == SPUR_FXT_ARGUMENT_INT32)
        argument->as_signed = (int32_t)argument->as_unsigned;
    else if (argument->type == SPUR_FXT_ARGUMENT_UINT32)
        argument->as_unsigned = (uint32_t)argument->as_unsigned;
    else if (argument->type == SPUR_FXT_ARGUMENT_BOOL)
        argument->as_unsigned &= 1;
    else if (argument->type == SPUR_FXT_ARGUMENT_STRING)
        argument->as_bytes = random_letters(TEXT_LIMIT);
    else if (argument->type == SPUR_FXT_ARGUMENT_BLOB)
        argument->as_bytes = random_letters(2100);
}

/* Fills in every member, so that those a kind does not use are seen to be ignored. */
static struct spur_fxt_record random_record(void)
{
    struct spur_fxt_record record = {.kind = below(SPUR_FXT_MAGIC), .arguments = arguments};
    if (for_peer && record.kind == SPUR_FXT_LEGACY_CONTEXT_SWITCH)
        record.kind = SPUR_FXT_CONTEXT_SWITCH;
    record.provider_id = one_in(20) ? 2 + below(3) : 1;
    record.ticks_per_second = !for_peer && one_in(30) ? 1 + random_bits(40) : 1000000000;
    record.ticks = random_bits(for_peer ? 30 : 64);
    record.thread = random_thread();
    record.category = random_name(0);
    record.name = random_name(1);
    record.argument_count = below(one_in(5) ? SPUR_FXT_MAX_ARGUMENTS + 1 : 4);
    for (size_t i = 0; i < record.argument_count; i++)
        random_argument(&arguments[i], 2 + i);
    record.id = record.kind == SPUR_FXT_INSTANT ? below(3) : random_bits(64);
    record.type = below(256);
    record.scheduling.incoming = random_thread();
    record.scheduling.cpu = random_bits(record.kind == SPUR_FXT_LEGACY_CONTEXT_SWITCH ? 8 : 16);
    record.scheduling.outgoing_state = below(SPUR_FXT_STATE_DEAD + 1);
    record.scheduling.outgoing_priority = below(256);
    record.scheduling.incoming_priority = below(256);
    bool is_large =
        record.kind == SPUR_FXT_LARGE_BLOB_EVENT || record.kind == SPUR_FXT_LARGE_BLOB_ATTACHMENT;
    record.data = random_letters(is_large ? sizeof letters - 1 : TEXT_LIMIT);
    return record;
}

/* One that changes the tables under the writer's feet. */
static struct spur_fxt_record random_framing(void)
{
    struct spur_fxt_record record = random_record();
    record.kind = one_in(2) ? SPUR_FXT_STRING : SPUR_FXT_THREAD;
    record.id = below(40);
    record.data = one_in(2) ? record.name : record.data;
    if (!for_peer && one_in(20)) {
        record.kind = SPUR_FXT_PROVIDER_INFO;
        record.id = 2 + below(3);
        record.name.size %= 256;
    }
    return record;
}

static bool same_bytes(struct spur_bytes a, struct spur_bytes b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static void check_arguments(const struct spur_fxt_record *read,
                            const struct spur_fxt_record *written)
{
    REQUIRE(read->argument_count == written->argument_count);
    for (size_t i = 0; i < read->argument_count; i++) {
        const struct spur_fxt_argument *a = &read->arguments[i], *b = &written->arguments[i];
        REQUIRE(a->type == b->type && same_bytes(a->name, b->name));
        if (a->type == SPUR_FXT_ARGUMENT_STRING || a->type == SPUR_FXT_ARGUMENT_BLOB)
            REQUIRE(same_bytes(a->as_bytes, b->as_bytes));
        else if (a->type != SPUR_FXT_ARGUMENT_NULL)
            REQUIRE(a->as_unsigned == b->as_unsigned);
    }
}

/* A letter for each member that the kind uses. */
static const char *members_of(enum spur_fxt_kind kind)
{
    static const char *const members[SPUR_FXT_MAGIC] = {
        [SPUR_FXT_INSTANT] = "tphcnas",
        [SPUR_FXT_DURATION_BEGIN] = "tphcna",
        [SPUR_FXT_DURATION_END] = "tphcna",
        [SPUR_FXT_LOG] = "tphd",
        [SPUR_FXT_LEGACY_CONTEXT_SWITCH] = "tphuwl",
        [SPUR_FXT_CONTEXT_SWITCH] = "thuwa",
        [SPUR_FXT_THREAD_WAKEUP] = "thua",
        [SPUR_FXT_LARGE_BLOB_EVENT] = "tphcnad",
        [SPUR_FXT_LARGE_BLOB_ATTACHMENT] = "cnd",
        [SPUR_FXT_BLOB] = "nyd",
        [SPUR_FXT_USERSPACE_OBJECT] = "ipna",
        [SPUR_FXT_KERNEL_OBJECT] = "iyna",
    };
    return members[kind] ? members[kind] : "tphcnai";
}

static void check_record(const struct spur_fxt_record *a, const struct spur_fxt_record *b)
{
    const struct spur_fxt_scheduling *x = &a->scheduling, *y = &b->scheduling;
    const struct {
        char letter;
        bool is_same;
    } members[] = {
        {'t', a->ticks == b->ticks},
        {'p', a->thread.process_id == b->thread.process_id},
        {'h', a->thread.thread_id == b->thread.thread_id},
        {'i', a->id == b->id},
        {'s', a->scope == b->scope},
        {'y', a->type == b->type},
        {'u', x->cpu == y->cpu},
        {'w',
         x->outgoing_state == y->outgoing_state && x->incoming.thread_id == y->incoming.thread_id},
        {'l', x->incoming.process_id == y->incoming.process_id &&
                  x->outgoing_priority == y->outgoing_priority &&
                  x->incoming_priority == y->incoming_priority},
    };
    const char *used = members_of(b->kind);
    REQUIRE(a->kind == b->kind && a->provider_id == b->provider_id);
    REQUIRE(a->ticks_per_second == b->ticks_per_second);
    for (size_t i = 0; i < sizeof members / sizeof *members; i++)
        REQUIRE(members[i].is_same || !strchr(used, members[i].letter));
    REQUIRE(!strchr(used, 'c') || same_bytes(a->category, b->category));
    REQUIRE(!strchr(used, 'n') || same_bytes(a->name, b->name));
    REQUIRE(!strchr(used, 'd') || same_bytes(a->data, b->data));
    if (strchr(used, 'a'))
        check_arguments(a, b);
}

static void write_file(const char *path, size_t count)
{
    struct spur_fxt_writer *writer = spur_fxt_writer_open(path, &last_error);
    REQUIRE(writer);
    while (count--) {
        struct spur_fxt_record record = one_in(20) ? random_framing() : random_record();
        uint64_t most = spur_fxt_writer_size_bytes(writer) + spur_fxt_record_bound_bytes(&record);
        REQUIRE(spur_fxt_writer_write(writer, &record, &last_error));
        REQUIRE(spur_fxt_writer_size_bytes(writer) <= most);
    }
    REQUIRE(spur_fxt_writer_cut_count(writer) == 0);
    printf("%" PRIu64 "\n", spur_fxt_writer_size_bytes(writer));
    REQUIRE(spur_fxt_writer_close(writer, &last_error));
}

static void check_file(const char *path, size_t count)
{
    struct spur_fxt_reader *reader = spur_fxt_reader_open(path, &last_error);
    const struct spur_fxt_record *read;
    REQUIRE(reader);
    while (count--) {
        struct spur_fxt_record written = one_in(20) ? random_framing() : random_record();
        if (written.kind >= SPUR_FXT_MAGIC)
            continue;
        do
            REQUIRE(spur_fxt_reader_next(reader, &read, &last_error) == SPUR_FXT_RECORD);
        while (read->kind >= SPUR_FXT_MAGIC && read->kind != SPUR_FXT_UNKNOWN);
        check_record(read, &written);
    }
    spur_fxt_reader_close(reader);
}

int main(int count, char **words)
{
    REQUIRE(count >= 4);
    uint64_t seed = strtoull(words[2], NULL, 10), record_count = strtoull(words[3], NULL, 10);
    for_peer = count > 4;
    for (size_t i = 0; i < sizeof letters; i++)
        letters[i] = (char)('a' + below(26));
    seed_random(seed);
    write_file(words[1], record_count);
    seed_random(seed);
    check_file(words[1], record_count);
    return 0;
}
