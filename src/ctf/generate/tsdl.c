#include "ctf/generate/generator.h"

#include "base/text.h"
#include "ctf/tsdl/parser.h"

#include <inttypes.h>
#include <string.h>
#include <uuid.h>

/* One field class being written: its type, and the lengths that follow its name. */
struct declaration {
    const struct spur_generator *generator;
    const struct spur_clock_class *clock; /* that timestamps map to */
    enum spur_scope scope;
    unsigned depth;
    struct spur_buffer lengths;
};

static const struct spur_field_visitor field_visitor;

bool spur_tsdl_is_plain_name(const char *name)
{
    return spur_is_identifier(name) &&
           spur_tsdl_keyword_kind(name, strlen(name)) == SPUR_NOT_A_KEYWORD;
}

static bool is_keyword_after_underscore(const char *name)
{
    return strcmp(name, "Bool") == 0 || strcmp(name, "Complex") == 0 ||
           strcmp(name, "Imaginary") == 0;
}

bool spur_tsdl_can_name_member(const char *name)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    return !name[strspn(name, letters)];
}

/*
 * Readers drop one leading underscore, which keeps a name clear of keywords and type names. Some
 * know the fields of headers only by their exact names.
 */
static const char *prefix_of(const char *name, enum spur_scope scope)
{
    bool is_exact =
        scope <= SPUR_SCOPE_EVENT_HEADER && name[0] != '_' && spur_tsdl_is_plain_name(name);
    return is_exact || is_keyword_after_underscore(name) ? "" : "_";
}

static void put(const struct declaration *declaration, const char *text)
{
    spur_buffer_append_text(declaration->generator->text, text);
}

static bool cannot_express(const struct declaration *declaration, const char *what)
{
    return spur_error_set(declaration->generator->error, "CTF 1.8 cannot express %s", what);
}

static void put_quoted(struct spur_buffer *out, const char *text)
{
    spur_buffer_append_text(out, "\"");
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c == 0x7f)
            spur_buffer_format(out, "\\%03o", *c);
        else if (*c == '"' || *c == '\\')
            spur_buffer_format(out, "\\%c", *c);
        else
            spur_buffer_append(out, c, 1);
    }
    spur_buffer_append_text(out, "\"");
}

static void put_text_attribute(struct spur_buffer *out, const char *name, const char *text)
{
    if (!text)
        return;
    spur_buffer_format(out, "\t%s = ", name);
    put_quoted(out, text);
    spur_buffer_append_text(out, ";\n");
}

static void put_location(const struct declaration *declaration, struct spur_buffer *out,
                         const struct spur_location *location)
{
    static const char *const origins[SPUR_SCOPE_COUNT] = {
        "trace.packet.header",  "stream.packet.context", "stream.event.header",
        "stream.event.context", "event.context",         "event.fields"};
    const char *separator = "";
    if (location->has_origin) {
        spur_buffer_append_text(out, origins[location->origin]);
        separator = ".";
    }
    enum spur_scope scope = location->has_origin ? location->origin : declaration->scope;
    for (size_t i = 0; i < location->path_length; i++) {
        const char *name = location->path[i];
        /* TSDL searches outward by itself. */
        if (!name)
            continue;
        spur_buffer_format(out, "%s%s%s", separator, prefix_of(name, scope), name);
        separator = ".";
    }
}

static void add_length(struct declaration *declaration, const struct spur_field_class *field)
{
    spur_buffer_append_text(&declaration->lengths, "[");
    if (field->extent == SPUR_EXTENT_STATIC)
        spur_buffer_format(&declaration->lengths, "%" PRIu64, field->length);
    else
        put_location(declaration, &declaration->lengths, &field->location);
    spur_buffer_append_text(&declaration->lengths, "]");
}

/*
 * Each time Babeltrace copies an aliased structure, it drops another underscore from the members'
 * names and then cannot find lengths and tags. Such a structure is written out where it is used.
 */
static bool survives_aliasing(const struct spur_field_class *field)
{
    if (field->location.path_length)
        return false;
    for (size_t i = 0; i < field->member_count; i++)
        if (field->members[i].name[0] == '_' || !survives_aliasing(field->members[i].field_class))
            return false;
    return !field->element || survives_aliasing(field->element);
}

static bool put_type(struct declaration *declaration, const struct spur_field_class *field)
{
    if (!field->alias || !survives_aliasing(field))
        return spur_field_class_accept(field, &field_visitor, declaration);
    put(declaration, field->alias);
    return true;
}

static void put_indent(const struct declaration *declaration, unsigned depth)
{
    for (unsigned i = 0; i < depth; i++)
        put(declaration, "\t");
}

static void put_label_value(struct spur_buffer *out, uint64_t value, bool is_signed)
{
    if (is_signed)
        spur_buffer_format(out, "%" PRId64, (int64_t)value);
    else
        spur_buffer_format(out, "%" PRIu64, value);
}

static void put_labels(const struct declaration *declaration, const struct spur_field_class *field)
{
    struct spur_buffer *out = declaration->generator->text;
    put(declaration, " {\n");
    for (size_t i = 0; i < field->mapping_count; i++) {
        for (size_t j = 0; j < field->mappings[i].values.count; j++) {
            struct spur_range range = field->mappings[i].values.ranges[j];
            put_indent(declaration, declaration->depth + 1);
            put_quoted(out, field->mappings[i].label);
            put(declaration, " = ");
            put_label_value(out, range.low, field->kind == SPUR_FIELD_SIGNED);
            if (range.high != range.low) {
                put(declaration, " ... ");
                put_label_value(out, range.high, field->kind == SPUR_FIELD_SIGNED);
            }
            put(declaration, ",\n");
        }
    }
    put_indent(declaration, declaration->depth);
    put(declaration, "}");
}

static bool visit_number(void *context, const struct spur_field_class *field)
{
    const struct declaration *declaration = context;
    struct spur_buffer *out = declaration->generator->text;
    if (field->extent != SPUR_EXTENT_STATIC || field->bits_reversed ||
        field->kind == SPUR_FIELD_BIT_MAP)
        return cannot_express(declaration, "variable-length integers, bit maps or reversed bits");
    if (field->kind == SPUR_FIELD_FLOAT && field->length != 32 && field->length != 64)
        return cannot_express(declaration, "a float of this size");

    if (field->kind == SPUR_FIELD_FLOAT) {
        put(declaration, field->length == 32 ? "floating_point { exp_dig = 8; mant_dig = 24;"
                                             : "floating_point { exp_dig = 11; mant_dig = 53;");
    } else {
        spur_buffer_format(out, "%sinteger { size = %" PRIu64 "; signed = %s;",
                           field->mapping_count ? "enum : " : "", field->length,
                           field->kind == SPUR_FIELD_SIGNED ? "true" : "false");
        if (field->base && field->base != 10)
            spur_buffer_format(out, " base = %d;", field->base);
    }
    spur_buffer_format(out, " align = %" PRIu64 ";", field->alignment);
    if (field->big_endian != declaration->generator->is_big_endian)
        put(declaration, field->big_endian ? " byte_order = be;" : " byte_order = le;");
    if (declaration->clock && field->roles & (SPUR_ROLE_TIMESTAMP | SPUR_ROLE_END_TIMESTAMP))
        spur_buffer_format(out, " map = clock.%s.value;", declaration->clock->id);
    put(declaration, " }");
    if (field->mapping_count)
        put_labels(declaration, field);
    return true;
}

static bool visit_string(void *context, const struct spur_field_class *field)
{
    if (field->encoding != SPUR_ENCODING_UTF8)
        return cannot_express(context, "UTF-16 or UTF-32 text");
    if (field->extent == SPUR_EXTENT_TERMINATED) {
        put(context, "string");
        return true;
    }
    put(context, "integer { size = 8; signed = true; align = 8; encoding = UTF8; }");
    add_length(context, field);
    return true;
}

static bool visit_blob(void *context, const struct spur_field_class *field)
{
    put(context, "integer { size = 8; signed = false; base = 16; align = 8; }");
    add_length(context, field);
    return true;
}

static bool put_members(const struct declaration *outer, const struct spur_field_class *field)
{
    bool is_variant = field->kind == SPUR_FIELD_VARIANT, done = true;
    put(outer, " {\n");
    for (size_t i = 0; done && i < field->member_count; i++) {
        const struct spur_member *member = &field->members[i];
        if (!member->name || !(is_variant ? spur_tsdl_is_plain_name(member->name)
                                          : spur_tsdl_can_name_member(member->name)))
            return cannot_express(outer, "a member or option whose name is not an identifier");

        struct declaration inner = {outer->generator, outer->clock, outer->scope, outer->depth + 1};
        put_indent(&inner, inner.depth);
        done = put_type(&inner, member->field_class);
        spur_buffer_format(outer->generator->text, " %s%s%s;\n",
                           is_variant ? "" : prefix_of(member->name, outer->scope), member->name,
                           inner.lengths.size ? inner.lengths.bytes : "");
        outer->generator->text->failed |= inner.lengths.failed;
        spur_buffer_release(&inner.lengths);
    }
    put_indent(outer, outer->depth);
    put(outer, "}");
    return done;
}

static bool visit_structure(void *context, const struct spur_field_class *field)
{
    const struct declaration *declaration = context;
    put(declaration, "struct");
    if (field->alias && declaration->depth)
        spur_buffer_format(declaration->generator->text, " /* %s */", field->alias);
    if (!put_members(declaration, field))
        return false;
    if (field->alignment > 1)
        spur_buffer_format(declaration->generator->text, " align(%" PRIu64 ")", field->alignment);
    return true;
}

static bool visit_array(void *context, const struct spur_field_class *field)
{
    if (field->alignment > field->element->alignment)
        return cannot_express(context, "an array that is more aligned than its elements");
    add_length(context, field);
    return put_type(context, field->element);
}

static bool visit_optional(void *context, const struct spur_field_class *field)
{
    (void)field;
    return cannot_express(context, "an optional field");
}

static bool visit_variant(void *context, const struct spur_field_class *field)
{
    const struct declaration *declaration = context;
    put(declaration, "variant <");
    put_location(declaration, declaration->generator->text, &field->location);
    put(declaration, ">");
    return put_members(declaration, field);
}

static const struct spur_field_visitor field_visitor = {
    visit_number, visit_string,   visit_blob,   visit_structure,
    visit_array,  visit_optional, visit_variant};

static bool put_scope(const struct spur_generator *generator, const char *name,
                      const struct spur_field_class *field, const struct spur_clock_class *clock,
                      enum spur_scope scope)
{
    if (!field)
        return true;
    struct declaration declaration = {generator, clock, scope, 1};
    spur_buffer_format(generator->text, "\t%s := ", name);
    bool done = put_type(&declaration, field);
    put(&declaration, ";\n");
    return done;
}

static bool end_block(const struct spur_generator *generator)
{
    spur_buffer_append_text(generator->text, "};\n\n");
    return true;
}

static bool visit_trace(void *context, const struct spur_trace_class *trace_class)
{
    const struct spur_generator *generator = context;
    struct spur_buffer *out = generator->text;
    spur_buffer_format(out,
                       "/* CTF 1.8 */\n\ntrace {\n\tmajor = 1;\n\tminor = 8;\n\tbyte_order = %s;\n",
                       generator->is_big_endian ? "be" : "le");
    if (trace_class->has_uuid) {
        char uuid[SPUR_UUID_TEXT_SIZE];
        uuid_unparse_lower(trace_class->uuid, uuid);
        put_text_attribute(out, "uuid", uuid);
    }
    if (!put_scope(generator, "packet.header", trace_class->packet_header, NULL,
                   SPUR_SCOPE_PACKET_HEADER))
        return false;
    end_block(generator);

    spur_buffer_append_text(out, "env {\n");
    for (size_t i = 0; i < trace_class->environment_count; i++) {
        const struct spur_environment_entry *entry = &trace_class->environment[i];
        if (!spur_tsdl_is_plain_name(entry->name))
            return spur_error_set(generator->error,
                                  "CTF 1.8 cannot express the environment entry '%s'", entry->name);
        if (entry->text)
            put_text_attribute(out, entry->name, entry->text);
        else
            spur_buffer_format(out, "\t%s = %" PRId64 ";\n", entry->name, entry->number);
    }
    return end_block(generator);
}

static bool visit_clock(void *context, const struct spur_clock_class *clock)
{
    const struct spur_generator *generator = context;
    struct spur_buffer *out = generator->text;
    uuid_t uuid;
    if (!spur_tsdl_is_plain_name(clock->id))
        return spur_error_set(generator->error, "CTF 1.8 cannot express the clock name '%s'",
                              clock->id);
    spur_buffer_append_text(out, "clock {\n");
    put_text_attribute(out, "name", clock->id);
    if (clock->identity.uid && uuid_parse(clock->identity.uid, uuid) == 0)
        put_text_attribute(out, "uuid", clock->identity.uid);
    put_text_attribute(out, "description", clock->description);
    spur_buffer_format(out,
                       "\tfreq = %" PRIu64 ";\n\toffset_s = %" PRId64 ";\n\toffset = %" PRIu64
                       ";\n\tabsolute = %s;\n",
                       clock->frequency, clock->offset_seconds, clock->offset_cycles,
                       clock->origin_is_epoch ? "true" : "false");
    if (clock->has_precision)
        spur_buffer_format(out, "\tprecision = %" PRIu64 ";\n", clock->precision);
    return end_block(generator);
}

static bool visit_alias(void *context, const struct spur_field_class *field)
{
    if (!survives_aliasing(field))
        return true;
    struct declaration declaration = {context, NULL, SPUR_SCOPE_PAYLOAD};
    put(&declaration, "typealias ");
    bool done = spur_field_class_accept(field, &field_visitor, &declaration);
    spur_buffer_format(declaration.generator->text, "%s := %s;\n\n",
                       declaration.lengths.size ? declaration.lengths.bytes : "", field->alias);
    spur_buffer_release(&declaration.lengths);
    return done;
}

static bool visit_stream(void *context, const struct spur_stream_class *stream)
{
    const struct spur_generator *generator = context;
    spur_buffer_append_text(generator->text, "stream {\n");
    if (generator->numbers_streams || stream->id)
        spur_buffer_format(generator->text, "\tid = %" PRIu64 ";\n", stream->id);
    return put_scope(generator, "packet.context", stream->packet_context, stream->clock,
                     SPUR_SCOPE_PACKET_CONTEXT) &&
           put_scope(generator, "event.header", stream->event_header, stream->clock,
                     SPUR_SCOPE_EVENT_HEADER) &&
           put_scope(generator, "event.context", stream->common_context, stream->clock,
                     SPUR_SCOPE_COMMON_CONTEXT) &&
           end_block(generator);
}

static bool visit_event(void *context, const struct spur_event_class *event)
{
    const struct spur_generator *generator = context;
    struct spur_buffer *out = generator->text;
    const struct spur_clock_class *clock = event->stream_class->clock;
    spur_buffer_append_text(out, "event {\n");
    put_text_attribute(out, "name", event->identity.name ? event->identity.name : "");
    spur_buffer_format(out, "\tid = %" PRIu64 ";\n", event->id);
    if (generator->numbers_streams || event->stream_class->id)
        spur_buffer_format(out, "\tstream_id = %" PRIu64 ";\n", event->stream_class->id);
    if (event->log_level != SPUR_LOG_LEVEL_NONE)
        spur_buffer_format(out, "\tloglevel = %d;\n", event->log_level);
    put_text_attribute(out, "model.emf.uri", event->emf_uri);
    return put_scope(generator, "context", event->specific_context, clock,
                     SPUR_SCOPE_SPECIFIC_CONTEXT) &&
           put_scope(generator, "fields", event->payload, clock, SPUR_SCOPE_PAYLOAD) &&
           end_block(generator);
}

const struct spur_class_visitor spur_tsdl_generator = {visit_trace, visit_clock, visit_alias,
                                                       visit_stream, visit_event};
