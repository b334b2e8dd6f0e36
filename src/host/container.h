/* What a cgroup's path says of it: which container, pod or batch job it is.  Pure functions. */
#ifndef HOST_CONTAINER_H
#define HOST_CONTAINER_H

#include <stdbool.h>

#include "host/cgroups.h"

/*
 * True if `path` is a container, a pod, a job or a step itself; a cgroup within one is not.
 * Fills `container` with strings for container_clear(), all NULL when false.
 */
bool container_recognise(const char *path, struct container *container);
/* Whether that was true of it. */
bool container_is_one(const struct container *container);
/* Whether it is a container or a job that lies in no other.  No two of those overlap. */
bool container_is_outermost(const char *path);
void container_clear(struct container *container);

#endif
