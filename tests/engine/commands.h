/* The tests steer their programs by lines of words with tabs between. Each gets a line back. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_WORDS = 32
};

/* Missing words are empty. */
struct line {
    char text[16384];
    const char *words[MOST_WORDS];
    size_t count;
};

struct command {
    const char *name;
    void (*run)(const struct line *line);
};

/* A byte at a time, so that nothing is read ahead of a fork or an exec. Zero at the end. */
static inline size_t read_line(int descriptor, struct line *line)
{
    size_t size = 0;
    while (size + 1 < sizeof line->text && read(descriptor, &line->text[size], 1) == 1 &&
           line->text[size] != '\n')
        size++;
    line->text[size] = '\0';
    char *rest = line->text;
    line->count = 0;
    for (size_t i = 0; i < MOST_WORDS; i++) {
        line->count += rest != NULL;
        line->words[i] = rest ? strsep(&rest, "\t") : "";
    }
    return size;
}

static inline uint64_t number(const struct line *line, size_t index)
{
    return strtoull(line->words[index], NULL, 10);
}

static inline const struct command *find_command(const struct command *commands, const char *name)
{
    while (commands->name && strcmp(commands->name, name) != 0)
        commands++;
    return commands->name ? commands : NULL;
}
