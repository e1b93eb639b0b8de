/* `spur print` on events that are still arriving. The functions return an exit status. */
#pragma once

#include "cli/print_options.h"
#include "live/source.h"

/* Gives a source, or the list of sessions that was asked for, or neither if nothing is live. */
int spur_print_live_open(const struct spur_print_options *options, struct spur_live_source **source,
                         struct spur_buffer *listing);

int spur_print_live(struct spur_print_options *options, struct spur_live_source *source,
                    int descriptor);
