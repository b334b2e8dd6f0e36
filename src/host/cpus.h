/* Which CPUs are online, where they sit, and the kernel's word when that changes. */
#ifndef HOST_CPUS_H
#define HOST_CPUS_H

#include <stdbool.h>

#include "base/cpuset.h"

struct cpu_place {
    int core;
    int socket; /* 0 where the kernel does not say */
    int node;   /* 0 without NUMA */
};

/* Reads /sys each time.  0 or a negative errno. */
int cpus_online(struct cpuset *online);
/* Reads /sys; only an online CPU has a place. */
void cpus_place(int cpu, struct cpu_place *place);

/* A non-blocking uevent socket, which only hears of CPUs where it can filter; or -errno. */
int cpus_listen(void);
/*
 * Reads all that waits there and adds each CPU that came or went to `changed`.
 * Returns the number of such notices, or -ENOBUFS if the kernel dropped some.
 */
int cpus_drain(int fd, struct cpuset *changed);

#endif
