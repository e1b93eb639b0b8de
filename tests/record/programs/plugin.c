/* Loaded and unloaded by guest.c. */
#include "common.h"

__attribute__((visibility("default"))) void plugin_run(uint64_t number);

SPUR_EVENT(plugin, called, (u64, number));

void plugin_run(uint64_t number)
{
    SPUR_EMIT(plugin, called, number);
    tick(1, number);
}
