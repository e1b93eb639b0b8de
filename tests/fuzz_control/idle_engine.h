/* An engine that touches no file and no program, since a fuzzer makes up paths. */
#pragma once

#include "recorder/engine.h"

/* While set, whatever can fail does. */
extern bool idle_engine_fails;

/* Reports a match to every watch, and has every recording write and warn. */
void idle_engine_stir(void);
