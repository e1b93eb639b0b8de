/*
 * A program that asks anything of a daemon's engine, and writes anything into its card and pools.
 * The input is a list of steps. It starts with a sound card, for them to spoil.
 */
#include "recorder/programs.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct step {
    uint8_t action, target;
    uint16_t offset;
    uint32_t value;
};

static char folder[] = "/tmp/spur-fuzz-XXXXXX";
static struct spur_engine *engine;
static struct spur_recording *recording;
static struct spur_card_view card;
static struct spur_pool_view pool;
static struct spur_error error;

static void ignore_line(void *context, const char *line)
{
    (void)context, (void)line;
}

static void ignore_program(void *context, const struct spur_program_listing *program)
{
    (void)context, (void)program;
}

static void ignore_match(void *context, const struct spur_match *match)
{
    (void)context, (void)match;
}

static void unmap_pool(void)
{
    if (pool.header)
        munmap(pool.header, spur_pool_size(&pool.geometry));
    pool.header = NULL;
}

static void *map(int descriptor, size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
}

/* Maps what it is given. A lifeline is closed at once, so the next sweep ends the program. */
static void ask(uint32_t kind, uint64_t key, int32_t pid)
{
    const struct spur_request request = {{.kind = kind}, .key = key, .segment = -1, .pid = pid};
    struct spur_answer answer = {0};
    spur_engine_answer(engine, &request, &(struct ucred){getpid(), geteuid(), getegid()}, &answer);
    if (kind == SPUR_MESSAGE_ATTACH && answer.descriptor_count) {
        const struct spur_pool_geometry *geometry = &answer.reply.terms.geometry;
        unmap_pool();
        pool = spur_pool_view_of(map(answer.descriptors[0], spur_pool_size(geometry)), geometry);
    } else if (answer.descriptor_count && !card.header) {
        const uint32_t size = answer.reply.card_size;
        card = spur_card_view_of(map(answer.descriptors[0], size), size, false);
    }
    for (unsigned i = 0; i < answer.descriptor_count; i++)
        close(answer.descriptors[i]);
}

static void add_record(struct spur_buffer *table, struct spur_wire_record record,
                       const struct spur_wire_field *fields)
{
    record.size = sizeof "p:e" + record.count * (sizeof *fields + 2);
    spur_buffer_append(table, &record, sizeof record);
    spur_buffer_append(table, record.kind == SPUR_RECORD_EVENT ? "p:e" : "p_t", sizeof "p:e");
    for (uint32_t i = 0; i < record.count; i++) {
        spur_buffer_append(table, &fields[i], sizeof *fields);
        spur_buffer_append(table, (char[]){(char)('a' + i), 0}, 2);
    }
}

/* A variant, an event and a state event, and one entry of that in the log. */
static void fill_in_card(void)
{
    static const struct spur_wire_field options[] = {{.kind = SPUR_SCHEMA_U8, .base = 10},
                                                     {0, .kind = SPUR_SCHEMA_STRING},
                                                     {1, .kind = SPUR_SCHEMA_F32}},
                                        fields[] = {{.kind = SPUR_SCHEMA_VARIANT,
                                                     .shape = SPUR_SCHEMA_SEQUENCE},
                                                    {.kind = SPUR_SCHEMA_I16, .base = 10}};
    struct spur_buffer table = {0};
    add_record(&table, (struct spur_wire_record){0, 3, SPUR_SCHEMA_VARIANT}, options);
    for (uint8_t flags = 0; flags <= SPUR_TRACEPOINT_STATE; flags++)
        add_record(&table, (struct spur_wire_record){0, 2, SPUR_RECORD_EVENT, .flags = flags},
                   fields);
    char *base = (char *)card.header;
    const uint32_t offset = card.tables.offset;
    card.header->last_table = offset;
    memcpy(base + offset, &(struct spur_card_table){.event_count = 2, .size = table.size},
           sizeof(struct spur_card_table));
    memcpy(base + spur_card_switch_offset(offset, 2), table.bytes, table.size);
    spur_buffer_release(&table);

    const struct spur_state_entry entry = {6, spur_card_switch_offset(offset, 1), 1};
    memcpy(base + card.states[0].offset, &entry, sizeof entry);
    card.header->state_extent = sizeof entry + 8;
    card.header->address = (uintptr_t)base;
    card.header->members_tried = 1;
    memcpy(base + card.members.offset, &(struct spur_member_entry){getpid(), {1}},
           sizeof(struct spur_member_entry));
}

/* Takes a chunk, as a writer would, and commits two events with a zeroed payload of that size. */
static void write_chunk(uint32_t payload_size, uint32_t sequence, bool stays_open)
{
    const struct spur_free_stack stack = spur_free_stack_unpack(pool.header->free);
    if (!stack.count || stack.top >= pool.geometry.chunk_count)
        return;
    pool.header->free = spur_free_stack_pack(pool.links[stack.top], stack.count - 1, stack.tag);
    const uint64_t now = spur_now_ns();
    const uint32_t first_size = SPUR_LONG_HEADER_SIZE + payload_size, low_ns = now + 1;
    unsigned char *data = spur_pool_chunk_data(&pool, stack.top);
    spur_put_long_header(data, 0, now);
    memcpy(data + first_size + sizeof(uint16_t), &low_ns, sizeof low_ns);
    const struct spur_chunk trailer = {UINT64_C(2) << 32 | (pool.chunk_capacity - first_size -
                                                            SPUR_SHORT_HEADER_SIZE - payload_size),
                                       now + 1,
                                       .started = 1,
                                       .extent = 1,
                                       .begin_ns = now,
                                       .sequence = sequence};
    memcpy(spur_pool_chunk(&pool, stack.top), &trailer, sizeof trailer);
    pool.header->lanes_used = 1;
    pool.lanes[0].open = stays_open ? stack.top + 1 : 0;
    pool.lanes[0].busy = stays_open;
}

static void scribble(const struct step *step)
{
    char *base = (char *)card.header;
    const unsigned chunk = step->target / 8 % 4;
    const struct iovec targets[] = {
        {base, 256},
        {base + card.tables.offset, 320},
        {base + card.states[0].offset, 192},
        {base + card.members.offset, 128},
        {pool.header, sizeof *pool.header},
        {pool.lanes, 2 * sizeof *pool.lanes},
        {pool.header ? spur_pool_chunk(&pool, chunk) : NULL, sizeof(struct spur_chunk)},
        {pool.header ? spur_pool_chunk_data(&pool, chunk) : NULL, 64}};
    const struct iovec *target = &targets[step->target % (pool.header ? 8 : 4)];
    memcpy((char *)target->iov_base + step->offset % (target->iov_len - 3), &step->value,
           step->action & 0x80 ? 1 : sizeof step->value);
}

static void take(const struct step *step)
{
    const uint64_t offer = card.header->seats[SPUR_SEAT_USER].slots[step->target % 2].offer;
    switch (step->action % 16) {
    case 0:
        ask(SPUR_MESSAGE_ANNOUNCE + step->target % 4, step->value, step->offset);
        break;
    case 1:
        ask(SPUR_MESSAGE_ATTACH, spur_word_key(offer), getpid());
        break;
    case 2:
        if (pool.header)
            write_chunk(step->offset % 32, step->value % 4, step->target % 2);
        break;
    case 3:
        spur_recording_flush(recording);
        break;
    case 4:
        spur_recording_dump_state(recording, &error);
        break;
    default:
        scribble(step);
    }
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void clean_up(void)
{
    spur_engine_stop(engine);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct spur_voice voice = {ignore_line};
    if (!engine) {
        engine = spur_engine_start(
            &(struct spur_engine_options){SPUR_ENGINE_USER, mkdtemp(folder), false, voice}, &error);
        atexit(clean_up);
    }
    const struct spur_rule rule = {"*", .least_severe_level = SPUR_LEVEL_DEBUG,
                                   .filter = "b < 9 || a[1].value == \"x*\" || a[2].value.c"};
    recording = spur_recording_create(
        engine, &(struct spur_archive_options){"fuzz", .ctf_version = 1, .voice = voice}, &error);
    spur_channel_set_rules(
        spur_recording_add_channel(
            recording, &(struct spur_channel_options){"fuzz", .overwrites = true}, &error),
        &rule, 1, &error);
    spur_recording_set_active(recording, true, &error);
    struct spur_watch *watch = spur_watch_create(engine, &rule, ignore_match, NULL, &error);

    ask(SPUR_MESSAGE_BORROW, 0, getpid());
    fill_in_card();
    /* Few enough cards that they cannot bring on a sweep. */
    for (size_t at = 0; at + sizeof(struct step) <= size && engine->program_count < 8;
         at += sizeof(struct step)) {
        struct step step;
        memcpy(&step, data + at, sizeof step);
        take(&step);
    }
    spur_recording_flush(recording);
    spur_engine_each_program(engine, ignore_program, NULL);

    spur_watch_destroy(watch);
    spur_recording_destroy(recording);
    unmap_pool();
    munmap(card.header, card.size);
    card.header = NULL;
    return 0;
}
