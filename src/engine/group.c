#include "engine/group.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/memory.h"
#include "engine/driver.h"

static struct engine_costs costs;

int group_open(enum engine engine, const struct counter *counters, size_t count,
               const struct group_place *place, struct group **group, size_t *refused)
{
    struct group *opened = mem_alloc(1, sizeof(*opened));

    opened->driver = engine == ENGINE_PAPI    ? &papi_driver
                     : place->process != NULL ? &process_driver
                                              : &cpu_driver;
    opened->count = count;
    *refused = 0;

    int error = opened->driver->open(opened, counters, place, refused);

    if (error < 0) {
        free(opened->fds);
        free(opened);
        return error;
    }
    costs.descriptors += opened->fd_count;
    costs.opens += opened->fd_count;
    costs.event_sets += engine == ENGINE_PAPI;
    *group = opened;
    return 0;
}

int group_start(struct group *group)
{
    return group->driver->start(group);
}

void group_stop(struct group *group)
{
    group->driver->stop(group);
}

enum group_health group_read(struct group *group, struct reading *reading)
{
    costs.reads++;
    return group->driver->read(group, reading);
}

bool group_release(struct group *group)
{
    size_t before = group->fd_count;

    group->driver->release(group);
    costs.descriptors -= before - group->fd_count;
    if (group->fd_count > 0)
        return false;
    costs.event_sets -= group->driver == &papi_driver;
    free(group->fds);
    free(group);
    return true;
}

size_t group_descriptors(const struct group *group)
{
    return group->fd_count;
}

const struct engine_costs *engine_costs(void)
{
    return &costs;
}

void group_disable_leader(struct group *group)
{
    (void)ioctl(group->fds[0], PERF_EVENT_IOC_DISABLE, 0);
}

/* The leader goes last: without it, its members would each start counting alone. */
void group_close_last(struct group *group)
{
    (void)close(group->fds[--group->fd_count]);
}

void group_close_all(struct group *group)
{
    while (group->fd_count > 0)
        group_close_last(group);
}

long group_read_words(int fd, uint64_t *words, size_t count)
{
    ssize_t length = read(fd, words, count * sizeof(*words));

    if (length < 0 && errno == EINTR)
        length = read(fd, words, count * sizeof(*words));
    return length < 0 ? -1 : length / (ssize_t)sizeof(*words);
}
