#include "read/fxt/shape.h"

/* Walks a record that is known to be sound. */
struct study {
    struct spur_fxt_shape shape;
    const char *bytes;
    size_t at;
    bool is_usual;
};

static void add_step(struct study *study, struct spur_fxt_step step)
{
    struct spur_fxt_shape *shape = &study->shape;
    if (!(study->is_usual &= shape->step_count < SPUR_FXT_SHAPE_MAX_STEPS))
        return;
    step.expected = spur_load_word(study->bytes + step.check_at);
    shape->steps[shape->step_count++] = step;
    shape->event_bytes += step.size < 0 ? 1 : step.size;
}

static void add_name(struct study *study, uint64_t reference)
{
    if (reference && reference < SPUR_FXT_INLINE_TEXT)
        study->shape.names[study->shape.name_count++] = (uint16_t)reference;
    for (size_t end = study->at + spur_fxt_inline_bytes(reference); study->at < end;
         study->at += SPUR_FXT_WORD_BYTES)
        add_step(study, (struct spur_fxt_step){UINT64_MAX, .check_at = (uint16_t)study->at});
}

static void add_argument(struct study *study)
{
    uint64_t header = spur_load_word(study->bytes + study->at);
    size_t start = study->at, end = start + SPUR_FXT_WORD_BYTES * spur_fxt_bits(header, 4, 15);
    enum spur_fxt_argument_type type = (enum spur_fxt_argument_type)spur_fxt_bits(header, 0, 3);
    if (!(study->is_usual &= type < SPUR_FXT_ARGUMENT_BLOB))
        return;
    study->at += SPUR_FXT_WORD_BYTES;
    add_name(study, spur_fxt_bits(header, 16, 31));
    uint8_t size = spur_fxt_cell_bytes[spur_fxt_argument_cell(type, 0)];
    struct spur_fxt_step step = {UINT32_MAX, .check_at = (uint16_t)start, (uint16_t)study->at,
                                 (uint16_t)(end - study->at), .size = (int8_t)size};
    if (type == SPUR_FXT_ARGUMENT_STRING) {
        step.size = -1;
    } else if (size < SPUR_FXT_WORD_BYTES) {
        step.value_at = step.check_at;
        step.shift = 32;
    }
    if (type == SPUR_FXT_ARGUMENT_BOOL) {
        step.mask = ~(UINT64_C(1) << 32);
        study->is_usual &= !spur_fxt_bits(header, 33, 63);
    }
    add_step(study, step);
    study->at = end;
}

static void add_constant(struct study *study, const void *bytes, size_t size)
{
    struct spur_fxt_shape *shape = &study->shape;
    if (!(study->is_usual &= size <= sizeof shape->constants - shape->constant_bytes))
        return;
    memcpy(shape->constants + shape->constant_bytes, bytes, size);
    shape->constant_bytes += size;
    shape->event_bytes += size;
}

/* The word after the arguments comes before them in the event. */
static void add_last_word(struct study *study, const struct spur_fxt_record *record)
{
    struct spur_fxt_shape *shape = &study->shape;
    if (record->kind == SPUR_FXT_INSTANT) {
        add_constant(study, &(uint8_t){record->scope}, 1);
        if (study->at < record->raw.size)
            add_step(study, (struct spur_fxt_step){UINT64_MAX, .check_at = (uint16_t)study->at});
    } else if (record->kind != SPUR_FXT_DURATION_BEGIN && record->kind != SPUR_FXT_DURATION_END) {
        add_step(study, (struct spur_fxt_step){.value_at = (uint16_t)study->at,
                                               .size = sizeof record->id});
        struct spur_fxt_step last = shape->steps[shape->step_count - 1];
        memmove(shape->steps + 1, shape->steps, (shape->step_count - 1) * sizeof last);
        shape->steps[0] = last;
        shape->has_end = record->kind == SPUR_FXT_DURATION_COMPLETE;
    }
}

/* An index's entries follow each other in the file, so an equal sum means equal entries. */
static bool find_age(const struct spur_fxt_shape *shape, const struct spur_fxt_place *place,
                     uint64_t offset_bytes, uint64_t *age)
{
    *age = 0;
    for (size_t i = 0; i < shape->name_count; i++) {
        const struct spur_fxt_entry *entry =
            spur_fxt_look_up(place, &place->provider->strings, shape->names[i], offset_bytes);
        if (!entry)
            return false;
        *age += entry->since;
    }
    return true;
}

bool spur_fxt_shape_renew(struct spur_fxt_shape *shape, const struct spur_fxt_place *place,
                          uint64_t offset_bytes)
{
    uint64_t age;
    if (!find_age(shape, place, offset_bytes, &age) || age != shape->age)
        return false;
    shape->era = place->era;
    shape->first_offset = offset_bytes;
    return true;
}

static void study_record(struct study *study, const struct spur_fxt_record *record, uint64_t header)
{
    const char *kind = spur_fxt_kind_names[record->kind];
    add_constant(study, &(uint32_t){htole32(record->provider_id)}, sizeof record->provider_id);
    add_constant(study, kind, strlen(kind) + 1);
    add_constant(study, record->category.data, record->category.size);
    add_constant(study, "", 1);
    add_name(study, spur_fxt_bits(header, 32, 47));
    add_name(study, spur_fxt_bits(header, 48, 63));
    for (uint64_t count = spur_fxt_bits(header, 20, 23); count && study->is_usual; count--)
        add_argument(study);
    if (study->is_usual)
        add_last_word(study, record);
}

void spur_fxt_shapes_learn(struct spur_fxt_shapes *shapes, const struct spur_fxt_place *place,
                           const struct spur_fxt_event *event)
{
    const struct spur_fxt_record *record = event->record;
    if (record->kind > SPUR_FXT_FLOW_END || event->flags || place->swaps)
        return;
    uint64_t header = spur_load_word(record->raw.data);
    struct study study = {
        {spur_fxt_shape_header(header), place->provider, place->era, record->offset_bytes,
         event->id, SPUR_FXT_EVENT_HEADER_BYTES + sizeof record->thread},
        record->raw.data,
        spur_fxt_texts_at(header),
        true,
    };
    study_record(&study, record, header);
    if (!study.is_usual || !find_age(&study.shape, place, record->offset_bytes, &study.shape.age))
        return;
    size_t index = spur_fxt_shape_hash((struct spur_fxt_sighting){place, record->raw.data, header});
    struct spur_fxt_shape *first = &shapes->all[index];
    if (first->provider)
        shapes->all[index ^ 1] = *first;
    *first = study.shape;
}
