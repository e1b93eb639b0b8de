/* The records of an FXT file as text: one line each, in file order. */
#pragma once

#include <spur/fxt.h>
#include <stdio.h>

/* The caller checks `out` for errors. */
void spur_fxt_list_record(FILE *out, const struct spur_fxt_record *record);
