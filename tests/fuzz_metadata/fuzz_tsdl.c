#include "ctf/ctf2/fragments.h"
#include "promises.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size && bytes[0] == SPUR_CTF2_SEPARATOR)
        return -1;
    parse_and_check_promises(bytes, size);
    return 0;
}
