/* CTF as a target of `convert`. */
#pragma once

#include "convert/target.h"

/*
 * `*ctf_version` is 1 or 2, or 0 to have it set to the older one that loses nothing. The options
 * must outlive the target.
 */
bool spur_convert_ctf_target(struct spur_target *target, const struct spur_target_options *options,
                             int *ctf_version, struct spur_error *error);
