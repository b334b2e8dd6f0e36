#include "source/perf/group.h"

#include <assert.h>
#include <stdlib.h>

#include "base/deadline.h"
#include "base/memory.h"
#include "source/perf/driver.h"

int group_new(const struct group_plan *plan, int cpu, const struct process *process,
              struct group **made)
{
    static uint64_t serials;
    bool papi = plan->engine == ENGINE_PAPI;
    pid_t *threads = NULL;
    size_t size = plan->count + papi;
    int error = process != NULL ? process_threads(process, &threads, &size) : 0;

    if (error < 0)
        return error;
    size *= process != NULL ? plan->count : 1;

    struct group *group = mem_alloc(1, sizeof(*group) + plan->count * sizeof(struct member));

    *group = (struct group){
        .driver = papi              ? &papi_driver
                  : process != NULL ? &process_driver
                                    : &cpu_driver,
        .serial = ++serials,
        .engine = plan->engine,
        .cpu = cpu,
        .process = process,
        .threads = threads,
        .size = size,
        .fds = mem_alloc(size, sizeof(int)),
        .before = process != NULL ? mem_alloc(plan->count, sizeof(struct thread_sum)) : NULL,
        .count = plan->count,
    };
    for (size_t i = 0; i < plan->count; i++)
        group->members[i].evsel = plan->evsels[i];
    env.event_sets += papi;
    *made = group;
    return 0;
}

int group_open(struct group *group, int cgroup_fd, size_t *refused)
{
    size_t before = group->fd_count;
    int error = 0;

    assert(!group_is_open(group));
    do {
        *refused = group->opened < group->count || group->process != NULL
                       ? group->opened % group->count
                       : group->count - 1;
        error = group->driver->open(group, cgroup_fd);
    } while (error == 0 && ++group->opened < group->size && !deadline_passed());
    env.descriptors += group->fd_count - before;
    env.opens += group->fd_count > before ? group->fd_count - before : 0;
    return error;
}

bool group_is_open(const struct group *group)
{
    return group->opened == group->size;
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
    env.reads++;
    return group->driver->read(group, reading);
}

bool group_release(struct group *group)
{
    size_t before = group->fd_count;

    while (group->fd_count > 0 && (group->fd_count == before || !deadline_passed()))
        group->driver->release(group);
    env.descriptors -= before - group->fd_count;
    if (group->fd_count > 0)
        return false;
    env.event_sets -= group->driver == &papi_driver;
    free(group->before);
    free(group->threads);
    free(group->fds);
    free(group);
    return true;
}
