/* What `info` and `check` need beyond json-c: text made valid, and one place to notice failure. */
#pragma once

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

#define SPUR_JSON_FLAGS JSON_C_TO_STRING_NOSLASHESCAPE

/* Once memory has run out, `failed` stays set and the functions do nothing. */
struct spur_json_builder {
    bool failed;
};

/* Each adds to an object under `key`, or to an array if that is NULL. */

/* Takes over a new value, which is NULL if making it failed, and returns it. */
json_object *spur_json_put(struct spur_json_builder *builder, json_object *parent, const char *key,
                           json_object *value);
/* NULL gives null. */
void spur_json_put_text(struct spur_json_builder *builder, json_object *parent, const char *key,
                        const char *text);
void spur_json_put_count(struct spur_json_builder *builder, json_object *parent, const char *key,
                         uint64_t count);
