#include "export/fxt_listing.h"

#include "base/digits.h"
#include "export/records/exact_float.h"
#include "fxt/names.h"
#include "fxt/words.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistr.h>

static void put_number(FILE *out, const char *before, uint64_t number)
{
    char text[SPUR_DIGITS_ROOM];
    fputs_unlocked(before, out);
    fwrite_unlocked(text, 1, spur_digits_unsigned(text, number) - text, out);
}

/* Control characters, and bytes that are not UTF-8, are written as in C. */
static void put_text(FILE *out, const char *before, struct spur_bytes text)
{
    fputs_unlocked(before, out);
    putc_unlocked('"', out);
    for (size_t i = 0; i < text.size; i++) {
        uint8_t c = text.data[i];
        int length = c < 0x80 ? 1 : u8_mblen((const uint8_t *)text.data + i, text.size - i);
        if (c == '"' || c == '\\' || c == '\n' || c == '\t' || c == '\r') {
            fprintf(out, "\\%c", c == '\n' ? 'n' : c == '\t' ? 't' : c == '\r' ? 'r' : c);
        } else if (c < ' ' || c == 0x7f || length < 0) {
            fprintf(out, "\\x%02x", c);
        } else {
            for (putc_unlocked(c, out); length > 1; length--)
                putc_unlocked(text.data[++i], out);
        }
    }
    putc_unlocked('"', out);
}

static void put_data(FILE *out, struct spur_bytes data)
{
    static const char digits[] = "0123456789abcdef";
    put_number(out, " size=", data.size);
    fputs_unlocked(" bytes=", out);
    for (size_t i = 0; i < data.size; i++) {
        putc_unlocked(digits[(uint8_t)data.data[i] >> 4], out);
        putc_unlocked(digits[data.data[i] & 15], out);
    }
}

static void put_double(FILE *out, double value)
{
    char text[SPUR_DIGITS_ROOM + 1];
    if (isnormal(value) || value == 0) {
        *spur_exact_float(text, value) = '\0';
    } else {
        /* A subnormal number has fewer digits that mean something. */
        int digits = 1;
        do
            snprintf(text, sizeof text, "%.*g", digits, value);
        while (digits++ < DBL_DECIMAL_DIG && strtod(text, NULL) != value);
    }
    fprintf(out, " %s", text);
}

static void put_argument(FILE *out, const char *before, const struct spur_fxt_argument *argument)
{
    put_text(out, before, argument->name);
    putc_unlocked('=', out);
    fputs_unlocked(spur_fxt_argument_type_names[argument->type], out);
    switch (argument->type) {
    case SPUR_FXT_ARGUMENT_NULL:
        break;
    case SPUR_FXT_ARGUMENT_INT32:
    case SPUR_FXT_ARGUMENT_INT64:
        fprintf(out, " %" PRId64, argument->as_signed);
        break;
    case SPUR_FXT_ARGUMENT_DOUBLE:
        put_double(out, argument->as_float);
        break;
    case SPUR_FXT_ARGUMENT_STRING:
        put_text(out, " ", argument->as_bytes);
        break;
    case SPUR_FXT_ARGUMENT_POINTER:
        fprintf(out, " 0x%" PRIx64, argument->as_unsigned);
        break;
    case SPUR_FXT_ARGUMENT_BOOL:
        fputs_unlocked(argument->as_unsigned ? " true" : " false", out);
        break;
    case SPUR_FXT_ARGUMENT_BLOB:
        put_data(out, argument->as_bytes);
        break;
    default:
        put_number(out, " ", argument->as_unsigned);
    }
}

static void put_thread(FILE *out, const struct spur_fxt_record *record)
{
    put_number(out, " pid=", record->thread.process_id);
    put_number(out, " tid=", record->thread.thread_id);
}

static void put_names(FILE *out, const struct spur_fxt_record *record)
{
    put_text(out, " category=", record->category);
    put_text(out, " name=", record->name);
}

static void put_event(FILE *out, const struct spur_fxt_record *record)
{
    enum spur_fxt_kind kind = record->kind;
    if (kind == SPUR_FXT_DURATION_COMPLETE)
        put_number(out, " end=", record->end_ticks);
    put_thread(out, record);
    put_names(out, record);
    if (kind == SPUR_FXT_INSTANT && record->scope != SPUR_FXT_SCOPE_THREAD)
        fprintf(out, " scope=%s", spur_fxt_scope_names[record->scope]);
    else if (kind == SPUR_FXT_LARGE_BLOB_EVENT)
        put_data(out, record->data);
    else if (kind == SPUR_FXT_COUNTER || kind >= SPUR_FXT_ASYNC_BEGIN)
        put_number(out, " id=", record->id);
}

static void put_switch(FILE *out, const struct spur_fxt_record *record)
{
    const struct spur_fxt_scheduling *scheduling = &record->scheduling;
    bool is_legacy = record->kind == SPUR_FXT_LEGACY_CONTEXT_SWITCH;
    put_number(out, " cpu=", scheduling->cpu);
    if (is_legacy)
        put_number(out, " outgoing-pid=", record->thread.process_id);
    put_number(out, " outgoing-tid=", record->thread.thread_id);
    put_number(out, " outgoing-state=", scheduling->outgoing_state);
    if (is_legacy) {
        put_number(out, " outgoing-priority=", scheduling->outgoing_priority);
        put_number(out, " incoming-pid=", scheduling->incoming.process_id);
    }
    put_number(out, " incoming-tid=", scheduling->incoming.thread_id);
    if (is_legacy)
        put_number(out, " incoming-priority=", scheduling->incoming_priority);
}

static void put_timed(FILE *out, const struct spur_fxt_record *record)
{
    put_number(out, " ts=", record->ticks);
    switch (record->kind) {
    case SPUR_FXT_LOG:
        put_thread(out, record);
        put_text(out, " message=", record->data);
        break;
    case SPUR_FXT_LEGACY_CONTEXT_SWITCH:
    case SPUR_FXT_CONTEXT_SWITCH:
        put_switch(out, record);
        break;
    case SPUR_FXT_THREAD_WAKEUP:
        put_number(out, " cpu=", record->scheduling.cpu);
        put_number(out, " tid=", record->thread.thread_id);
        break;
    default:
        put_event(out, record);
    }
}

static void put_unknown(FILE *out, struct spur_bytes raw)
{
    bool swaps = spur_fxt_record_bytes(spur_fxt_word(raw.data, false)) != raw.size;
    uint64_t header = spur_fxt_word(raw.data, swaps), type = spur_fxt_bits(header, 0, 3);
    if (type == SPUR_FXT_TYPE_METADATA)
        put_number(out, "-metadata type=", spur_fxt_bits(header, 16, 19));
    else if (type == SPUR_FXT_TYPE_EVENT)
        put_number(out, "-event type=", spur_fxt_bits(header, 16, 19));
    else if (type == SPUR_FXT_TYPE_SCHEDULING)
        put_number(out, "-scheduling type=", spur_fxt_bits(header, 60, 63));
    else
        put_number(out, " type=", type);
    put_number(out, " words=", raw.size / SPUR_FXT_WORD_BYTES);
}

static void put_untimed(FILE *out, const struct spur_fxt_record *record)
{
    switch (record->kind) {
    case SPUR_FXT_LARGE_BLOB_ATTACHMENT:
        put_names(out, record);
        put_data(out, record->data);
        break;
    case SPUR_FXT_BLOB:
        put_number(out, " type=", record->type);
        put_text(out, " name=", record->name);
        put_data(out, record->data);
        break;
    case SPUR_FXT_USERSPACE_OBJECT:
        put_number(out, " pid=", record->thread.process_id);
        put_text(out, " name=", record->name);
        fprintf(out, " pointer=0x%" PRIx64, record->id);
        break;
    default:
        put_number(out, " type=", record->type);
        put_number(out, " koid=", record->id);
        put_text(out, " name=", record->name);
    }
}

static void put_bookkeeping(FILE *out, const struct spur_fxt_record *record)
{
    if (record->kind >= SPUR_FXT_PROVIDER_INFO && record->kind <= SPUR_FXT_PROVIDER_EVENT)
        put_number(out, " id=", record->id);
    if (record->kind == SPUR_FXT_STRING || record->kind == SPUR_FXT_THREAD)
        put_number(out, " index=", record->id);
    switch (record->kind) {
    case SPUR_FXT_PROVIDER_INFO:
        put_text(out, " name=", record->name);
        break;
    case SPUR_FXT_PROVIDER_EVENT:
        put_number(out, " event=", record->type);
        break;
    case SPUR_FXT_INITIALIZATION:
        put_number(out, " ticks-per-second=", record->ticks_per_second);
        break;
    case SPUR_FXT_STRING:
        put_text(out, " text=", record->data);
        break;
    case SPUR_FXT_THREAD:
        put_thread(out, record);
        break;
    case SPUR_FXT_UNKNOWN:
        put_unknown(out, record->raw);
        break;
    default:
        break;
    }
}

void spur_fxt_list_record(FILE *out, const struct spur_fxt_record *record)
{
    /* The two kinds of large blob go by one word. */
    enum spur_fxt_kind kind =
        record->kind == SPUR_FXT_LARGE_BLOB_ATTACHMENT ? SPUR_FXT_LARGE_BLOB_EVENT : record->kind;
    for (const char *c = spur_fxt_kind_names[kind]; *c; c++)
        putc_unlocked(*c == '_' ? '-' : *c, out);
    if (record->kind <= SPUR_FXT_LARGE_BLOB_EVENT)
        put_timed(out, record);
    else if (record->kind < SPUR_FXT_MAGIC)
        put_untimed(out, record);
    else
        put_bookkeeping(out, record);
    for (size_t i = 0; i < record->argument_count; i++)
        put_argument(out, i ? ", " : " args: ", &record->arguments[i]);
    putc_unlocked('\n', out);
}
