#include "fxt/parse.h"

#include "fxt/words.h"

/* The rest of a record or argument. After a problem it yields zeros and empty texts. */
struct parser {
    const char *next, *end;
    const struct spur_fxt_place *place;
    const char *problem;
    struct spur_fxt_parsed *parsed;
    struct spur_fxt_record *record;
};

static const struct spur_bytes no_bytes = {"", 0};

static void complain(struct parser *parser, const char *problem)
{
    parser->problem = parser->problem ? parser->problem : problem;
    parser->next = parser->end;
}

static struct spur_bytes take_bytes(struct parser *parser, uint64_t size)
{
    if (size > (size_t)(parser->end - parser->next)) {
        complain(parser, "a record is shorter than its content");
        return no_bytes;
    }
    struct spur_bytes bytes = {parser->next, size};
    parser->next += spur_fxt_padded(size);
    return bytes;
}

static uint64_t take_word(struct parser *parser)
{
    struct spur_bytes word = take_bytes(parser, SPUR_FXT_WORD_BYTES);
    return word.size ? spur_fxt_word(word.data, parser->place->swaps) : 0;
}

static struct spur_bytes take_text(struct parser *parser, uint64_t reference)
{
    if (reference & SPUR_FXT_INLINE_TEXT)
        return take_bytes(parser, reference - SPUR_FXT_INLINE_TEXT);
    if (!reference)
        return no_bytes;
    const struct spur_fxt_entry *entry = spur_fxt_look_up(
        parser->place, &parser->place->provider->strings, reference, parser->record->offset_bytes);
    if (!entry)
        complain(parser, "a record refers to a string that is not defined");
    return entry ? entry->text : no_bytes;
}

static struct spur_fxt_thread take_thread(struct parser *parser, uint64_t reference)
{
    struct spur_fxt_thread thread = {0};
    if (!reference) {
        thread.process_id = take_word(parser);
        thread.thread_id = take_word(parser);
        return thread;
    }
    const struct spur_fxt_entry *entry = spur_fxt_look_up(
        parser->place, &parser->place->provider->threads, reference, parser->record->offset_bytes);
    if (!entry)
        complain(parser, "a record refers to a thread that is not defined");
    return entry ? entry->thread : thread;
}

static void take_value(struct parser *parser, uint64_t header, struct spur_fxt_argument *argument)
{
    switch (argument->type) {
    case SPUR_FXT_ARGUMENT_NULL:
        break;
    case SPUR_FXT_ARGUMENT_INT32:
        argument->as_signed = (int32_t)spur_fxt_bits(header, 32, 63);
        break;
    case SPUR_FXT_ARGUMENT_UINT32:
        argument->as_unsigned = spur_fxt_bits(header, 32, 63);
        break;
    case SPUR_FXT_ARGUMENT_BOOL:
        argument->as_unsigned = spur_fxt_bits(header, 32, 32);
        break;
    case SPUR_FXT_ARGUMENT_STRING:
        argument->as_bytes = take_text(parser, spur_fxt_bits(header, 32, 47));
        break;
    case SPUR_FXT_ARGUMENT_BLOB:
        argument->as_bytes = take_bytes(parser, spur_fxt_bits(header, 32, 63));
        break;
    default:
        argument->as_unsigned = take_word(parser);
    }
}

static void take_argument(struct parser *parser)
{
    const char *start = parser->next, *record_end = parser->end;
    uint64_t header = take_word(parser), type = spur_fxt_bits(header, 0, 3);
    uint64_t size = SPUR_FXT_WORD_BYTES * spur_fxt_bits(header, 4, 15);
    if (!size || size > (size_t)(record_end - start)) {
        complain(parser, "an argument's size does not fit its record");
        return;
    }
    parser->end = start + size;
    if (type > SPUR_FXT_ARGUMENT_BLOB) {
        parser->parsed->unknown_argument_count++;
    } else {
        struct spur_fxt_argument *argument =
            &parser->parsed->arguments[parser->record->argument_count++];
        *argument = (struct spur_fxt_argument){take_text(parser, spur_fxt_bits(header, 16, 31)),
                                               (enum spur_fxt_argument_type)type};
        take_value(parser, header, argument);
    }
    parser->next = parser->end;
    parser->end = record_end;
}

static void take_arguments(struct parser *parser, uint64_t count)
{
    for (; count && !parser->problem; count--)
        take_argument(parser);
}

static enum spur_fxt_kind parse_metadata(struct parser *parser, uint64_t header)
{
    struct spur_fxt_record *record = parser->record;
    record->id = spur_fxt_bits(header, 20, 51);
    switch (spur_fxt_bits(header, 16, 19)) {
    case 1:
        record->name = take_bytes(parser, spur_fxt_bits(header, 52, 59));
        return SPUR_FXT_PROVIDER_INFO;
    case 2:
        return SPUR_FXT_PROVIDER_SECTION;
    case 3:
        record->type = (uint32_t)spur_fxt_bits(header, 52, 55);
        return SPUR_FXT_PROVIDER_EVENT;
    default:
        return header == SPUR_FXT_MAGIC_WORD ? SPUR_FXT_MAGIC : SPUR_FXT_UNKNOWN;
    }
}

static enum spur_fxt_kind parse_initialization(struct parser *parser, uint64_t header)
{
    (void)header;
    if (!(parser->record->ticks_per_second = take_word(parser)))
        complain(parser, "a tick rate is 0");
    return SPUR_FXT_INITIALIZATION;
}

static enum spur_fxt_kind parse_string(struct parser *parser, uint64_t header)
{
    parser->record->id = spur_fxt_bits(header, 16, 30);
    parser->record->data = take_bytes(parser, spur_fxt_bits(header, 32, 46));
    return SPUR_FXT_STRING;
}

static enum spur_fxt_kind parse_thread(struct parser *parser, uint64_t header)
{
    parser->record->id = spur_fxt_bits(header, 16, 23);
    parser->record->thread = take_thread(parser, 0);
    return SPUR_FXT_THREAD;
}

static enum spur_fxt_kind parse_event(struct parser *parser, uint64_t header)
{
    struct spur_fxt_record *record = parser->record;
    enum spur_fxt_kind kind = (enum spur_fxt_kind)spur_fxt_bits(header, 16, 19);
    if (kind > SPUR_FXT_FLOW_END)
        return SPUR_FXT_UNKNOWN;
    record->ticks = take_word(parser);
    record->thread = take_thread(parser, spur_fxt_bits(header, 24, 31));
    record->category = take_text(parser, spur_fxt_bits(header, 32, 47));
    record->name = take_text(parser, spur_fxt_bits(header, 48, 63));
    take_arguments(parser, spur_fxt_bits(header, 20, 23));
    if (kind == SPUR_FXT_INSTANT) {
        /* The format's description has no such word, but Fuchsia's reader does. */
        uint32_t scope = parser->next < parser->end ? (uint32_t)take_word(parser) : 0;
        record->scope =
            scope <= SPUR_FXT_SCOPE_GLOBAL ? (enum spur_fxt_scope)scope : SPUR_FXT_SCOPE_THREAD;
    } else if (kind != SPUR_FXT_DURATION_BEGIN && kind != SPUR_FXT_DURATION_END) {
        record->id = take_word(parser);
    }
    return kind;
}

static enum spur_fxt_kind parse_blob(struct parser *parser, uint64_t header)
{
    struct spur_fxt_record *record = parser->record;
    record->type = (uint32_t)spur_fxt_bits(header, 48, 55);
    record->name = take_text(parser, spur_fxt_bits(header, 16, 31));
    record->data = take_bytes(parser, spur_fxt_bits(header, 32, 46));
    return SPUR_FXT_BLOB;
}

static enum spur_fxt_kind parse_object(struct parser *parser, uint64_t header)
{
    struct spur_fxt_record *record = parser->record;
    bool is_kernel = spur_fxt_bits(header, 0, 3) == SPUR_FXT_TYPE_KERNEL_OBJECT;
    uint64_t detail = spur_fxt_bits(header, 16, 23);
    record->id = take_word(parser);
    if (is_kernel)
        record->type = (uint32_t)detail;
    else
        record->thread.process_id =
            detail ? take_thread(parser, detail).process_id : take_word(parser);
    record->name = take_text(parser, spur_fxt_bits(header, 24, 39));
    take_arguments(parser, spur_fxt_bits(header, 40, 43));
    return is_kernel ? SPUR_FXT_KERNEL_OBJECT : SPUR_FXT_USERSPACE_OBJECT;
}

static enum spur_fxt_kind parse_legacy_switch(struct parser *parser, uint64_t header)
{
    struct spur_fxt_record *record = parser->record;
    record->thread = take_thread(parser, spur_fxt_bits(header, 28, 35));
    record->scheduling = (struct spur_fxt_scheduling){
        .incoming = take_thread(parser, spur_fxt_bits(header, 36, 43)),
        .cpu = (uint16_t)spur_fxt_bits(header, 16, 23),
        .outgoing_state = (uint8_t)spur_fxt_bits(header, 24, 27),
        .outgoing_priority = (uint8_t)spur_fxt_bits(header, 44, 51),
        .incoming_priority = (uint8_t)spur_fxt_bits(header, 52, 59),
    };
    return SPUR_FXT_LEGACY_CONTEXT_SWITCH;
}

static enum spur_fxt_kind parse_scheduling(struct parser *parser, uint64_t header)
{
    struct spur_fxt_record *record = parser->record;
    uint64_t subtype = spur_fxt_bits(header, 60, 63);
    if (subtype > 2)
        return SPUR_FXT_UNKNOWN;
    record->ticks = take_word(parser);
    if (subtype == 0)
        return parse_legacy_switch(parser, header);
    record->scheduling.cpu = (uint16_t)spur_fxt_bits(header, 20, 35);
    record->thread.thread_id = take_word(parser);
    if (subtype == 1) {
        record->scheduling.outgoing_state = (uint8_t)spur_fxt_bits(header, 36, 39);
        record->scheduling.incoming.thread_id = take_word(parser);
    }
    take_arguments(parser, spur_fxt_bits(header, 16, 19));
    return subtype == 1 ? SPUR_FXT_CONTEXT_SWITCH : SPUR_FXT_THREAD_WAKEUP;
}

static enum spur_fxt_kind parse_log(struct parser *parser, uint64_t header)
{
    struct spur_fxt_record *record = parser->record;
    record->ticks = take_word(parser);
    record->thread = take_thread(parser, spur_fxt_bits(header, 32, 39));
    record->data = take_bytes(parser, spur_fxt_bits(header, 16, 30));
    return SPUR_FXT_LOG;
}

static enum spur_fxt_kind parse_large(struct parser *parser, uint64_t header)
{
    struct spur_fxt_record *record = parser->record;
    uint64_t format = spur_fxt_bits(header, 40, 43);
    if (spur_fxt_bits(header, 36, 39) || format > 1)
        return SPUR_FXT_UNKNOWN;
    uint64_t second = take_word(parser);
    record->category = take_text(parser, spur_fxt_bits(second, 0, 15));
    record->name = take_text(parser, spur_fxt_bits(second, 16, 31));
    if (format == 0) {
        record->ticks = take_word(parser);
        record->thread = take_thread(parser, spur_fxt_bits(second, 36, 43));
        take_arguments(parser, spur_fxt_bits(second, 32, 35));
    }
    record->data = take_bytes(parser, take_word(parser));
    return format == 0 ? SPUR_FXT_LARGE_BLOB_EVENT : SPUR_FXT_LARGE_BLOB_ATTACHMENT;
}

static enum spur_fxt_kind (*const parsers[])(struct parser *, uint64_t header) = {
    [SPUR_FXT_TYPE_METADATA] = parse_metadata,
    [SPUR_FXT_TYPE_INITIALIZATION] = parse_initialization,
    [SPUR_FXT_TYPE_STRING] = parse_string,
    [SPUR_FXT_TYPE_THREAD] = parse_thread,
    [SPUR_FXT_TYPE_EVENT] = parse_event,
    [SPUR_FXT_TYPE_BLOB] = parse_blob,
    [SPUR_FXT_TYPE_USERSPACE_OBJECT] = parse_object,
    [SPUR_FXT_TYPE_KERNEL_OBJECT] = parse_object,
    [SPUR_FXT_TYPE_SCHEDULING] = parse_scheduling,
    [SPUR_FXT_TYPE_LOG] = parse_log,
    [SPUR_FXT_TYPE_LARGE] = parse_large,
};

const char *spur_fxt_parse(const struct spur_fxt_place *place, struct spur_bytes raw,
                           uint64_t offset_bytes, struct spur_fxt_parsed *parsed)
{
    /* Copying is several times as fast as the string instruction that zeroing compiles to. */
    static const struct spur_fxt_record blank = {.category = {""}, .name = {""}, .data = {""}};
    struct spur_fxt_record *record = &parsed->record;
    *record = blank;
    record->provider_id = place->provider->id;
    record->ticks_per_second = place->term.ticks_per_second;
    record->arguments = parsed->arguments;
    record->offset_bytes = offset_bytes;
    record->raw = raw;
    parsed->unknown_argument_count = 0;

    struct parser parser = {raw.data, raw.data + raw.size, place, NULL, parsed, record};
    uint64_t header = take_word(&parser), type = spur_fxt_bits(header, 0, 3);
    record->kind = parsers[type] ? parsers[type](&parser, header) : SPUR_FXT_UNKNOWN;
    return parser.problem;
}
