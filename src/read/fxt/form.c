#include "read/fxt/form.h"

#include <stdlib.h>
#include <string.h>

#define URI_START "urn:spur:fxt:"
#define MEMBER(name) \
    offsetof(struct spur_fxt_record, name), sizeof((struct spur_fxt_record){0}.name)

const struct spur_fxt_part_info spur_fxt_parts[] = {
    [SPUR_FXT_PART_PID] = {"pid", SPUR_FXT_CELL_U64, MEMBER(thread.process_id)},
    [SPUR_FXT_PART_TID] = {"tid", SPUR_FXT_CELL_U64, MEMBER(thread.thread_id)},
    [SPUR_FXT_PART_PROVIDER] = {"provider", SPUR_FXT_CELL_U32, MEMBER(provider_id)},
    [SPUR_FXT_PART_KIND] = {"kind", SPUR_FXT_CELL_KIND, MEMBER(kind)},
    [SPUR_FXT_PART_CATEGORY] = {"category", SPUR_FXT_CELL_TEXT, MEMBER(category)},
    [SPUR_FXT_PART_NAME] = {"name", SPUR_FXT_CELL_TEXT, MEMBER(name)},
    [SPUR_FXT_PART_SCOPE] = {"scope", SPUR_FXT_CELL_SCOPE, MEMBER(scope)},
    [SPUR_FXT_PART_ID] = {"id", SPUR_FXT_CELL_U64, MEMBER(id)},
    [SPUR_FXT_PART_DURATION] = {"duration_ns", SPUR_FXT_CELL_I64, MEMBER(end_ticks)},
    [SPUR_FXT_PART_POINTER] = {"pointer", SPUR_FXT_CELL_HEX, MEMBER(id)},
    [SPUR_FXT_PART_KOID] = {"koid", SPUR_FXT_CELL_U64, MEMBER(id)},
    [SPUR_FXT_PART_TYPE] = {"type", SPUR_FXT_CELL_U8, MEMBER(type)},
    [SPUR_FXT_PART_CPU] = {"cpu_id", SPUR_FXT_CELL_U16, MEMBER(scheduling.cpu)},
    [SPUR_FXT_PART_STATE] = {"state", SPUR_FXT_CELL_STATE, MEMBER(scheduling.outgoing_state)},
    [SPUR_FXT_PART_PRIORITY] = {"priority", SPUR_FXT_CELL_U8, MEMBER(scheduling.outgoing_priority)},
    [SPUR_FXT_PART_NEXT_PID] = {"next_pid", SPUR_FXT_CELL_U64,
                                MEMBER(scheduling.incoming.process_id)},
    [SPUR_FXT_PART_NEXT_TID] = {"next_tid", SPUR_FXT_CELL_U64,
                                MEMBER(scheduling.incoming.thread_id)},
    [SPUR_FXT_PART_NEXT_PRIORITY] = {"next_priority", SPUR_FXT_CELL_U8,
                                     MEMBER(scheduling.incoming_priority)},
    [SPUR_FXT_PART_TRUE_TIME] = {"time_ns", SPUR_FXT_CELL_U64, MEMBER(ticks)},
    [SPUR_FXT_PART_MESSAGE] = {"message", SPUR_FXT_CELL_TEXT, MEMBER(data)},
    [SPUR_FXT_PART_DATA] = {"data", SPUR_FXT_CELL_BYTES, MEMBER(data)},
};

const uint8_t spur_fxt_cell_bytes[SPUR_FXT_CELL_COUNT] = {
    [SPUR_FXT_CELL_BOOL] = 1,  [SPUR_FXT_CELL_KIND] = 1, [SPUR_FXT_CELL_SCOPE] = 1,
    [SPUR_FXT_CELL_STATE] = 1, [SPUR_FXT_CELL_U8] = 1,   [SPUR_FXT_CELL_U16] = 2,
    [SPUR_FXT_CELL_U32] = 4,   [SPUR_FXT_CELL_I32] = 4,  [SPUR_FXT_CELL_U64] = 8,
    [SPUR_FXT_CELL_I64] = 8,   [SPUR_FXT_CELL_HEX] = 8,  [SPUR_FXT_CELL_DOUBLE] = 8,
};

#define PART(name) (UINT32_C(1) << SPUR_FXT_PART_##name)
#define EVENT (PART(PID) | PART(TID) | PART(CATEGORY))
#define SWITCH (PART(TID) | PART(CPU) | PART(STATE) | PART(NEXT_TID))

static const uint32_t own_parts[SPUR_FXT_MAGIC] = {
    [SPUR_FXT_INSTANT] = EVENT,
    [SPUR_FXT_COUNTER] = EVENT | PART(ID),
    [SPUR_FXT_DURATION_BEGIN] = EVENT,
    [SPUR_FXT_DURATION_END] = EVENT,
    [SPUR_FXT_DURATION_COMPLETE] = EVENT | PART(DURATION),
    [SPUR_FXT_ASYNC_BEGIN] = EVENT | PART(ID),
    [SPUR_FXT_ASYNC_INSTANT] = EVENT | PART(ID),
    [SPUR_FXT_ASYNC_END] = EVENT | PART(ID),
    [SPUR_FXT_FLOW_BEGIN] = EVENT | PART(ID),
    [SPUR_FXT_FLOW_STEP] = EVENT | PART(ID),
    [SPUR_FXT_FLOW_END] = EVENT | PART(ID),
    [SPUR_FXT_LOG] = PART(PID) | PART(TID) | PART(MESSAGE),
    [SPUR_FXT_LEGACY_CONTEXT_SWITCH] =
        SWITCH | PART(PID) | PART(PRIORITY) | PART(NEXT_PID) | PART(NEXT_PRIORITY),
    [SPUR_FXT_CONTEXT_SWITCH] = SWITCH,
    [SPUR_FXT_THREAD_WAKEUP] = PART(TID) | PART(CPU),
    [SPUR_FXT_LARGE_BLOB_EVENT] = EVENT | PART(DATA),
    [SPUR_FXT_LARGE_BLOB_ATTACHMENT] = PART(CATEGORY) | PART(NAME) | PART(DATA),
    [SPUR_FXT_BLOB] = PART(NAME) | PART(TYPE) | PART(DATA),
    [SPUR_FXT_USERSPACE_OBJECT] = PART(PID) | PART(NAME) | PART(POINTER),
    [SPUR_FXT_KERNEL_OBJECT] = PART(NAME) | PART(KOID) | PART(TYPE),
};

static const char flag_letters[] = "gbts";

bool spur_fxt_has_arguments(enum spur_fxt_kind kind)
{
    return kind != SPUR_FXT_LOG && kind != SPUR_FXT_LEGACY_CONTEXT_SWITCH &&
           kind != SPUR_FXT_LARGE_BLOB_ATTACHMENT && kind != SPUR_FXT_BLOB;
}

bool spur_fxt_names_class(enum spur_fxt_kind kind, unsigned flags)
{
    return (kind <= SPUR_FXT_FLOW_END || kind == SPUR_FXT_LARGE_BLOB_EVENT) &&
           !(flags & SPUR_FXT_FORM_GENERIC);
}

uint32_t spur_fxt_parts_of(enum spur_fxt_kind kind, unsigned flags)
{
    bool moves_name = spur_fxt_names_class(kind, 0) && !spur_fxt_names_class(kind, flags);
    return own_parts[kind] | PART(PROVIDER) | PART(KIND) | (moves_name ? PART(NAME) : 0) |
           (flags & SPUR_FXT_FORM_TOO_LATE ? PART(TRUE_TIME) : 0) |
           (kind == SPUR_FXT_INSTANT && flags & SPUR_FXT_FORM_SCOPED ? PART(SCOPE) : 0);
}

enum spur_fxt_part spur_fxt_payload_start(unsigned flags)
{
    return flags & SPUR_FXT_FORM_BINARY ? SPUR_FXT_PART_CATEGORY : SPUR_FXT_PART_MESSAGE;
}

static enum spur_fxt_cell adapt(enum spur_fxt_cell cell, unsigned flags)
{
    return cell == SPUR_FXT_CELL_TEXT && flags & SPUR_FXT_FORM_BINARY ? SPUR_FXT_CELL_BYTES : cell;
}

enum spur_fxt_cell spur_fxt_part_cell(enum spur_fxt_part part, unsigned flags)
{
    return adapt(spur_fxt_parts[part].cell, flags);
}

enum spur_fxt_cell spur_fxt_argument_cell(enum spur_fxt_argument_type type, unsigned flags)
{
    static const enum spur_fxt_cell cells[SPUR_FXT_ARGUMENT_TYPE_COUNT] = {
        SPUR_FXT_CELL_EMPTY, SPUR_FXT_CELL_I32,    SPUR_FXT_CELL_U32,   SPUR_FXT_CELL_I64,
        SPUR_FXT_CELL_U64,   SPUR_FXT_CELL_DOUBLE, SPUR_FXT_CELL_TEXT,  SPUR_FXT_CELL_HEX,
        SPUR_FXT_CELL_U64,   SPUR_FXT_CELL_BOOL,   SPUR_FXT_CELL_BYTES,
    };
    return adapt(cells[type], flags);
}

static void append_escaped(struct spur_buffer *uri, struct spur_bytes text)
{
    for (const char *c = text.data; c < text.data + text.size; c++) {
        char lower = (char)(*c | 0x20);
        if ((lower >= 'a' && lower <= 'z') || (*c && strchr("0123456789-._", *c)))
            spur_buffer_append(uri, c, 1);
        else
            spur_buffer_format(uri, "%%%02X", (uint8_t)*c);
    }
}

const char *spur_fxt_uri_of(const struct spur_fxt_record *record, unsigned flags,
                            struct spur_arena *arena)
{
    struct spur_buffer uri = {0};
    spur_buffer_format(&uri, URI_START "%s:", spur_fxt_kind_names[record->kind]);
    for (unsigned i = 0; flag_letters[i]; i++)
        spur_buffer_append(&uri, &flag_letters[i], flags >> i & 1);
    spur_buffer_append_text(&uri, ":");
    if (spur_fxt_names_class(record->kind, flags))
        append_escaped(&uri, record->name);
    for (size_t i = 0; !(flags & SPUR_FXT_FORM_GENERIC) && i < record->argument_count; i++) {
        spur_buffer_format(&uri, ":%s=", spur_fxt_argument_type_names[record->arguments[i].type]);
        append_escaped(&uri, record->arguments[i].name);
    }
    const char *kept = uri.failed ? NULL : spur_arena_copy(arena, uri.bytes, uri.size);
    spur_buffer_release(&uri);
    return kept;
}

bool spur_fxt_claims_form(const char *uri)
{
    return uri && strncmp(uri, URI_START, strlen(URI_START)) == 0;
}

static bool unescape(char *text, struct spur_bytes *result)
{
    *result = (struct spur_bytes){text, 0};
    for (const char *next = text; next && *next; result->size++) {
        if (*next != '%') {
            text[result->size] = *next++;
        } else if (strspn((char[]){next[1], next[1] ? next[2] : 0, 0}, "0123456789ABCDEF") == 2) {
            text[result->size] = (char)strtoul((char[]){next[1], next[2], 0}, NULL, 16);
            next += 3;
        } else {
            return false;
        }
    }
    return text;
}

/* `count` when it is none of them. */
static unsigned index_among(const char *word, const char *const *names, unsigned count)
{
    unsigned index = 0;
    while (index < count && strcmp(word, names[index]) != 0)
        index++;
    return index;
}

static bool parse_argument(char *text, struct spur_fxt_argument *argument)
{
    unsigned type =
        index_among(strsep(&text, "="), spur_fxt_argument_type_names, SPUR_FXT_ARGUMENT_TYPE_COUNT);
    argument->type = (enum spur_fxt_argument_type)type;
    return type < SPUR_FXT_ARGUMENT_TYPE_COUNT && unescape(text, &argument->name);
}

bool spur_fxt_form_parse(char *uri, struct spur_fxt_form *form)
{
    char *rest = uri + strlen(URI_START);
    *form = (struct spur_fxt_form){
        (enum spur_fxt_kind)index_among(strsep(&rest, ":"), spur_fxt_kind_names, SPUR_FXT_MAGIC)};
    const char *letters = strsep(&rest, ":");
    for (unsigned i = 0; letters && flag_letters[i]; i++)
        if (*letters == flag_letters[i]) {
            form->flags |= 1u << i;
            letters++;
        }
    if (!spur_fxt_is_event(form->kind) || !letters || *letters ||
        !unescape(strsep(&rest, ":"), &form->name))
        return false;
    bool lists_arguments =
        spur_fxt_has_arguments(form->kind) && !(form->flags & SPUR_FXT_FORM_GENERIC);
    while (rest)
        if (!lists_arguments || form->argument_count == SPUR_FXT_MAX_ARGUMENTS ||
            !parse_argument(strsep(&rest, ":"), &form->arguments[form->argument_count++]))
            return false;
    return true;
}
