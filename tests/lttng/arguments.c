/* Strings and lists that are a tracepoint's own arguments, and some that only seem to be. */
#define TRACEPOINT_CREATE_PROBES
#define TRACEPOINT_DEFINE
#include "argument_events.h"

#include <sys/mman.h>

char scratch[16];
int evaluations[3];

char *spell(char *buffer, int n)
{
    snprintf(buffer, sizeof scratch, "%d", n);
    return buffer;
}

static void emit_shapes(int n, const char *a, const char *b)
{
    tracepoint(given, numbers_string, n, a, b);
    tracepoint(given, numbers_list, n, a, b);
    tracepoint(given, string, n, a, b);
    tracepoint(given, string_numbers, n, a, b);
    tracepoint(given, string_string, n, a, b);
    tracepoint(given, string_list, n, a, b);
    tracepoint(given, list, n, a, b);
    tracepoint(given, list_numbers, n, a, b);
    tracepoint(given, list_string, n, a, b);
    tracepoint(given, list_list, n, a, b);
}

int main(void)
{
    /* All values lie just before memory that cannot be read. */
    const size_t size = 1 << 17;
    char *start = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *end = start + size, buffer[sizeof scratch];
    mprotect(end, size, PROT_NONE);
    for (size_t i = 0; i < size - 1; i++)
        start[i] = (char)('a' + i % 26);

    for (int n = 0; n < 1500; n++) {
        const size_t count = n % 13;
        const char *text = n % 500 == 499 ? start : end - 2 - n % 41;
        tracepoint(given, all, n, n / 4.0, text,
                   count || !n ? (uint16_t *)(void *)end - count - n % 3 * 8 : NULL, count,
                   (uint64_t *)(void *)end - 2 - n % 2, end - 2 - n % 7, n % 2 ? "odd" : "even");
        tracepoint(given, one, n == 1400 ? NULL : text);
    }
    for (int n = 0; n < 200; n++)
        emit_shapes(n, end - 2 - n % 19 - n % 3, end - 5 - n % 19 - n % 2 * 30);
    int counts[2] = {0};
    for (int n = 1; n < 6; n++) {
        tracepoint(given, absent, n - 1, n == 4 ? NULL : "here", n == 1 ? NULL : start);
        tracepoint(given, by_value, (struct label){"label"}, n, ((struct pair){end - n, 0.5}),
                   0.25f, 1, 2, 3, 4, start + n);
        tracepoint(given, aliased, n, buffer, buffer);
        tracepoint(given, changed, counts);
        tracepoint(given, shared, n, start, end);
        tracepoint(given, reused, n, buffer);
        tracepoint(given, fickle, n, "a", "b");
    }
    return 0;
}
