#include "made_up.h"

#include "archive/class_builder.h"

#include <string.h>

static struct spur_arena arena;

static struct spur_field_class *list_of(struct spur_class_builder *builder,
                                        const struct spur_field_class *element, const char *length)
{
    return spur_build_class(builder, (struct spur_field_class){
                                         SPUR_FIELD_ARRAY, SPUR_EXTENT_DYNAMIC, .element = element,
                                         .location = spur_build_sibling(builder, length)});
}

struct spur_declaration made_up_declaration(uint32_t channel, enum made_up_id id)
{
    static const struct spur_range negative = {(uint64_t)-128, (uint64_t)-1}, rest = {0, 127};
    struct spur_class_builder builder = {&arena};
    const struct spur_field_class *u16 = spur_build_integer(&builder, 16, false, 10, 0),
                                  *u32 = spur_build_integer(&builder, 32, false, 10, 0),
                                  *u64 = spur_build_integer(&builder, 64, false, 10, 0),
                                  *text = spur_build_class(
                                      &builder, (struct spur_field_class){SPUR_FIELD_STRING,
                                                                          SPUR_EXTENT_TERMINATED});
    const struct spur_member options[] = {{"text", text, {&negative, 1}},
                                          {"wide", u64, {&rest, 1}}};
    const struct spur_member members[][6] = {
        [TICK] = {{"source", u32}, {"number", u64}, {"check", u32}},
        [NAME] = {{"name", text}},
        [MIXED] = {{"word", text},
                   {"count", u32},
                   {"words", list_of(&builder, text, "count")},
                   {"choice",
                    spur_build_tagged(&builder, "tag", spur_build_integer(&builder, 8, true, 10, 0),
                                      "value", options, 2)},
                   {"size", u32},
                   {"ports", list_of(&builder, u16, "size")}},
    };
    static const char *const names[] = {"test:tick", "test:name", "test:mixed"};
    static const size_t counts[] = {3, 1, 6};
    return (struct spur_declaration){
        channel,   id, id == NAME,
        names[id], 13, spur_build_structure(&builder, members[id], counts[id])};
}

#define PUT(made, type, value) spur_buffer_append(&(made)->bytes, &(type){value}, sizeof(type))

static void add_header(struct made_up_piece *made, enum made_up_id id, uint64_t ns)
{
    if (made->piece.event_count++) {
        PUT(made, uint16_t, id);
        PUT(made, uint32_t, ns);
    } else {
        PUT(made, uint16_t, SPUR_LONG_HEADER_ID);
        PUT(made, uint32_t, id);
        PUT(made, uint64_t, ns);
        made->piece.begin_ns = ns;
    }
    made->piece.end_ns = ns;
    for (size_t i = 0; i < made->context_size; i++)
        PUT(made, char, 'A');
}

static void add_text(struct made_up_piece *made, const char *text)
{
    spur_buffer_append(&made->bytes, text, strlen(text) + 1);
}

void add_tick(struct made_up_piece *made, uint64_t ns, uint32_t source, uint64_t number)
{
    add_header(made, TICK, ns);
    PUT(made, uint32_t, source);
    PUT(made, uint64_t, number);
    PUT(made, uint32_t, number * 2654435761U + source);
}

void add_name(struct made_up_piece *made, uint64_t ns, const char *name)
{
    made->piece.is_state = true;
    add_header(made, NAME, ns);
    add_text(made, name);
}

void add_mixed(struct made_up_piece *made, uint64_t ns, uint32_t variety)
{
    add_header(made, MIXED, ns);
    add_text(made, &"mixed"[variety % 6]);
    PUT(made, uint32_t, variety % 3);
    for (uint32_t i = 0; i < variety % 3; i++)
        add_text(made, "word");
    PUT(made, int8_t, variety % 2 ? -3 : 3);
    if (variety % 2)
        add_text(made, "chosen");
    else
        PUT(made, uint64_t, variety);
    PUT(made, uint32_t, variety % 5);
    for (uint32_t i = 0; i < variety % 5; i++)
        PUT(made, uint16_t, i);
}
