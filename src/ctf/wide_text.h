/* UTF-16 and UTF-32 to UTF-8. A zeroed converter is ready for use. Not thread-safe. */
#pragma once

#include "model/field_class.h"

#include <iconv.h>

struct spur_wide_text {
    iconv_t from[SPUR_ENCODING_UTF32LE + 1]; /* NULL until first used */
};

size_t spur_wide_text_unit(enum spur_encoding encoding);

/* The bytes before the first zero code unit among `size`; `size` if there is none. */
size_t spur_wide_text_size(enum spur_encoding encoding, const char *text, size_t size);

/* The most bytes that `size` bytes can turn into. */
size_t spur_wide_text_bound(size_t size);

/* What is not valid becomes U+FFFD. Returns the size of the result, or SIZE_MAX on failure. */
size_t spur_wide_text_convert(struct spur_wide_text *converter, enum spur_encoding encoding,
                              const char *text, size_t size, char *out);

void spur_wide_text_release(struct spur_wide_text *converter);
