/*
 * The cgroups that are instances: which ones the rules select, and their coming and going.
 * It follows whichever hierarchy holds the perf_event controller, v1 or v2.
 */
#ifndef HOST_CGROUPS_H
#define HOST_CGROUPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/config.h"
#include "base/log.h"

/* What the path, PCP's pmdaroot or the kubelet says of a cgroup.  NULL where nothing does. */
struct container {
    char *runtime; /* docker, podman, containerd, cri-o, kubernetes, lxc, slurm */
    char *id;      /* a container's */
    char *name;    /* a container's */
    char *pod;     /* the pod's uid */
    char *pod_name;
    char *namespace; /* the pod's */
    char *job;       /* a Slurm job's id or SLUID, also of a step */
    char *step;      /* "0", "batch" */
};

/* Alive from `added` to `removed`.  A name that is made again is another cgroup. */
struct cgroup {
    char *path; /* "/a/b": any bytes.  The root, "/", is selected only when attached by hand. */
    uint64_t inode;
    uint64_t made_at; /* 0 unless that was while the tree was being followed */
    struct container container;
    void *owner; /* the listener's to use */
};

struct cgroup_listener {
    void (*added)(struct cgroup *cgroup); /* a parent before its children in one refresh */
    void (*removed)(struct cgroup *cgroup, bool gone); /* else it is only no longer selected */
    void (*named)(
        struct cgroup *cgroup); /* may be NULL: a name in `container` came after `added` */
};

/* Cheap: nothing is scanned until the first refresh.  `rules` lives until it is replaced. */
void cgroups_start(const struct cgroup_rules *rules, const struct cgroup_listener *listener);
/* New rules, applied by the next refresh. */
void cgroups_configure(const struct cgroup_rules *rules);
/* Calls `removed` for all that is left. */
void cgroups_finish(void);
/* Connects to pmdaroot, for containers' names, if it runs.  Call it before giving up root. */
void cgroups_connect_root(void);

/*
 * Brings the selection up to date.  While listening, the loop has done so already and this makes
 * no system call but one for the names of pods; otherwise it walks the tree.  It takes half the
 * time to the deadline at most, and leaves the rest to the loop.  -EOPNOTSUPP without a usable
 * hierarchy.
 */
int cgroups_refresh(struct reason *why);
/* Follows the tree through inotify and the loop, or stops; never calls the listener itself. */
void cgroups_listen(bool listen);
/* How many cgroups the limit has left out, and a sentence that names some ("" if none). */
size_t cgroups_left_out(struct reason *which);

/* The nearest selected cgroup above a selected one, or NULL. */
const struct cgroup *cgroups_parent_of(const struct cgroup *cgroup);
bool cgroups_has_children(const struct cgroup *cgroup);
bool cgroups_is_selected(const char *path);

/* A copy that outlives a cgroup.  It still learns its container's name, and is found by it. */
struct cgroup *cgroups_keep(const struct cgroup *cgroup);
/* The same for one that was never seen, by its path in the kernel.  NULL if it is not wanted. */
struct cgroup *cgroups_keep_unseen(const char *path, uint64_t inode);
void cgroups_release(struct cgroup *kept);
/* The kernel's number for the hierarchy, as of the last refresh: 0 for v2. */
uint32_t cgroups_hierarchy(void);

/* Selects a path whatever the rules say.  -ENOENT, -EINVAL outside the tree, -ENOSPC. */
int cgroups_attach(const char *path, struct reason *why);
/* Drops a path whatever the rules say.  -ENOENT if it is not selected. */
int cgroups_detach(const char *path, struct reason *why);
/*
 * The cgroup of a container's name, id or unique id prefix, or of a job's id, or NULL; a kept one
 * only if none lives.  For a name that is new it waits for pmdaroot, but for a fifth of a second at
 * most in any one request.
 */
struct cgroup *cgroups_find_container(const char *name);

/* Its directory, for perf_event_open; the caller closes it.  -ENOENT if it is gone. */
int cgroup_open(const struct cgroup *cgroup, struct reason *why);
/*
 * For perf_event_open's ENOENT on a software event, which the kernel also says of a cgroup that
 * lacks the perf_event controller.  -ENOENT if it is gone, else -EOPNOTSUPP and the cure.
 */
int cgroup_explain_missing(const struct cgroup *cgroup, struct reason *why);

/* Whether no task has ever been in it.  Only v2 can tell. */
bool cgroup_is_unused(const struct cgroup *cgroup);

/* What its directory and its processes say.  Of a large cgroup only some of those are looked at. */
struct cgroup_survey {
    bool has_user;
    uid_t user;          /* of a job, whose processes it has; else who owns its directory */
    uint64_t started_at; /* on the wall clock, its oldest process; 0 if it has none */
};

struct cgroup_survey cgroup_survey(const struct cgroup *cgroup, bool processes_too);

#endif
