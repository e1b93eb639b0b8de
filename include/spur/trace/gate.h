/*
 * Part of <spur/trace.h>, and not an interface. A *gate* is open while any event of its number is
 * on. Each module has a page of gates at an address that the linker knows, and the library maps
 * the recorders' page there, so an event that is off costs one load. Programs carry the numbering.
 */
#ifndef SPUR_TRACE_GATE_H
#define SPUR_TRACE_GATE_H
#pragma GCC system_header

#include <stddef.h>

#define SPUR__GATE_COUNT 1024
#define SPUR__GATES_SIZE 4096

/* It has no loop, so that the compiler works it out. */
static inline __attribute__((always_inline, unused, no_instrument_function)) size_t
spur__gate_number(const char *name, size_t length)
{
    const unsigned char *bytes = (const unsigned char *)name;
    return (length + 31u * bytes[0] + 211u * bytes[length / 4] + 467u * bytes[length / 2] +
            809u * bytes[length * 3 / 4] + 1153u * bytes[length - (length > 1) * 2] +
            1613u * bytes[length - (length > 0)]) %
           SPUR__GATE_COUNT;
}

#endif
