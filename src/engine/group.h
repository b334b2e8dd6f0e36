/*
 * A group of counters that run together on one CPU or for one process, whichever engine holds
 * them.  Errors are the kernel's negative errnos.
 */
#ifndef ENGINE_GROUP_H
#define ENGINE_GROUP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "engine/counter.h"
#include "host/process.h"

enum {
    GROUP_MAX = 32 /* counters in a group: few enough to open while pmcd waits */
};

enum engine {
    ENGINE_PERF,
    ENGINE_PAPI, /* pinned, host-wide, and only counters that have a `papi_name` */
};

struct group_place {
    int cpu;
    int cgroup_fd;                 /* -1: every task on the CPU */
    const struct process *process; /* if set: one counter, for all its threads on every CPU */
    size_t thread_limit;           /* with `process`: -EMFILE if it has more */
};

/* All three are totals since the group started. */
struct reading {
    uint64_t enabled;
    uint64_t running;
    uint64_t counts[GROUP_MAX];
};

enum group_health {
    GROUP_ALIVE,
    GROUP_ENDED, /* its CPU has been offline; the reading is its last, and exact */
    GROUP_LOST,  /* it cannot be read: what it counted since the last reading is unknown */
};

struct group;

/*
 * Opens a group that is not yet counting.  A failed open undoes itself, and `*refused` is the
 * counter that failed.  -EAGAIN: the process made a thread meanwhile, so try again.
 */
int group_open(enum engine engine, const struct counter *counters, size_t count,
               const struct group_place *place, struct group **group, size_t *refused);
int group_start(struct group *group);
/* It can still be read afterwards. */
void group_stop(struct group *group);
/* One system call for a living group on a CPU. */
enum group_health group_read(struct group *group, struct reading *reading);
/* Closes a part of it, since one close can take 75 ms.  True once it is all gone and freed. */
bool group_release(struct group *group);
size_t group_descriptors(const struct group *group);

struct engine_costs {
    size_t descriptors;
    size_t event_sets;
    uint64_t opens;
    uint64_t reads;
};

const struct engine_costs *engine_costs(void);

#endif
