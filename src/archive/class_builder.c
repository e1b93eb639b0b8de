#include "archive/class_builder.h"

#include "ctf/generate.h"

void *spur_build_checked(struct spur_class_builder *builder, void *memory)
{
    builder->failed |= !memory;
    return memory;
}

struct spur_field_class *spur_build_class(struct spur_class_builder *builder,
                                          struct spur_field_class value)
{
    struct spur_field_class *field_class = SPUR_BUILD_NEW(builder, struct spur_field_class, 1);
    if (!field_class)
        field_class = &builder->spare;
    *field_class = value;
    if (!value.alignment)
        field_class->alignment = 8;
    return field_class;
}

struct spur_field_class *spur_build_number(struct spur_class_builder *builder,
                                           enum spur_field_kind kind, unsigned bits)
{
    return spur_build_class(
        builder,
        (struct spur_field_class){
            .kind = kind, .length = bits, .big_endian = SPUR_HOST_IS_BIG_ENDIAN, .base = 10});
}

struct spur_field_class *spur_build_integer(struct spur_class_builder *builder, unsigned bits,
                                            bool is_signed, unsigned base, unsigned roles)
{
    struct spur_field_class *integer =
        spur_build_number(builder, is_signed ? SPUR_FIELD_SIGNED : SPUR_FIELD_UNSIGNED, bits);
    integer->base = base;
    integer->roles = roles;
    return integer;
}

static struct spur_field_class *build_compound(struct spur_class_builder *builder,
                                               enum spur_field_kind kind,
                                               const struct spur_member *members, size_t count)
{
    members = spur_build_checked(builder,
                                 spur_arena_copy(builder->arena, members, count * sizeof *members));
    return spur_build_class(
        builder, (struct spur_field_class){.kind = kind,
                                           .alignment = kind == SPUR_FIELD_STRUCT && count ? 8 : 1,
                                           .members = members,
                                           .member_count = members ? count : 0});
}

struct spur_field_class *spur_build_structure(struct spur_class_builder *builder,
                                              const struct spur_member *members, size_t count)
{
    return build_compound(builder, SPUR_FIELD_STRUCT, members, count);
}

struct spur_location spur_build_sibling(struct spur_class_builder *builder, const char *name)
{
    return (struct spur_location){
        .path = spur_build_checked(builder, spur_arena_copy(builder->arena, &name, sizeof name)),
        .path_length = 1};
}

struct spur_field_class *spur_build_tagged(struct spur_class_builder *builder, const char *tag_name,
                                           struct spur_field_class *tag, const char *variant_name,
                                           const struct spur_member *options, size_t count)
{
    struct spur_mapping *mappings = SPUR_BUILD_NEW(builder, struct spur_mapping, count);
    for (size_t i = 0; mappings && i < count; i++)
        mappings[tag->mapping_count++] =
            (struct spur_mapping){options[i].name, options[i].selector_values};
    tag->mappings = mappings;

    struct spur_field_class *variant = build_compound(builder, SPUR_FIELD_VARIANT, options, count);
    variant->location = spur_build_sibling(builder, tag_name);
    variant->selector_is_signed = tag->kind == SPUR_FIELD_SIGNED;
    const struct spur_member members[] = {{tag_name, tag}, {variant_name, variant}};
    return spur_build_structure(builder, members, 2);
}
