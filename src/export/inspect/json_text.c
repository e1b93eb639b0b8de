#include "export/inspect/json_text.h"

#include "export/records/escape.h"

static bool attach(json_object *parent, const char *key, json_object *value)
{
    if (!key)
        return json_object_array_add(parent, value) == 0;
    struct spur_buffer valid = {0};
    spur_escape_to_buffer(&valid, key, SPUR_QUOTING_NONE);
    bool attached = !valid.failed && json_object_object_add(parent, valid.bytes, value) == 0;
    spur_buffer_release(&valid);
    return attached;
}

json_object *spur_json_put(struct spur_json_builder *builder, json_object *parent, const char *key,
                           json_object *value)
{
    builder->failed = builder->failed || !parent || !value || !attach(parent, key, value);
    if (!builder->failed)
        return value;
    json_object_put(value);
    return NULL;
}

void spur_json_put_text(struct spur_json_builder *builder, json_object *parent, const char *key,
                        const char *text)
{
    if (!text) {
        builder->failed = builder->failed || !parent || !attach(parent, key, NULL);
        return;
    }
    struct spur_buffer valid = {0};
    spur_escape_to_buffer(&valid, text, SPUR_QUOTING_NONE);
    spur_json_put(builder, parent, key, valid.failed ? NULL : json_object_new_string(valid.bytes));
    spur_buffer_release(&valid);
}

void spur_json_put_count(struct spur_json_builder *builder, json_object *parent, const char *key,
                         uint64_t count)
{
    spur_json_put(builder, parent, key, json_object_new_uint64(count));
}
