#include "convert/recast.h"

#include "base/buffer.h"

static bool add(struct spur_value_list *list, struct spur_ctf_value value)
{
    if (list->count == list->capacity &&
        !SPUR_ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
        return false;
    list->items[list->count++] = value;
    return true;
}

static bool add_number(struct spur_value_list *list, enum spur_kind kind, uint64_t bits)
{
    return add(list, (struct spur_ctf_value){kind, {bits}});
}

static bool add_bytes(struct spur_value_list *list, const struct spur_recipe *recipe, uint64_t bits)
{
    struct spur_ctf_value value = {recipe->class.encoding == SPUR_ENCODING_UTF8 ? SPUR_KIND_BLOB
                                                                                : SPUR_KIND_STRING,
                                   .as_bytes = spur_field_bytes(recipe->source, bits)};
    return (!recipe->has_preface || add_number(list, SPUR_KIND_UNSIGNED, value.as_bytes.size)) &&
           add(list, value);
}

static bool add_field(struct spur_value_list *list, const struct spur_recipe *recipe,
                      uint64_t bits);

static bool add_members(struct spur_value_list *list, const struct spur_recipe *recipe,
                        uint64_t bits)
{
    const struct spur_field *field = recipe->source;
    for (size_t i = 0; i < recipe->child_count; i++) {
        const struct spur_field *member = recipe->children[i].source;
        if (member->field_class->roles)
            continue;
        uint64_t member_bits =
            field->access == SPUR_ACCESS_FRAME
                ? spur_field_read(member, spur_frame_of(bits))
                : spur_field_read_at(member, bits + member->offset_bits - field->offset_bits);
        if (!add_field(list, &recipe->children[i], member_bits))
            return false;
    }
    return true;
}

static bool add_elements(struct spur_value_list *list, const struct spur_recipe *recipe,
                         uint64_t bits)
{
    const struct spur_field *array = recipe->source;
    struct spur_elements elements = spur_field_elements(array, bits);
    bool going = !recipe->has_preface || add_number(list, SPUR_KIND_UNSIGNED, elements.count);
    for (uint64_t i = 0, place = elements.first; going && i < elements.count;
         i++, place += elements.step)
        going =
            add_field(list, recipe->children,
                      array->is_packed ? spur_field_read_at(array->children, place)
                                       : spur_field_read(array->children, spur_frame_of(place)));
    return going;
}

static bool add_chosen(struct spur_value_list *list, const struct spur_recipe *recipe,
                       const uint64_t *frame)
{
    const struct spur_field *field = recipe->source;
    uint64_t choice = spur_field_choice(field, frame);
    uint64_t tag = field->kind == SPUR_KIND_OPTIONAL ? choice != SPUR_NOTHING_CHOSEN : choice;
    return (!recipe->has_preface || add_number(list, SPUR_KIND_UNSIGNED, tag)) &&
           (choice == SPUR_NOTHING_CHOSEN ||
            add_field(list, &recipe->children[choice],
                      spur_field_read(&field->children[choice], frame)));
}

static bool add_field(struct spur_value_list *list, const struct spur_recipe *recipe, uint64_t bits)
{
    recipe = recipe->is_wrapper ? recipe->children : recipe;
    switch (recipe->source->kind) {
    case SPUR_KIND_SIGNED:
    case SPUR_KIND_FLOAT:
        return add_number(list, recipe->source->kind, bits);
    case SPUR_KIND_STRING:
    case SPUR_KIND_BLOB:
        return add_bytes(list, recipe, bits);
    case SPUR_KIND_STRUCT:
        return add_members(list, recipe, bits);
    case SPUR_KIND_ARRAY:
        return add_elements(list, recipe, bits);
    case SPUR_KIND_OPTIONAL:
    case SPUR_KIND_VARIANT:
        return add_chosen(list, recipe, spur_frame_of(bits));
    default:
        return add_number(list, SPUR_KIND_UNSIGNED, bits);
    }
}

bool spur_recast_values(struct spur_value_list *list, const struct spur_recipe *const *scopes,
                        size_t scope_count, const uint64_t *frame)
{
    for (size_t i = 0; i < scope_count; i++)
        if (scopes[i] && !add_members(list, scopes[i], spur_field_read(scopes[i]->source, frame)))
            return false;
    return true;
}
