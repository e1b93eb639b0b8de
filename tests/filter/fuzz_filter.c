#include "filter/filter.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A field's first letter decides what it is. */
static bool load(void *context, uint32_t operand, struct spur_filter_value *value)
{
    const struct spur_filter *filter = context;
    if (operand >= filter->operand_count)
        abort();
    const char *text = filter->operands[operand].text;
    if (*text == 's')
        *value = (struct spur_filter_value){SPUR_FILTER_TEXT, .text = {text, strlen(text)}};
    else if (*text == 'f')
        *value = (struct spur_filter_value){SPUR_FILTER_REAL, .real = 0.5};
    else
        *value = (struct spur_filter_value){SPUR_FILTER_INTEGER,
                                            .integer = *text == 'm' ? INT64_MIN : *text - 'a'};
    return *text != 'x';
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup(size ? (const char *)data : "", size);
    struct spur_error error;
    struct spur_filter *filter = spur_filter_parse(text, &error);
    if (filter)
        spur_filter_accepts(filter->program, load, filter);
    spur_filter_destroy(filter);
    free(text);
    return 0;
}
