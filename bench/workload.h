/*
 * The work that both tracers are given. The including file defines EMIT_SMALL and EMIT_LARGE.
 *
 * Usage: PROGRAM small|mixed|off COUNT. Prints the thread's CPU time per event in nanoseconds,
 * and the wrapping sum of all that it emitted, folded as decode_checksum folds payloads.
 */
#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *const words[] = {"get", "users", "checkout", "index.html"};
static const uint16_t ports[] = {22, 80, 443, 8080};

static __attribute__((noinline)) void run_small(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        EMIT_SMALL((uint32_t)i, i * 3);
}

static __attribute__((noinline)) void run_mixed(uint64_t count)
{
    for (uint64_t i = 0; i < count / 2; i++) {
        EMIT_SMALL((uint32_t)i, i * 3);
        EMIT_LARGE((int32_t)i, i * 7, words[i % 4], (double)i * 0.37, ports, i % 5);
    }
}

/* Eight to a turn, so that the loop and where it happens to lie matter less than the tracepoint. */
static __attribute__((noinline)) void run_off(uint64_t count)
{
    for (uint64_t i = 0; i < count / 8; i++) {
        EMIT_SMALL(0, i);
        EMIT_SMALL(1, i);
        EMIT_SMALL(2, i);
        EMIT_SMALL(3, i);
        EMIT_SMALL(4, i);
        EMIT_SMALL(5, i);
        EMIT_SMALL(6, i);
        EMIT_SMALL(7, i);
    }
}

static uint64_t sum_of_large(uint64_t i)
{
    double real = (double)i * 0.37;
    uint64_t sum;
    memcpy(&sum, &real, sizeof sum);
    sum += (uint64_t)(int32_t)i + i * 7 + i % 5;
    for (const char *c = words[i % 4]; *c; c++)
        sum += (unsigned char)*c;
    for (uint64_t j = 0; j < i % 5; j++)
        sum += ports[j];
    return sum;
}

static double thread_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int is_mixed = strcmp(argv[1], "mixed") == 0, is_off = strcmp(argv[1], "off") == 0;
    uint64_t count = strtoull(argv[2], NULL, 10), sum = 0;

    double start = thread_ns();
    (is_off ? run_off : is_mixed ? run_mixed : run_small)(count);
    double spent = thread_ns() - start;

    for (uint64_t i = 0; !is_off && i < (is_mixed ? count / 2 : count); i++)
        sum += (uint32_t)i + i * 3 + (is_mixed ? sum_of_large(i) : 0);
    printf("%.4f %" PRIu64 "\n", spent / (double)count, sum);
    return 0;
}
