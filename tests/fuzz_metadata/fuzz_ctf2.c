/* The input is the fragments that follow a fixed preamble, so that few mutations end there. */
#include "base/buffer.h"
#include "promises.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char preamble[] = "\x1E{\"type\":\"preamble\",\"version\":2,"
                                   "\"uuid\":[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15]}\n";
    bool has_own = memmem(bytes, size, "preamble", strlen("preamble")) != NULL;
    size_t prefix = has_own ? 0 : strlen(preamble);

    /* Exactly the size, so that reading one byte too far is caught. */
    char *text = malloc(prefix + size);
    if (!text)
        return 0;
    memcpy(text, preamble, prefix); // NOLINT(bugprone-not-null-terminated-result)
    memcpy(text + prefix, bytes, size);
    parse_and_check_promises(text, prefix + size);
    free(text);
    return 0;
}
