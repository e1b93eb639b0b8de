#include "cli/session/xml.h"

#include "base/buffer.h"

#include <expat.h>
#include <string.h>

#define SPACES " \t\r\n"

enum {
    MOST_DEPTH = 32,
};

struct builder {
    XML_Parser parser;
    struct spur_arena *arena;
    struct spur_xml *open; /* the document itself, outside the root */
    struct spur_buffer text;
    int depth;
    const char *problem; /* expat may call a handler or two after it is set */
};

static void give_up(struct builder *builder, const char *problem)
{
    builder->problem = problem;
    XML_StopParser(builder->parser, XML_FALSE);
}

static void drop_layout(struct builder *builder)
{
    struct spur_buffer *text = &builder->text;
    if (text->size && strspn(text->bytes, SPACES) < text->size)
        give_up(builder, "text stands where an element should");
    text->size = 0;
}

static void open_element(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    struct builder *builder = context;
    struct spur_xml *parent = builder->open;
    struct spur_xml *element = SPUR_ARENA_NEW(builder->arena, struct spur_xml, 1);
    const char *copy = spur_arena_copy(builder->arena, name, strlen(name));
    if (!element || !copy || ++builder->depth > MOST_DEPTH) {
        give_up(builder, element && copy ? "elements are nested too deeply" : "out of memory");
        return;
    }
    drop_layout(builder);
    *element =
        (struct spur_xml){copy, "", XML_GetCurrentLineNumber(builder->parser), false, parent};
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = element;
    builder->open = parent->last_child = element;
}

/* Spaces at the ends are part of a value, unless a formatter has put it on a line of its own. */
static const char *copy_value(struct spur_arena *arena, const char *text, size_t size)
{
    size_t before = strspn(text, SPACES);
    if (memchr(text, '\n', before)) {
        text += before;
        size -= before;
        while (size && strchr(SPACES, text[size - 1]))
            size--;
    }
    return spur_arena_copy(arena, text, size);
}

static void close_element(void *context, const char *name)
{
    (void)name;
    struct builder *builder = context;
    struct spur_xml *element = builder->open;
    if (builder->problem)
        return;
    if (element->first_child)
        drop_layout(builder);
    else if (builder->text.size)
        element->text = copy_value(builder->arena, builder->text.bytes, builder->text.size);
    if (!element->text || builder->text.failed)
        give_up(builder, "out of memory");
    builder->text.size = 0;
    builder->depth--;
    builder->open = element->parent;
}

static void add_text(void *context, const char *text, int size)
{
    spur_buffer_append(&((struct builder *)context)->text, text, size);
}

static void refuse_doctype(void *context, const char *name, const char *system, const char *public,
                           int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    give_up(context, "a DOCTYPE is not allowed");
}

struct spur_xml *spur_xml_parse(const char *bytes, int size, struct spur_arena *arena,
                                struct spur_error *error)
{
    /* Editors that save as UTF-16 leave encoding="UTF-8" in the first line. */
    bool is_wide = size >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2));
    struct spur_xml *document = SPUR_ARENA_NEW(arena, struct spur_xml, 1);
    XML_Parser parser = document ? XML_ParserCreate(is_wide ? "UTF-16" : NULL) : NULL;
    if (!parser) {
        spur_error_set(error, "1: out of memory");
        return NULL;
    }
    struct builder builder = {parser, arena, document};
    XML_SetUserData(parser, &builder);
    XML_SetElementHandler(parser, open_element, close_element);
    XML_SetCharacterDataHandler(parser, add_text);
    XML_SetStartDoctypeDeclHandler(parser, refuse_doctype);
    bool is_parsed = XML_Parse(parser, bytes, size, XML_TRUE) == XML_STATUS_OK;
    if (!is_parsed)
        spur_error_set(error, "%lu: bad XML: %s", XML_GetCurrentLineNumber(parser),
                       builder.problem ? builder.problem
                                       : XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);
    spur_buffer_release(&builder.text);
    return is_parsed ? document->first_child : NULL;
}
