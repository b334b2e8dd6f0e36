/*
 * The names of Kubernetes pods and their containers, from the links to their logs that the kubelet
 * keeps in /var/log/containers.  Unlike its other directories, any user may read that one.
 */
#ifndef HOST_POD_NAMES_H
#define HOST_POD_NAMES_H

#include "host/cgroups.h"

/* Reads the links again if the directory has changed.  True if it did. */
bool pod_names_refresh(void);
/* Gives a pod, or a container in one, the names that are known.  True if any was news. */
bool pod_names_give(struct container *container);
void pod_names_finish(void);

#endif
