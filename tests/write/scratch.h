/* What the unit tests of the writers share: each runs in a folder of its own. */
#pragma once

#include "support/unit.h"

#include <ftw.h>
#include <signal.h>
#include <spur/error.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static struct spur_error error;

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

#define assert_done(call)                  \
    do {                                   \
        if (!(call))                       \
            fail_msg("%s", error.message); \
    } while (0)

#define assert_refused(call, text)                \
    do {                                          \
        error.message[0] = '\0';                  \
        assert_false(call);                       \
        assert_string_equal(error.message, text); \
    } while (0)

/* A limit on the size of files stands in for a full disk. */
static inline void limit_files_to(rlim_t bytes)
{
    struct rlimit limit;
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

static inline int enter_scratch(void **state)
{
    char *path = strdup(P_tmpdir "/spur-write-XXXXXX");
    *state = path;
    return path && mkdtemp(path) ? chdir(path) : -1;
}

static inline int remove_entry(const char *path, const struct stat *status, int type,
                               struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static inline int leave_scratch(void **state)
{
    limit_files_to(RLIM_INFINITY);
    int result = nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}
