/* What `spur info` says. The text is made from the JSON, so the two cannot disagree. */
#pragma once

#include <json-c/json.h>
#include <spur/read.h>
#include <stdio.h>

/* NULL when out of memory. The caller puts the result. */
json_object *spur_describe(const struct spur_reader *reader);

void spur_description_print(FILE *out, json_object *description);
