#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/memory.h"

/* Opening or reading a named pipe would wait for a writer.  The shell's own pipes have one. */
static int open_file(const char *path)
{
    struct stat status;
    struct statfs system;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return -errno;
    if (fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode) &&
        (fstatfs(fd, &system) < 0 || system.f_type != PIPEFS_MAGIC || fcntl(fd, F_SETFL, 0) < 0)) {
        (void)close(fd);
        return -ESPIPE;
    }
    return fd;
}

int file_read(const char *path, size_t limit, struct buffer *out)
{
    int fd = open_file(path);
    int error = 0;

    if (fd < 0)
        return fd;

    FILE *file = mem_check(fdopen(fd, "r"));

    do {
        out->capacity = out->capacity * 2 + BUFSIZ;
        out->text = mem_resize(out->text, out->capacity + 1, 1);
        out->length += fread(out->text + out->length, 1, out->capacity - out->length, file);
        if (ferror(file))
            error = errno != 0 ? -errno : -EIO;
        else if (out->length > limit)
            error = -EFBIG;
    } while (error == 0 && !feof(file));
    out->text[out->length] = '\0';
    (void)fclose(file);
    return error;
}

void file_stamp(const char *path, struct buffer *out)
{
    struct stat status = {0};

    (void)stat(path, &status);
    buffer_printf(out, "%s %ju %jd %jd.%09ld\n", path, (uintmax_t)status.st_ino,
                  (intmax_t)status.st_size, (intmax_t)status.st_ctim.tv_sec,
                  status.st_ctim.tv_nsec);
}

char *file_beside(const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');

    return mem_printf("%.*s%s", slash != NULL ? (int)(slash + 1 - path) : 0, path, name);
}
