/*
 * Preloaded into the agent, this makes one of its own allocations fail: the Nth after the file
 * that SCARCITY names has appeared with N in it.  It removes the file, so that the next agent is
 * spared.  The libraries' allocations are left alone.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

/* glibc's allocator under its other names, since dlsym() would itself call calloc(). */
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *block, size_t size) __asm__("__libc_realloc");

static bool in_program(const void *code)
{
    Dl_info caller;
    Dl_info program;

    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return dladdr(code, &caller) && dladdr((void *)getauxval(AT_ENTRY), &program) &&
           caller.dli_fbase == program.dli_fbase;
}

static bool fails(const void *caller)
{
    static long left;
    const char *path = getenv("SCARCITY");
    int saved = errno;

    if (path == NULL || !in_program(caller))
        return false;
    if (left == 0) {
        char text[16] = "";
        int fd = open(path, O_RDONLY | O_CLOEXEC);

        if (fd >= 0) {
            if (read(fd, text, sizeof(text) - 1) > 0)
                left = strtol(text, NULL, 10);
            close(fd);
            unlink(path);
        }
    }
    bool failing = left > 0 && --left == 0;
    errno = failing ? ENOMEM : saved;
    return failing;
}

void *calloc(size_t nmemb, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : libc_calloc(nmemb, size);
}

void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    if ((size != 0 && nmemb > SIZE_MAX / size) || fails(__builtin_return_address(0)))
        return NULL;
    return libc_realloc(ptr, nmemb * size);
}
