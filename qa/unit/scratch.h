/* What the tests of base and host share: cmocka, seeded dice, and a scratch directory. */
#ifndef UNIT_SCRATCH_H
#define UNIT_SCRATCH_H

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (strstr(text, part) == NULL)                                                            \
            fail_msg("\"%s\" lacks \"%s\"", text, part);                                           \
    } while (0)

/* From 0 to `sides` - 1, the same on every run. */
static inline size_t roll(size_t sides)
{
    static unsigned short seed[3] = {2014, 2019, 400};

    return (size_t)nrand48(seed) % sides;
}

#define ONE_OF(array) ((array)[roll(sizeof(array) / sizeof((array)[0]))])

static inline int remove_one(const char *path, const struct stat *status, int kind, struct FTW *at)
{
    (void)status;
    (void)kind;
    (void)at;
    (void)remove(path);
    return 0;
}

/* Removes what can be removed: of a cgroup, that is its directories. */
static inline void remove_tree(const char *path)
{
    (void)nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

/* A group's setup: the tests run in a directory of their own. */
static inline int enter_scratch(void **state)
{
    static char path[] = "/tmp/pmdapapi-unit.XXXXXX";

    *state = mkdtemp(path);
    return *state == NULL ? -1 : chdir(path);
}

static inline int leave_scratch(void **state)
{
    remove_tree(*state);
    return chdir("/");
}

static inline void write_bytes(const char *path, const char *bytes, size_t length)
{
    /* ext4 flushes a file that is truncated and rewritten, which would take most of the time. */
    (void)unlink(path);

    FILE *file = fopen(path, "w");

    assert_true(file != NULL && fwrite(bytes, 1, length, file) == length && fclose(file) == 0);
}

static inline void write_text(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

#endif
