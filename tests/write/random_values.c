#include "write/random_fields.h"

#include "write/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void add(struct values *values, struct spur_ctf_value value)
{
    if (!SPUR_ARRAY_RESERVE(values->items, values->capacity, values->count + 1))
        abort();
    values->items[values->count++] = value;
}

static const char *label_of(const struct spur_ctf_field *field, uint64_t number)
{
    for (size_t i = 0; i < field->label_count; i++)
        if (number - field->labels[i].low <= field->labels[i].high - field->labels[i].low)
            return field->labels[i].name;
    return NULL;
}

static uint64_t random_number(const struct shape *shape)
{
    const struct spur_ctf_field *field = shape->field;
    unsigned bits = field->bits ? field->bits : 64;
    if (shape->purpose == FOR_LENGTH)
        return below(5);
    if (shape->purpose == FOR_WIDE_LENGTH)
        return 4 * below(4);
    if (shape->purpose == FOR_TAG)
        bits = 3;
    if (field->kind == SPUR_KIND_BOOL)
        return one_in(2);
    return random_bits(bits) - (field->kind == SPUR_KIND_SIGNED ? UINT64_C(1) << (bits - 1) : 0);
}

static void print_flags(uint64_t number, struct spur_buffer *text)
{
    static const char *const lists[] = {"", " { \"first\" }", " { \"rest\" }",
                                        " { \"first\", \"rest\" }"};
    spur_buffer_append_text(text, lists[(number & 1) | (number & 6 ? 2 : 0)]);
}

static void add_number(const struct dice *dice, struct shape *shape, struct values *values,
                       struct spur_buffer *text)
{
    const struct spur_ctf_field *field = shape->field;
    uint64_t number = shape->latest = random_number(shape);
    bool is_signed = field->kind == SPUR_KIND_SIGNED, is_ctf2 = dice->ctf_version == 2;
    /* Either kind of integer will do, where it holds the number. */
    bool as_signed = (int64_t)number < 0 ? is_signed : one_in(4) != is_signed;
    add(values, as_signed ? spur_ctf_signed((int64_t)number) : spur_ctf_unsigned(number));

    if (shape->purpose == FOR_TAG)
        spur_buffer_format(text, "( \"%s\" : container = %" PRId64 " )", label_of(field, number),
                           (int64_t)number);
    else if (is_ctf2 && field->kind == SPUR_KIND_BOOL)
        spur_buffer_append_text(text, number ? "true" : "false");
    else if (field->base == 16 || (is_ctf2 && field->kind == SPUR_KIND_BITS))
        spur_buffer_format(text, "0x%" PRIX64, number);
    else
        spur_buffer_format(text, is_signed ? "%" PRId64 : "%" PRIu64, number);
    if (field->labels && field->kind == SPUR_KIND_BITS)
        print_flags(number, text);
}

static void add_float(unsigned bits, struct values *values, struct spur_buffer *text)
{
    /* Digits and exponents that the field holds exactly, down to its subnormal numbers. */
    int digits = bits == 16 ? 11 : bits == 32 ? 24 : 53;
    int least = bits == 16 ? -24 : bits == 32 ? -149 : -1074;
    int count = bits == 16 ? 30 : bits == 32 ? 254 : 2046;
    double number = (double)random_bits(digits);
    number = one_in(20) ? INFINITY : ldexp(number, least + (int)below(count));
    number = one_in(2) ? -number : number;
    add(values, spur_ctf_float(number));
    spur_buffer_format(text, "%g", number);
}

static uint64_t length_of(const struct shape *shape)
{
    return shape->source ? shape->source->latest : shape->field->length;
}

static void add_string(struct dice *dice, const struct shape *shape, struct values *values,
                       struct spur_buffer *text)
{
    static const char *const characters[] = {"a", "Z", " ", "é", "€", "😀"};
    const struct spur_ctf_field *field = shape->field;
    uint64_t room = field->length || shape->source ? length_of(shape) : 1000;
    const char *string = "";
    for (uint64_t count = below(one_in(4) ? 40 : 6); count; count--) {
        const char *next = characters[below(SPUR_COUNT_OF(characters))];
        size_t size = field->flags & SPUR_CTF_UTF32   ? 4
                      : field->flags & SPUR_CTF_UTF16 ? 2 + 2 * (strlen(next) == 4)
                                                      : strlen(next);
        if (size > room)
            break;
        room -= size;
        string = spur_arena_format(&dice->arena, "%s%s", string, next);
    }
    add(values, spur_ctf_string(string));
    spur_buffer_format(text, "\"%s\"", string);
}

static void add_blob(struct dice *dice, uint64_t size, struct values *values,
                     struct spur_buffer *text)
{
    uint64_t word = random_word();
    const char *bytes = spur_arena_copy(&dice->arena, &word, size);
    add(values, spur_ctf_blob(bytes, size));
    spur_buffer_append_text(text, dice->ctf_version == 2 ? "{" : "[");
    for (size_t i = 0; i < size; i++) {
        if (dice->ctf_version == 2)
            spur_buffer_format(text, " %02x", (uint8_t)bytes[i]);
        else
            spur_buffer_format(text, "%s [%zu] = 0x%X", i ? "," : "", i, (uint8_t)bytes[i]);
    }
    spur_buffer_append_text(text, dice->ctf_version == 2 ? " }" : " ]");
}

static void add_children(struct dice *dice, struct shape *shape, struct values *values,
                         struct spur_buffer *text)
{
    bool is_array = shape->field->kind == SPUR_KIND_ARRAY;
    size_t count = is_array ? length_of(shape) : shape->field->child_count;
    spur_buffer_append_text(text, is_array ? "[" : "{");
    for (size_t i = 0; i < count; i++) {
        if (is_array)
            spur_buffer_format(text, "%s [%zu] = ", i ? "," : "", i);
        else
            spur_buffer_format(text, "%s %s = ", i ? "," : "", shape->field->children[i].name);
        random_values(dice, &shape->children[is_array ? 0 : i], values, text);
    }
    spur_buffer_append_text(text, is_array ? " ]" : " }");
}

static void add_chosen(struct dice *dice, struct shape *shape, struct values *values,
                       struct spur_buffer *text)
{
    const struct spur_ctf_field *field = shape->field;
    uint64_t selector = shape->source->latest;
    const char *label = label_of(field->labels ? field : shape->source->field, selector);
    if (field->kind == SPUR_KIND_OPTIONAL && !(field->labels ? label != NULL : selector != 0)) {
        spur_buffer_append_text(text, "<none>");
        return;
    }
    spur_buffer_append_text(text, "{ ");
    random_values(dice, &shape->children[field->kind == SPUR_KIND_VARIANT ? *label - 'A' : 0],
                  values, text);
    spur_buffer_append_text(text, " }");
}

void random_values(struct dice *dice, struct shape *shape, struct values *values,
                   struct spur_buffer *text)
{
    enum spur_kind kind = shape->field->kind;
    if (kind == SPUR_KIND_FLOAT)
        add_float(shape->field->bits, values, text);
    else if (kind < SPUR_KIND_STRING)
        add_number(dice, shape, values, text);
    else if (kind == SPUR_KIND_STRING)
        add_string(dice, shape, values, text);
    else if (kind == SPUR_KIND_BLOB)
        add_blob(dice, length_of(shape), values, text);
    else if (kind <= SPUR_KIND_ARRAY)
        add_children(dice, shape, values, text);
    else
        add_chosen(dice, shape, values, text);
}
