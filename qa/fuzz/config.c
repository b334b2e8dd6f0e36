/* The config file. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/config.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("config", 0);
    char *path = mem_printf("/proc/self/fd/%d", fd);
    struct config config;
    struct reason why = {""};

    REQUIRE(fd >= 0 && write(fd, data, size) == (ssize_t)size);
    if (config_load(&config, path, true, &why) < 0) {
        REQUIRE(strncmp(why.text, path, strlen(path)) == 0);
    } else {
        REQUIRE(config.min_coverage > 0 && config.min_coverage <= 1);
        config_free(&config);
    }
    (void)close(fd);
    free(path);
    return 0;
}
