/*
 * Reading JSON values with their places in the metadata. Whatever returns false or NULL has set
 * the source's error.
 */
#pragma once

#include "ctf/parse/source.h"

#include <json-c/json.h>

/* An object whose properties are being read, and which of them have been asked for. */
struct spur_json_object {
    struct spur_source *source;
    json_object *json;
    const char *asked[16];
    size_t asked_count, found_count;
};

enum spur_need {
    SPUR_OPTIONAL,
    SPUR_REQUIRED,
};

/* Parses the text from `start` to `end` as one object. The caller puts the result. */
json_object *spur_json_parse(struct spur_source *source, json_tokener *tokener, size_t start,
                             size_t end);

/* Where a value begins. JSON's null is a NULL pointer, so it takes the place of its parent. */
size_t spur_json_position(json_object *value, json_object *parent);

/* Fails with "WHAT must be ..." unless the value has that type. */
bool spur_json_check(struct spur_source *source, json_object *value, json_object *parent,
                     json_type type, const char *what);

/* An integer value, exactly: 128 bits hold both 64-bit ranges. */
__int128 spur_json_integer(json_object *value);

/* A string value, copied into the trace class's arena. */
const char *spur_json_copy_text(struct spur_source *source, json_object *value);

/* Each of these leaves the result alone if an optional property is absent. */

/* json_type_null stands for any type. */
bool spur_json_get(struct spur_json_object *object, const char *name, enum spur_need need,
                   json_type type, json_object **value);
bool spur_json_get_text(struct spur_json_object *object, const char *name, enum spur_need need,
                        const char **text);
bool spur_json_get_unsigned(struct spur_json_object *object, const char *name, enum spur_need need,
                            uint64_t *number);

/* The index of the property's value in `choices`, which ends with NULL. */
bool spur_json_get_choice(struct spur_json_object *object, const char *name, enum spur_need need,
                          const char *const *choices, int *index);

/* The same for a value that is at hand. */
bool spur_json_choose(struct spur_source *source, json_object *value, json_object *parent,
                      const char *what, const char *const *choices, int *index);

/* The position of a property's value, or of the object if it is absent. */
size_t spur_json_position_of(const struct spur_json_object *object, const char *name);

/* Refuses any property that was not asked for. */
bool spur_json_finish(struct spur_json_object *object);

/* The same, for the objects that may also have `attributes` and `extensions`. */
bool spur_json_finish_extensible(struct spur_json_object *object);
