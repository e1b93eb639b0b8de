#include "read/fxt/fields.h"

#include "base/text.h"

#include <string.h>

#define VALUE(number)                                 \
    {                                                 \
        &(const struct spur_range){number, number}, 1 \
    }
#define NUMBER(kind, bits, radix) SPUR_FIELD_##kind, SPUR_EXTENT_STATIC, bits, 8, .base = radix
#define CLASS(...) (&(const struct spur_field_class){__VA_ARGS__})
#define LABELS(list) .mappings = (list), .mapping_count = SPUR_COUNT_OF(list)

static const struct spur_mapping scopes[] = {
    {"thread", VALUE(0)}, {"process", VALUE(1)}, {"global", VALUE(2)}};
static const struct spur_mapping states[] = {{"new", VALUE(0)},       {"running", VALUE(1)},
                                             {"suspended", VALUE(2)}, {"blocked", VALUE(3)},
                                             {"dying", VALUE(4)},     {"dead", VALUE(5)}};

/* They also name a variant's options, which in TSDL cannot be "double" or "string". */
static const struct spur_mapping argument_types[SPUR_FXT_ARGUMENT_TYPE_COUNT] = {
    {"null", VALUE(0)},   {"int32", VALUE(1)},   {"uint32", VALUE(2)}, {"int64", VALUE(3)},
    {"uint64", VALUE(4)}, {"float64", VALUE(5)}, {"text", VALUE(6)},   {"pointer", VALUE(7)},
    {"koid", VALUE(8)},   {"boolean", VALUE(9)}, {"blob", VALUE(10)}};

static const struct spur_field_class *const cells[SPUR_FXT_CELL_BYTES] = {
    [SPUR_FXT_CELL_EMPTY] = CLASS(SPUR_FIELD_STRUCT, .alignment = 1),
    [SPUR_FXT_CELL_BOOL] = CLASS(NUMBER(BOOL, 8, 10)),
    [SPUR_FXT_CELL_SCOPE] = CLASS(NUMBER(UNSIGNED, 8, 10), LABELS(scopes)),
    [SPUR_FXT_CELL_STATE] = CLASS(NUMBER(UNSIGNED, 8, 10), LABELS(states)),
    [SPUR_FXT_CELL_U8] = CLASS(NUMBER(UNSIGNED, 8, 10)),
    [SPUR_FXT_CELL_U16] = CLASS(NUMBER(UNSIGNED, 16, 10)),
    [SPUR_FXT_CELL_U32] = CLASS(NUMBER(UNSIGNED, 32, 10)),
    [SPUR_FXT_CELL_I32] = CLASS(NUMBER(SIGNED, 32, 10)),
    [SPUR_FXT_CELL_U64] = CLASS(NUMBER(UNSIGNED, 64, 10)),
    [SPUR_FXT_CELL_I64] = CLASS(NUMBER(SIGNED, 64, 10)),
    [SPUR_FXT_CELL_HEX] = CLASS(NUMBER(UNSIGNED, 64, 16)),
    [SPUR_FXT_CELL_DOUBLE] = CLASS(NUMBER(FLOAT, 64, 10)),
    [SPUR_FXT_CELL_TEXT] = CLASS(SPUR_FIELD_STRING, SPUR_EXTENT_TERMINATED, .alignment = 8),
};
static const struct spur_field_class argument_type = {NUMBER(UNSIGNED, 8, 10),
                                                      LABELS(argument_types)};

/* The members of a structure or variant so far. After a lack of memory, nothing is added. */
struct members {
    struct spur_arena *arena;
    bool *failed;
    size_t count;
    struct spur_member list[2 * (SPUR_FXT_PART_COUNT + SPUR_FXT_MAX_ARGUMENTS)];
};

char *spur_fxt_legible(struct spur_bytes text, struct spur_arena *arena)
{
    char *copy = spur_arena_copy(arena, text.data, text.size);
    for (size_t i = 0; copy && i < text.size; i++)
        if ((uint8_t)copy[i] < ' ' || copy[i] == 0x7f)
            copy[i] = '?';
    if (copy)
        spur_force_utf8(copy);
    return copy;
}

static void *keep(const struct members *members, const void *bytes, size_t size)
{
    void *copy = spur_arena_copy(members->arena, bytes, size);
    *members->failed |= !copy;
    return copy;
}

static bool is_taken(const struct members *members, const char *name)
{
    for (size_t i = 0; i < members->count; i++)
        if (strcmp(members->list[i].name, name) == 0)
            return true;
    return false;
}

/* Returns the name that it got, which has a number after it if another member had it. */
static const char *add(struct members *members, const char *wanted,
                       const struct spur_field_class *field_class)
{
    const char *name = wanted;
    for (unsigned number = 2; name && is_taken(members, name); number++)
        name = spur_arena_format(members->arena, "%s_%u", wanted, number);
    if (!(*members->failed |= !name))
        members->list[members->count++] = (struct spur_member){name, field_class};
    return name;
}

static struct spur_location location_of(const struct members *members, const char *name)
{
    return (struct spur_location){
        .path = (const char *const *)keep(members, (const void *)&name, sizeof name),
        .path_length = 1};
}

/* A blob or an array, after its length. */
static void add_counted(struct members *members, const char *name, enum spur_fxt_cell length_cell,
                        struct spur_field_class counted)
{
    const char *length = spur_arena_format(members->arena, "%s_length", name);
    counted.extent = SPUR_EXTENT_DYNAMIC;
    counted.alignment = 8;
    counted.location = location_of(members, add(members, length, cells[length_cell]));
    add(members, name, keep(members, &counted, sizeof counted));
}

static void add_cell(struct members *members, const char *name, enum spur_fxt_cell cell)
{
    if (!name)
        *members->failed = true;
    else if (cell == SPUR_FXT_CELL_BYTES)
        add_counted(members, name, SPUR_FXT_CELL_U32, (struct spur_field_class){SPUR_FIELD_BLOB});
    else
        add(members, name, cells[cell]);
}

static struct spur_field_class *finish(const struct members *members, enum spur_field_kind kind)
{
    struct spur_field_class whole = {
        kind,
        .alignment = kind == SPUR_FIELD_STRUCT ? 8 : 1,
        .members = keep(members, members->list, members->count * sizeof *members->list),
        .member_count = members->count,
    };
    return keep(members, &whole, sizeof whole);
}

static const struct spur_field_class *any_value(const struct members *outer, unsigned flags)
{
    struct members options = {outer->arena, outer->failed};
    for (unsigned type = 0; type < SPUR_FXT_ARGUMENT_TYPE_COUNT; type++) {
        enum spur_fxt_cell cell = spur_fxt_argument_cell((enum spur_fxt_argument_type)type, flags);
        struct members bytes = {outer->arena, outer->failed};
        if (cell == SPUR_FXT_CELL_BYTES)
            add_cell(&bytes, "data", cell);
        options.list[options.count++] = (struct spur_member){
            argument_types[type].label,
            cell == SPUR_FXT_CELL_BYTES ? finish(&bytes, SPUR_FIELD_STRUCT) : cells[cell],
            argument_types[type].values};
    }
    struct spur_field_class *variant = finish(&options, SPUR_FIELD_VARIANT);
    if (variant)
        variant->location = location_of(outer, "type");
    return variant;
}

static void add_any_arguments(struct members *payload, unsigned flags)
{
    struct members argument = {payload->arena, payload->failed};
    add_cell(&argument, "name", spur_fxt_argument_cell(SPUR_FXT_ARGUMENT_STRING, flags));
    add(&argument, "type", &argument_type);
    add(&argument, "value", any_value(payload, flags));
    add_counted(payload, "arguments", SPUR_FXT_CELL_U8,
                (struct spur_field_class){SPUR_FIELD_ARRAY,
                                          .element = finish(&argument, SPUR_FIELD_STRUCT)});
}

static void add_arguments(struct members *payload, const struct spur_fxt_record *record,
                          unsigned flags)
{
    for (size_t i = 0; i < record->argument_count; i++) {
        const struct spur_fxt_argument *argument = &record->arguments[i];
        add_cell(payload,
                 argument->name.size ? spur_fxt_legible(argument->name, payload->arena) : "unnamed",
                 spur_fxt_argument_cell(argument->type, flags));
    }
}

/* It has only the one label, so that the metadata does not repeat them all for each class. */
static void add_kind(struct members *context, enum spur_fxt_kind kind)
{
    const struct spur_range value = {kind, kind};
    const struct spur_mapping label = {spur_fxt_kind_names[kind],
                                       {keep(context, &value, sizeof value), 1}};
    struct spur_field_class number = *cells[SPUR_FXT_CELL_U8];
    number.mappings = keep(context, &label, sizeof label);
    number.mapping_count = 1;
    add(context, spur_fxt_parts[SPUR_FXT_PART_KIND].name, keep(context, &number, sizeof number));
}

bool spur_fxt_add_fields(struct spur_event_class *event_class, const struct spur_fxt_record *record,
                         unsigned flags, struct spur_arena *arena)
{
    bool failed = false;
    struct members context = {arena, &failed}, payload = {arena, &failed};
    for (uint32_t parts = spur_fxt_parts_of(record->kind, flags); parts; parts &= parts - 1) {
        enum spur_fxt_part part = (enum spur_fxt_part)__builtin_ctz(parts);
        if (part == SPUR_FXT_PART_KIND)
            add_kind(&context, record->kind);
        else
            add_cell(part < spur_fxt_payload_start(flags) ? &context : &payload,
                     spur_fxt_parts[part].name, spur_fxt_part_cell(part, flags));
    }
    if (spur_fxt_has_arguments(record->kind) && flags & SPUR_FXT_FORM_GENERIC)
        add_any_arguments(&payload, flags);
    else
        add_arguments(&payload, record, flags);
    event_class->specific_context = finish(&context, SPUR_FIELD_STRUCT);
    event_class->payload = finish(&payload, SPUR_FIELD_STRUCT);
    return !failed;
}
