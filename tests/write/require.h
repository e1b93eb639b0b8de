/* For the programs that the tests run: a check that ends the program and says where. */
#pragma once

#include <spur/error.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static struct spur_error last_error;

#define REQUIRE(condition) require(condition, #condition, __LINE__)

static inline void require(bool holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: %s: %s\n", line, condition, last_error.message);
    exit(1);
}
