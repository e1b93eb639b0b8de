#include "cli/commands.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void spur_cli_say(const char *format, ...)
{
    char line[4096];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    fprintf(stderr, "spur: %s\n", line);
}

int spur_cli_usage_error(const char *command, const char *format, ...)
{
    char problem[2048];
    va_list values;
    va_start(values, format);
    vsnprintf(problem, sizeof problem, format, values);
    va_end(values);
    spur_cli_say("%s; see 'spur %s --help'", problem, command);
    return SPUR_EXIT_USAGE;
}

int spur_cli_option_error(const char *command, int result, char **argv)
{
    char letter[] = {'-', (char)optopt, '\0'};
    const char *word = argv[optind - 1];
    const char *option = optopt && strncmp(word, "--", 2) != 0 ? letter : word;
    if (result == ':')
        return spur_cli_usage_error(command, "option '%s' needs a value", option);
    return spur_cli_usage_error(command, "unknown option '%s'", option);
}

char *spur_cli_next_pattern(char **list)
{
    *list += strspn(*list, ", ");
    return strtok_r(*list, ",", list);
}
