/* Functions and lines from DWARF. */
#pragma once

#include "export/debug_info/binary.h"

#include <elfutils/libdw.h>

struct spur_symbol spur_dwarf_look_up(Dwarf *dwarf, uint64_t address);
