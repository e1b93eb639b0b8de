/*
 * The records that say what happened. Each is checked and sized first, then its strings and
 * threads are defined if they are new, and only then is it written.
 */
#include "write/fxt_words.h"

#define MAX_LARGE_WORDS UINT32_MAX

enum {
    MOST_FIXED_WORDS = 4, /* of a record with arguments, its header included */
    MAX_BLOB_BYTES = (SPUR_FXT_MAX_WORDS - 1) * 8,
    LEGACY_CONTEXT_SWITCH = 0,
    CONTEXT_SWITCH,
    THREAD_WAKEUP,
};

/* What a record refers to in the tables. */
struct references {
    uint64_t category, name, thread;
    size_t argument_count;
    bool interns_values; /* since the record has no room for them */
    uint16_t names[SPUR_FXT_MAX_ARGUMENTS], values[SPUR_FXT_MAX_ARGUMENTS];
};

#define KINDS_UP_TO(kind) ((2u << (kind)) - 1)

static const uint32_t with_category = KINDS_UP_TO(SPUR_FXT_FLOW_END) |
                                      1u << SPUR_FXT_LARGE_BLOB_EVENT |
                                      1u << SPUR_FXT_LARGE_BLOB_ATTACHMENT;
static const uint32_t without_name = 1u << SPUR_FXT_LOG | 1u << SPUR_FXT_LEGACY_CONTEXT_SWITCH |
                                     1u << SPUR_FXT_CONTEXT_SWITCH | 1u << SPUR_FXT_THREAD_WAKEUP;
static const uint32_t with_thread =
    KINDS_UP_TO(SPUR_FXT_LEGACY_CONTEXT_SWITCH) | 1u << SPUR_FXT_LARGE_BLOB_EVENT;
static const uint32_t without_arguments =
    1u << SPUR_FXT_LOG | 1u << SPUR_FXT_LEGACY_CONTEXT_SWITCH |
    1u << SPUR_FXT_LARGE_BLOB_ATTACHMENT | 1u << SPUR_FXT_BLOB;
static const uint32_t with_data = 1u << SPUR_FXT_LOG | 1u << SPUR_FXT_LARGE_BLOB_EVENT |
                                  1u << SPUR_FXT_LARGE_BLOB_ATTACHMENT | 1u << SPUR_FXT_BLOB;

static bool is_among(enum spur_fxt_kind kind, uint32_t kinds)
{
    return kinds >> kind & 1;
}

static bool has_bytes(const struct spur_fxt_argument *argument)
{
    return argument->type == SPUR_FXT_ARGUMENT_STRING || argument->type == SPUR_FXT_ARGUMENT_BLOB;
}

/* ---- Checking ---- */

static uint64_t words_without_text(const struct spur_fxt_argument *argument)
{
    switch (argument->type) {
    case SPUR_FXT_ARGUMENT_INT64:
    case SPUR_FXT_ARGUMENT_UINT64:
    case SPUR_FXT_ARGUMENT_DOUBLE:
    case SPUR_FXT_ARGUMENT_POINTER:
    case SPUR_FXT_ARGUMENT_KOID:
        return 2;
    case SPUR_FXT_ARGUMENT_BLOB:
        return 1 + spur_fxt_words_of(argument->as_bytes.size);
    default:
        return 1;
    }
}

static uint64_t fixed_words(enum spur_fxt_kind kind)
{
    if (kind == SPUR_FXT_DURATION_BEGIN || kind == SPUR_FXT_DURATION_END ||
        kind == SPUR_FXT_KERNEL_OBJECT)
        return 2;
    return kind == SPUR_FXT_CONTEXT_SWITCH || kind == SPUR_FXT_LARGE_BLOB_EVENT ? 4 : 3;
}

/* With string values in the table, only blobs can make a record too long. */
static bool check_room(const struct spur_fxt_record *record, struct spur_error *error)
{
    uint64_t words = fixed_words(record->kind);
    for (size_t i = 0; i < record->argument_count; i++) {
        const struct spur_fxt_argument *argument = &record->arguments[i];
        if (argument->type == SPUR_FXT_ARGUMENT_BLOB &&
            !spur_fxt_check(argument->as_bytes.size, MAX_BLOB_BYTES, "a blob argument's size",
                            error))
            return false;
        words += words_without_text(argument);
    }
    return record->kind == SPUR_FXT_LARGE_BLOB_EVENT ||
           spur_fxt_check(words * 8, (uint64_t)SPUR_FXT_MAX_WORDS * 8,
                          "the size of the record with its blob arguments", error);
}

static bool refuse_argument(const struct spur_fxt_record *record, size_t index,
                            struct spur_error *error)
{
    enum spur_fxt_argument_type type = record->arguments[index].type;
    if ((unsigned)type > SPUR_FXT_ARGUMENT_BLOB)
        return spur_error_set(error, "argument %zu has the unknown type %d", index, (int)type);
    return spur_error_set(error, "the value of argument %zu does not fit in 32 bits", index);
}

static bool check_arguments(const struct spur_fxt_record *record, struct references *references,
                            struct spur_error *error)
{
    size_t count = record->argument_count, sizes = 0;
    if (count > SPUR_FXT_MAX_ARGUMENTS)
        return spur_fxt_check(count, SPUR_FXT_MAX_ARGUMENTS, "the number of arguments", error);
    for (size_t i = 0; i < count; i++) {
        const struct spur_fxt_argument *argument = &record->arguments[i];
        if (has_bytes(argument))
            sizes |= argument->as_bytes.size;
        else if ((unsigned)argument->type > SPUR_FXT_ARGUMENT_BLOB || spur_fxt_overflows(argument))
            return refuse_argument(record, i, error);
    }
    references->argument_count = count;
    references->interns_values = sizes >= SPUR_FXT_SMALL_VALUE_BYTES;
    return !references->interns_values || check_room(record, error);
}

static bool check_members(const struct spur_fxt_record *record, struct spur_error *error)
{
    const struct spur_fxt_scheduling *scheduling = &record->scheduling;
    switch (record->kind) {
    case SPUR_FXT_INSTANT:
        return (unsigned)record->scope <= SPUR_FXT_SCOPE_GLOBAL ||
               spur_error_set(error, "%d is not a scope of an instant event", (int)record->scope);
    case SPUR_FXT_LEGACY_CONTEXT_SWITCH:
        return spur_fxt_check(scheduling->cpu, UINT8_MAX, "a legacy context switch's CPU", error) &&
               spur_fxt_check(scheduling->outgoing_state, 15, "the thread's state", error);
    case SPUR_FXT_CONTEXT_SWITCH:
        return spur_fxt_check(scheduling->outgoing_state, 15, "the thread's state", error);
    case SPUR_FXT_LARGE_BLOB_EVENT:
    case SPUR_FXT_LARGE_BLOB_ATTACHMENT:
        return spur_fxt_check(record->data.size,
                              (uint64_t)(MAX_LARGE_WORDS - SPUR_FXT_BUFFER_WORDS) * 8,
                              "the large blob's size", error);
    case SPUR_FXT_BLOB:
        return spur_fxt_check(record->type, UINT8_MAX, "the blob's type", error) &&
               spur_fxt_check(record->data.size, MAX_BLOB_BYTES,
                              "the size of a blob that is not a large one", error);
    case SPUR_FXT_KERNEL_OBJECT:
        return spur_fxt_check(record->type, UINT8_MAX, "the object's type", error);
    default:
        return true;
    }
}

/* ---- Interning ---- */

static void intern_values(struct spur_fxt_writer *writer, const struct spur_fxt_record *record,
                          struct references *references)
{
    for (size_t i = 0; i < references->argument_count; i++)
        if (record->arguments[i].type == SPUR_FXT_ARGUMENT_STRING)
            references->values[i] = spur_fxt_add_string(writer, record->arguments[i].as_bytes);
}

/* False if the record is refused, or the writer has failed. */
static bool prepare(struct spur_fxt_writer *writer, const struct spur_fxt_record *record,
                    struct references *references, struct spur_error *error)
{
    enum spur_fxt_kind kind = record->kind;
    if (!is_among(kind, without_arguments) && !check_arguments(record, references, error))
        return false;

    spur_fxt_enter_provider(writer, record);
    if (writer->has_failed)
        return false;

    if (is_among(kind, with_thread))
        references->thread = spur_fxt_add_thread(writer, &record->thread);
    if (is_among(kind, with_category))
        references->category = spur_fxt_add_string(writer, record->category);
    if (!is_among(kind, without_name))
        references->name = spur_fxt_add_string(writer, record->name);
    for (size_t i = 0; i < references->argument_count; i++)
        references->names[i] = spur_fxt_add_string(writer, record->arguments[i].name);
    if (references->interns_values)
        intern_values(writer, record, references);
    return true;
}

/* ---- Writing ---- */

static uint64_t *put_arguments(uint64_t *at, const struct spur_fxt_argument *arguments,
                               const struct references *references)
{
    for (size_t i = 0; i < references->argument_count; i++) {
        uint64_t name = references->names[i];
        if (references->interns_values && arguments[i].type == SPUR_FXT_ARGUMENT_STRING)
            at = spur_fxt_put_word(at, spur_fxt_argument_header(SPUR_FXT_ARGUMENT_STRING, 1, name,
                                                                references->values[i]));
        else
            at = spur_fxt_put_argument(at, &arguments[i], name, SIZE_MAX);
    }
    return at;
}

static void put_event(struct spur_fxt_writer *writer, const struct spur_fxt_record *record,
                      const struct references *references)
{
    uint64_t *at = spur_fxt_put_word(spur_fxt_begin(writer), record->ticks);
    spur_fxt_end_event(writer, put_arguments(at, record->arguments, references), record,
                       references->thread << 24 | references->category << 32 |
                           references->name << 48);
}

static void put_log(struct spur_fxt_writer *writer, const struct spur_fxt_record *record,
                    const struct references *references)
{
    struct spur_bytes text = spur_fxt_cut(writer, record->data, SPUR_FXT_MAX_TEXT_BYTES);
    uint64_t *at = spur_fxt_put_word(spur_fxt_begin(writer), record->ticks);
    spur_fxt_end(writer, spur_fxt_put_bytes(at, text),
                 SPUR_FXT_TYPE_LOG | text.size << 16 | references->thread << 32);
}

static void put_legacy_switch(struct spur_fxt_writer *writer, const struct spur_fxt_record *record,
                              const struct references *references)
{
    const struct spur_fxt_scheduling *scheduling = &record->scheduling;
    uint64_t incoming = spur_fxt_add_thread(writer, &scheduling->incoming);
    spur_fxt_end(writer, spur_fxt_put_word(spur_fxt_begin(writer), record->ticks),
                 SPUR_FXT_TYPE_SCHEDULING | (uint64_t)scheduling->cpu << 16 |
                     (uint64_t)scheduling->outgoing_state << 24 | references->thread << 28 |
                     incoming << 36 | (uint64_t)scheduling->outgoing_priority << 44 |
                     (uint64_t)scheduling->incoming_priority << 52 |
                     (uint64_t)LEGACY_CONTEXT_SWITCH << 60);
}

static void put_scheduling(struct spur_fxt_writer *writer, const struct spur_fxt_record *record,
                           const struct references *references)
{
    uint64_t header = SPUR_FXT_TYPE_SCHEDULING | references->argument_count << 16 |
                      (uint64_t)record->scheduling.cpu << 20;
    uint64_t *at = spur_fxt_put_word(spur_fxt_begin(writer), record->ticks);
    at = spur_fxt_put_word(at, record->thread.thread_id);
    if (record->kind == SPUR_FXT_CONTEXT_SWITCH) {
        at = spur_fxt_put_word(at, record->scheduling.incoming.thread_id);
        header |= (uint64_t)record->scheduling.outgoing_state << 36 | (uint64_t)CONTEXT_SWITCH
                                                                          << 60;
    } else {
        header |= (uint64_t)THREAD_WAKEUP << 60;
    }
    spur_fxt_end(writer, put_arguments(at, record->arguments, references), header);
}

static void put_large_blob(struct spur_fxt_writer *writer, const struct spur_fxt_record *record,
                           const struct references *references)
{
    bool is_attachment = record->kind == SPUR_FXT_LARGE_BLOB_ATTACHMENT;
    uint64_t *at = spur_fxt_put_word(
        spur_fxt_begin(writer), references->category | references->name << 16 |
                                    references->argument_count << 32 | references->thread << 36);
    if (!is_attachment)
        at = put_arguments(spur_fxt_put_word(at, record->ticks), record->arguments, references);
    at = spur_fxt_put_word(at, record->data.size);

    uint64_t words = at - writer->at + spur_fxt_words_of(record->data.size);
    spur_fxt_put_word(writer->at, SPUR_FXT_TYPE_LARGE | words << 4 | (uint64_t)is_attachment << 40);
    writer->at = at;
    if (record->data.size <= MAX_BLOB_BYTES)
        writer->at = spur_fxt_put_bytes(at, record->data);
    else
        spur_fxt_drain(writer, record->data);
}

static void put_blob(struct spur_fxt_writer *writer, const struct spur_fxt_record *record,
                     const struct references *references)
{
    spur_fxt_end(writer, spur_fxt_put_bytes(spur_fxt_begin(writer), record->data),
                 SPUR_FXT_TYPE_BLOB | references->name << 16 | (uint64_t)record->data.size << 32 |
                     (uint64_t)record->type << 48);
}

static void put_object(struct spur_fxt_writer *writer, const struct spur_fxt_record *record,
                       const struct references *references)
{
    uint64_t header = references->name << 24 | references->argument_count << 40;
    uint64_t *at = spur_fxt_put_word(spur_fxt_begin(writer), record->id);
    if (record->kind == SPUR_FXT_KERNEL_OBJECT) {
        header |= SPUR_FXT_TYPE_KERNEL_OBJECT | record->type << 16;
    } else {
        header |= SPUR_FXT_TYPE_USERSPACE_OBJECT;
        at = spur_fxt_put_word(at, record->thread.process_id);
    }
    spur_fxt_end(writer, put_arguments(at, record->arguments, references), header);
}

static bool write_record(struct spur_fxt_writer *writer, const struct spur_fxt_record *record,
                         struct spur_error *error)
{
    static void (*const put[])(struct spur_fxt_writer *, const struct spur_fxt_record *,
                               const struct references *) = {
        [SPUR_FXT_LOG] = put_log,
        [SPUR_FXT_LEGACY_CONTEXT_SWITCH] = put_legacy_switch,
        [SPUR_FXT_CONTEXT_SWITCH] = put_scheduling,
        [SPUR_FXT_THREAD_WAKEUP] = put_scheduling,
        [SPUR_FXT_LARGE_BLOB_EVENT] = put_large_blob,
        [SPUR_FXT_LARGE_BLOB_ATTACHMENT] = put_large_blob,
        [SPUR_FXT_BLOB] = put_blob,
        [SPUR_FXT_USERSPACE_OBJECT] = put_object,
        [SPUR_FXT_KERNEL_OBJECT] = put_object,
    };
    struct references references = {0};
    if ((unsigned)record->kind >= SPUR_FXT_MAGIC)
        return spur_fxt_put_framing(writer, record, error);
    if (!check_members(record, error) || !prepare(writer, record, &references, error))
        return false;
    (put[record->kind] ? put[record->kind] : put_event)(writer, record, &references);
    return true;
}

bool spur_fxt_write_any(struct spur_fxt_writer *writer, const struct spur_fxt_record *record,
                        struct spur_error *error)
{
    writer->record_number = (writer->record_number + 1) | 1;
    bool is_taken = !writer->has_failed && write_record(writer, record, error);
    if (writer->has_failed)
        *error = writer->failure;
    return is_taken && !writer->has_failed;
}

/* As a string record, which is longer than the same text inline. */
static uint64_t text_bound_words(struct spur_bytes text)
{
    return 2 + (text.size < SPUR_FXT_MAX_TEXT_BYTES ? text.size : SPUR_FXT_MAX_TEXT_BYTES) / 8;
}

uint64_t spur_fxt_record_bound_bytes(const struct spur_fxt_record *record)
{
    /* A provider info, an initialization and two thread records may come first. */
    uint64_t words = 2 + 2 + 2 * 3 + MOST_FIXED_WORDS;
    enum spur_fxt_kind kind = record->kind;
    if ((unsigned)kind >= SPUR_FXT_MAGIC)
        return 8 * (words +
                    text_bound_words(kind == SPUR_FXT_STRING ? record->data : record->name)) +
               (kind == SPUR_FXT_UNKNOWN ? record->raw.size : 0);

    words += text_bound_words(record->category) + text_bound_words(record->name);
    if (is_among(kind, with_data))
        words += spur_fxt_words_of(record->data.size);
    for (size_t i = 0; !is_among(kind, without_arguments) && i < record->argument_count; i++) {
        const struct spur_fxt_argument *argument = &record->arguments[i];
        words += 2 + text_bound_words(argument->name);
        if (has_bytes(argument))
            words += 1 + argument->as_bytes.size / 8;
    }
    return 8 * words;
}
