#include "host/sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

/* Expands the caller's `format, ...` into `path`, or returns `failure` from the caller. */
#define EXPAND_PATH(path, format, failure)                                                         \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        int path_length = vsnprintf(path, sizeof(path), format, args);                             \
        va_end(args);                                                                              \
        if (path_length < 0 || (size_t)path_length >= sizeof(path))                                \
            return failure;                                                                        \
    } while (0)

/* The length read; one more than `room` if the file goes on. */
static ssize_t read_up_to(int fd, char *text, size_t room)
{
    size_t length = 0;
    char beyond = 0;

    while (length <= room) {
        ssize_t got = length < room ? read(fd, text + length, room - length) : read(fd, &beyond, 1);

        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -errno;
        if (got > 0)
            length += (size_t)got;
    }
    return (ssize_t)length;
}

static int read_text(char *text, size_t size, const char *path)
{
    text[0] = '\0';

    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return -errno;

    /* The last byte may hold the newline for now, since it is dropped. */
    ssize_t length = read_up_to(fd, text, size);

    (void)close(fd);
    while (length > 0 && (size_t)length <= size && strchr(" \t\r\n", text[length - 1]) != NULL)
        length--;
    if (length < 0 || (size_t)length >= size) {
        text[0] = '\0';
        return length < 0 ? (int)length : -EOVERFLOW;
    }
    text[length] = '\0';
    return (int)length;
}

int sysfs_read(char *text, size_t size, const char *path, ...)
{
    char full[PATH_MAX];

    text[0] = '\0';
    EXPAND_PATH(full, path, -ENAMETOOLONG);
    return read_text(text, size, full);
}

int sysfs_read_number(long long *number, const char *path, ...)
{
    char full[PATH_MAX];
    char text[64];
    char *end = NULL;

    EXPAND_PATH(full, path, -ENAMETOOLONG);

    int length = read_text(text, sizeof(text), full);

    if (length < 0)
        return length;
    errno = 0;

    long long value = strtoll(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);

    if (errno != 0 || end == text || *end != '\0')
        return -EINVAL;
    *number = value;
    return 0;
}

int sysfs_read_cpus(struct cpuset *cpus, const char *path, ...)
{
    char full[PATH_MAX];
    char text[CPU_LIMIT * 7 / 2]; /* the kernel's bound: every other CPU, or pairs of them */

    *cpus = (struct cpuset){{0}};
    EXPAND_PATH(full, path, -ENAMETOOLONG);

    int length = read_text(text, sizeof(text), full);

    return length < 0 ? length : cpuset_parse(cpus, text);
}

static int by_version(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

int sysfs_list(struct list *names, const char *path, ...)
{
    char full[PATH_MAX];
    size_t first = names->count;

    EXPAND_PATH(full, path, -ENAMETOOLONG);

    DIR *folder = opendir(full);

    if (folder == NULL)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            list_append(names, mem_strdup(entry->d_name));
    }
    (void)closedir(folder);
    if (names->count > first)
        qsort(names->items + first, names->count - first, sizeof(void *), by_version);
    return 0;
}

bool sysfs_exists(const char *path, ...)
{
    char full[PATH_MAX];

    EXPAND_PATH(full, path, false);
    return access(full, F_OK) == 0;
}
