#include "write/random_fields.h"

#include "write/random.h"

enum {
    MAX_MEMBERS = 12,
    MAX_DEPTH = 4,
};

static const struct spur_ctf_label unsigned_tags[] = {
    {"A", 0, 0}, {"B", 1, 2}, {"C", 3, 5}, {"A", 6, 7}};
static const struct spur_ctf_label signed_tags[] = {
    {"A", -4, -2}, {"B", -1, 1}, {"C", 2, 2}, {"B", 3, 3}};
static const struct spur_ctf_label own_tags[] = {{"C", 0, 1}, {"A", 2, 2}, {"B", 3, 7}};
static const struct spur_ctf_label flags[] = {{"first", 0, 0}, {"rest", 1, 2}};

static void random_field(struct dice *dice, struct spur_ctf_field *field, struct shape *shape,
                         unsigned depth);

static void random_layout(struct dice *dice, struct spur_ctf_field *field, unsigned least_bits)
{
    if (!field->bits)
        field->bits = one_in(3) ? 8u << below(4) : least_bits + below(65 - least_bits);
    field->alignment = one_in(3) ? 0 : one_in(2) ? 1 : 1 << below(8);
    bool shares_no_byte = field->bits % 8 == 0 && (!field->alignment || field->alignment >= 8);
    if (shares_no_byte ? one_in(2) : dice->big_endian)
        field->flags |= SPUR_CTF_BIG_ENDIAN;
    if (dice->ctf_version == 2 && one_in(6))
        field->flags |= SPUR_CTF_REVERSED_BITS;
}

static void random_integer(struct dice *dice, struct spur_ctf_field *field, unsigned least_bits)
{
    if (dice->ctf_version == 2 && one_in(5))
        field->flags = SPUR_CTF_LEB128;
    else
        random_layout(dice, field, least_bits);
}

static void random_source(struct dice *dice, struct spur_ctf_field *field, struct shape *shape)
{
    shape->purpose = FOR_LENGTH + below(dice->ctf_version == 2 ? 4 : 2);
    if (shape->purpose == FOR_PRESENCE) {
        field->kind = SPUR_KIND_BOOL;
        random_layout(dice, field, 1);
        return;
    }
    random_integer(dice, field, shape->purpose == FOR_WIDE_LENGTH ? 4 : 3);
    if (shape->purpose == FOR_TAG) {
        field->kind = one_in(3) ? SPUR_KIND_SIGNED : SPUR_KIND_UNSIGNED;
        field->labels = field->kind == SPUR_KIND_SIGNED ? signed_tags : unsigned_tags;
        field->label_count = 4;
    }
}

static bool depend(struct dice *dice, struct spur_ctf_field *field, struct shape *shape,
                   enum purpose purpose)
{
    for (size_t i = dice->visible_count;
         !dice->stands_alone && i-- > 0 && (!shape->source || one_in(2));) {
        bool is_near = i >= dice->first_in_scope && !strchr(dice->visible[i].path, '.');
        if (dice->visible[i].shape->purpose == purpose &&
            (is_near || purpose != FOR_TAG || dice->ctf_version == 2)) {
            field->depends_on = dice->visible[i].path;
            shape->source = dice->visible[i].shape;
        }
    }
    return shape->source;
}

static struct spur_ctf_field *add_children(struct dice *dice, struct spur_ctf_field *field,
                                           struct shape *shape, size_t count)
{
    struct spur_ctf_field *children =
        SPUR_ARENA_NEW(&dice->arena, struct spur_ctf_field, count + 1);
    shape->children = SPUR_ARENA_NEW(&dice->arena, struct shape, count + 1);
    for (size_t i = 0; i < count; i++)
        shape->children[i].field = &children[i];
    field->children = children;
    field->child_count = count;
    return children;
}

static const char *random_name(struct dice *dice)
{
    const char *const stems[] = {"f", "f", "_f", "struct_", "é \"f\" "};
    const char *stem = stems[below(dice->ctf_version == 2 ? 5 : 4)];
    return spur_arena_format(&dice->arena, "%s%u", stem, dice->name_count++);
}

static void random_members(struct dice *dice, struct spur_ctf_field *field, struct shape *shape,
                           unsigned depth)
{
    size_t count = depth ? below(5) : 1 + below(MAX_MEMBERS);
    struct spur_ctf_field *members = add_children(dice, field, shape, count);
    field->kind = SPUR_KIND_STRUCT;
    for (size_t i = 0; i < count; i++) {
        size_t before = dice->visible_count;
        members[i].name = random_name(dice);
        /* Babeltrace 2.1 loses a signed or boolean selector that a number or string follows. */
        if (dice->for_babeltrace && i && shape->children[i - 1].purpose &&
            members[i - 1].kind != SPUR_KIND_UNSIGNED) {
            members[i].kind = SPUR_KIND_STRUCT;
            continue;
        }
        if (before < SPUR_COUNT_OF(dice->visible) && one_in(3)) {
            random_source(dice, &members[i], &shape->children[i]);
            dice->visible[dice->visible_count++] =
                (struct visible){members[i].name, &shape->children[i]};
            continue;
        }
        random_field(dice, &members[i], &shape->children[i], depth + 1);
        for (size_t k = before; k < dice->visible_count; k++)
            dice->visible[k].path =
                spur_arena_format(&dice->arena, "%s.%s", members[i].name, dice->visible[k].path);
    }
}

/* What is inside an array, optional or variant is not visible after it. */
static void random_contents(struct dice *dice, struct spur_ctf_field *field, struct shape *shape,
                            size_t count, unsigned depth)
{
    static const char *const names[] = {"A", "B", "C"};
    struct spur_ctf_field *children = add_children(dice, field, shape, count);
    bool is_signed = shape->source && shape->source->field->kind == SPUR_KIND_SIGNED;
    dice->signed_choice_depth += is_signed;
    for (size_t i = 0, before = dice->visible_count; i < count; i++) {
        children[i].name = count > 1 ? names[i] : NULL;
        random_field(dice, &children[i], &shape->children[i], depth + 1);
        dice->visible_count = before;
    }
    dice->signed_choice_depth -= is_signed;
}

static void random_variant(struct dice *dice, struct spur_ctf_field *field, struct shape *shape,
                           unsigned depth)
{
    bool is_signed = shape->source->field->kind == SPUR_KIND_SIGNED;
    if (dice->ctf_version == 2 && !is_signed && one_in(3)) {
        field->labels = own_tags;
        field->label_count = SPUR_COUNT_OF(own_tags);
    }

    random_contents(dice, field, shape, 3, depth);
}

static void random_length(struct dice *dice, struct spur_ctf_field *field, struct shape *shape)
{
    if (one_in(2) || !depend(dice, field, shape, FOR_LENGTH))
        field->length = below(4);
    /* Babeltrace 2.1 aborts on a blob that is always empty. */
    if (field->kind == SPUR_KIND_BLOB && !field->depends_on && dice->for_babeltrace)
        field->length++;
}

static void random_string(struct dice *dice, struct spur_ctf_field *field, struct shape *shape)
{
    if (dice->ctf_version == 2 && one_in(2)) {
        field->flags = one_in(2) ? SPUR_CTF_UTF16 : SPUR_CTF_UTF32;
        field->flags |= one_in(2) ? SPUR_CTF_BIG_ENDIAN : 0;
    }
    if (one_in(2) || !depend(dice, field, shape, field->flags ? FOR_WIDE_LENGTH : FOR_LENGTH))
        field->length = one_in(2) ? 0 : 4 * (1 + below(10));
}

/* Babeltrace 2.1 aborts on a choice inside one whose selector is signed. */
static bool can_choose(const struct dice *dice)
{
    return !dice->for_babeltrace || !dice->signed_choice_depth;
}

/* False if that kind has nothing to depend on here. */
static bool try_kind(struct dice *dice, struct spur_ctf_field *field, struct shape *shape,
                     unsigned depth)
{
    switch (field->kind) {
    case SPUR_KIND_UNSIGNED:
    case SPUR_KIND_SIGNED:
        random_integer(dice, field, 1);
        field->base = field->kind == SPUR_KIND_UNSIGNED && one_in(3) ? 16 : 0;
        return true;
    case SPUR_KIND_FLOAT:
        field->bits = 64 >> below(dice->ctf_version == 2 && !dice->for_babeltrace ? 3 : 2);
        random_layout(dice, field, 1);
        return true;
    case SPUR_KIND_BOOL:
    case SPUR_KIND_BITS:
        random_layout(dice, field, 1);
        if (field->kind == SPUR_KIND_BITS && dice->ctf_version == 2 && field->bits > 2 &&
            one_in(2)) {
            field->labels = flags;
            field->label_count = SPUR_COUNT_OF(flags);
        }
        return true;
    case SPUR_KIND_STRING:
        random_string(dice, field, shape);
        return true;
    case SPUR_KIND_BLOB:
        random_length(dice, field, shape);
        return true;
    case SPUR_KIND_STRUCT:
        field->alignment = one_in(4) ? 1 << below(7) : 0;
        random_members(dice, field, shape, depth);
        return true;
    case SPUR_KIND_ARRAY:
        field->alignment = dice->ctf_version == 2 && one_in(4) ? 1 << below(7) : 0;
        random_length(dice, field, shape);
        random_contents(dice, field, shape, 1, depth);
        return true;
    case SPUR_KIND_OPTIONAL:
        if (dice->ctf_version == 1 || !can_choose(dice) ||
            !depend(dice, field, shape, one_in(2) ? FOR_TAG : FOR_PRESENCE))
            return false;
        field->labels = shape->source->field->labels;
        field->label_count = shape->source->field->label_count / 2;
        random_contents(dice, field, shape, 1, depth);
        return true;
    default:
        if (!can_choose(dice) || !depend(dice, field, shape, FOR_TAG))
            return false;
        random_variant(dice, field, shape, depth);
        return true;
    }
}

static void random_field(struct dice *dice, struct spur_ctf_field *field, struct shape *shape,
                         unsigned depth)
{
    do
        field->kind = below(depth < MAX_DEPTH ? SPUR_KIND_VARIANT + 1 : SPUR_KIND_STRUCT);
    while (!try_kind(dice, field, shape, depth));
    /* In hexadecimal, Babeltrace prints any number of 61 to 63 bits as 0. */
    if (dice->for_babeltrace && field->bits > 60 && field->bits < 64 &&
        (field->base || field->kind == SPUR_KIND_BITS))
        field->bits = 60;
}

struct shape *random_scope(struct dice *dice)
{
    struct spur_ctf_field *field = SPUR_ARENA_NEW(&dice->arena, struct spur_ctf_field, 1);
    struct shape *shape = SPUR_ARENA_NEW(&dice->arena, struct shape, 1);
    shape->field = field;
    dice->first_in_scope = dice->visible_count;
    random_members(dice, field, shape, 0);
    return shape;
}
