/* The frame that `info`, `check` and `index` share: options, opening the traces, exit status. */
#pragma once

#include "export/inspect.h"

struct spur_cli_inspector {
    const char *help;
    bool offers_json;
    bool (*inspect)(struct spur_inspection *inspection);
};

int spur_cli_inspect(const struct spur_cli_inspector *inspector, int argc, char **argv);
