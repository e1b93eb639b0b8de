#pragma once

#include "commands.h"

/* The faults of a program that has gone wrong. */
extern const struct command misdeeds[];
