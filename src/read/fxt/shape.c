#include "read/fxt/shape.h"

#include <sys/mman.h>

#define HALF_WORD_BYTES sizeof(uint32_t)

/* Walks a record that is known to be sound. */
struct study {
    struct spur_fxt_shape shape;
    const char *bytes;
    size_t at;
    bool is_usual;
    size_t step_count;
};

/* Most files touch only a few of its pages, and calloc() might clear them all. */
struct spur_fxt_shapes *spur_fxt_shapes_create(void)
{
    struct spur_fxt_shapes *shapes =
        mmap(NULL, sizeof *shapes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (shapes == MAP_FAILED)
        return NULL;
    spur_fxt_shapes_doubt(shapes);
    return shapes;
}

void spur_fxt_shapes_destroy(struct spur_fxt_shapes *shapes)
{
    if (shapes)
        munmap(shapes, sizeof *shapes);
}

static void add_step(struct study *study, size_t check_at, size_t value_at, int size,
                     size_t text_room)
{
    struct spur_fxt_shape *shape = &study->shape;
    if (!(study->is_usual &= study->step_count < SPUR_FXT_SHAPE_MAX_STEPS))
        return;
    struct spur_fxt_step *step = &shape->steps[study->step_count++];
    *step = (struct spur_fxt_step){0, (uint16_t)check_at, (uint16_t)value_at, (int16_t)size,
                                   (uint16_t)text_room};
    memcpy(&step->expected, study->bytes + check_at, sizeof step->expected);
    shape->event_bytes += size < 0 ? 1 : size;
}

static void add_name(struct study *study, uint64_t reference)
{
    if (reference && reference < SPUR_FXT_INLINE_TEXT)
        study->shape.names[study->shape.name_count++] = (uint16_t)reference;
    size_t size = reference & SPUR_FXT_INLINE_TEXT ? reference - SPUR_FXT_INLINE_TEXT : 0;
    for (size_t done = 0; done < size && study->is_usual; done += HALF_WORD_BYTES)
        add_step(study, study->at + done, 0, 0, 0);
    study->at += spur_fxt_padded(size);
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
    if (type == SPUR_FXT_ARGUMENT_STRING)
        add_step(study, start, study->at, SPUR_FXT_STEP_TEXT, end - study->at);
    else
        add_step(study, start, size == SPUR_FXT_WORD_BYTES ? study->at : start + HALF_WORD_BYTES,
                 type == SPUR_FXT_ARGUMENT_BOOL ? SPUR_FXT_STEP_BOOL : size, 0);
    study->at = end;
}

static void add_to_start(struct study *study, const void *bytes, size_t size)
{
    struct spur_fxt_shape *shape = &study->shape;
    if (!(study->is_usual &= size <= sizeof shape->start - shape->start_bytes))
        return;
    memcpy(shape->start + shape->start_bytes, bytes, size);
    shape->start_bytes += size;
    shape->event_bytes += size;
}

/* The word after the arguments comes before them in the event. */
static void add_last_word(struct study *study, const struct spur_fxt_record *record)
{
    struct spur_fxt_shape *shape = &study->shape;
    if (record->kind == SPUR_FXT_INSTANT) {
        add_to_start(study, &(uint8_t){record->scope}, record->scope != SPUR_FXT_SCOPE_THREAD);
        if (study->at < record->raw.size)
            add_step(study, study->at, 0, 0, 0);
    } else if (record->kind != SPUR_FXT_DURATION_BEGIN && record->kind != SPUR_FXT_DURATION_END) {
        /* There is nothing to check, so it checks the header's names again. */
        add_step(study, HALF_WORD_BYTES, study->at, sizeof record->id, 0);
        struct spur_fxt_step last = shape->steps[study->step_count - 1];
        memmove(shape->steps + 1, shape->steps, (study->step_count - 1) * sizeof last);
        shape->steps[0] = last;
        shape->has_end = record->kind == SPUR_FXT_DURATION_COMPLETE;
    }
}

static void study_record(struct study *study, const struct spur_fxt_event *event)
{
    struct spur_fxt_shape *shape = &study->shape;
    const struct spur_fxt_record *record = event->record;
    add_to_start(study, &event->id, sizeof event->id);
    add_to_start(study, &event->time, sizeof event->time);
    add_to_start(study, &record->thread, sizeof record->thread);
    add_to_start(study, &record->provider_id, sizeof record->provider_id);
    add_to_start(study, &(uint8_t){record->kind}, 1);
    add_to_start(study, record->category.data, record->category.size);
    add_to_start(study, "", 1);
    shape->category_bytes = (uint8_t)record->category.size;
    shape->category_end = shape->start_bytes;

    add_name(study, spur_fxt_bits(shape->header, 32, 47));
    add_name(study, spur_fxt_bits(shape->header, 48, 63));
    for (uint64_t count = spur_fxt_bits(shape->header, 20, 23); count && study->is_usual; count--)
        add_argument(study);
    if (study->is_usual)
        add_last_word(study, record);
    shape->steps[study->step_count].size = SPUR_FXT_STEP_END;
    shape->is_simple = !shape->has_end && shape->header & SPUR_FXT_THREAD_MASK &&
                       shape->start_bytes <= SPUR_FXT_SHAPE_SHORT_START;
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

void spur_fxt_shapes_learn(struct spur_fxt_shapes *shapes, const struct spur_fxt_place *place,
                           const struct spur_fxt_event *event, const struct spur_event_type *type)
{
    const struct spur_fxt_record *record = event->record;
    if (record->kind > SPUR_FXT_FLOW_END || event->flags & ~SPUR_FXT_FORM_SCOPED || place->swaps ||
        __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        return;
    const char *bytes = record->raw.data;
    uint64_t header = spur_load_word(bytes);
    struct study study = {{header, shapes->stamp, type, .provider = place->provider},
                          bytes,
                          spur_fxt_texts_at(header),
                          true};
    study_record(&study, event);
    if (!study.is_usual || !find_age(&study.shape, place, record->offset_bytes, &study.shape.age))
        return;
    size_t index =
        spur_fxt_shape_hash(&(struct spur_fxt_stretch){*place, bytes + record->raw.size}, bytes);
    struct spur_fxt_shape *first = &shapes->all[index];
    if (first->provider)
        shapes->all[index ^ 1] = *first;
    *first = study.shape;
}

static bool renew(struct spur_fxt_shape *shape, const struct spur_fxt_stretch *stretch,
                  const char *record)
{
    uint64_t age;
    return shape->provider == stretch->place.provider &&
           (shape->header & SPUR_FXT_THREAD_MASK ? spur_fxt_shape_adapt(shape, stretch, record)
                                                 : shape->header == spur_load_word(record)) &&
           find_age(shape, &stretch->place, spur_fxt_offset_of(stretch, record), &age) &&
           age == shape->age;
}

bool spur_fxt_shapes_renew(struct spur_fxt_shapes *shapes, const struct spur_fxt_stretch *stretch,
                           const char *record)
{
    if (!spur_fxt_event_record_bytes(stretch, record))
        return false;
    size_t index = spur_fxt_shape_hash(stretch, record);
    for (size_t neighbour = 0; neighbour < 2; neighbour++) {
        struct spur_fxt_shape *shape = &shapes->all[index ^ neighbour];
        if (shape->stamp != shapes->stamp && renew(shape, stretch, record)) {
            shape->stamp = shapes->stamp;
            return true;
        }
    }
    return false;
}
