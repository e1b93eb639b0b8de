#include "timeline/record_copy.h"

#include <stdlib.h>

static bool has_bytes(const struct spur_fxt_argument *argument)
{
    return argument->type == SPUR_FXT_ARGUMENT_STRING || argument->type == SPUR_FXT_ARGUMENT_BLOB;
}

static char *move(struct spur_bytes *bytes, char *to)
{
    if (bytes->size)
        memcpy(to, bytes->data, bytes->size);
    bytes->data = to;
    return to + bytes->size;
}

struct spur_record_copy *spur_record_copy(const struct spur_fxt_record *record)
{
    size_t count = record->argument_count;
    size_t size = sizeof(struct spur_record_copy) + count * sizeof *record->arguments +
                  record->category.size + record->name.size + record->data.size;
    for (size_t i = 0; i < count; i++) {
        const struct spur_fxt_argument *argument = &record->arguments[i];
        size += argument->name.size + (has_bytes(argument) ? argument->as_bytes.size : 0);
    }
    struct spur_record_copy *copy = malloc(size);
    if (!copy)
        return NULL;
    *copy = (struct spur_record_copy){*record, size};
    copy->record.arguments = copy->arguments;
    char *next = move(&copy->record.category, (char *)(copy->arguments + count));
    next = move(&copy->record.data, move(&copy->record.name, next));
    for (size_t i = 0; i < count; i++) {
        struct spur_fxt_argument *argument = &copy->arguments[i];
        *argument = record->arguments[i];
        next = move(&argument->name, next);
        if (has_bytes(argument))
            next = move(&argument->as_bytes, next);
    }
    return copy;
}
