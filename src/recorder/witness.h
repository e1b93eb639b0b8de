/*
 * The kernel does not say whether a signal was sent to us or to our whole process group, in which
 * case the program has had it already. A child that idles in the group can tell: it has it too.
 */
#pragma once

#include <stdbool.h>

/* The child keeps the caller's blocked signals. Returns a handle, which is -1 on failure. */
int spur_witness_start(void);

/* False also when there is no answer. */
bool spur_witness_saw(int *witness, int signal_number);

/* The child then ends, and is the caller's to reap. */
void spur_witness_dismiss(int *witness);
