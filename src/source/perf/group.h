/*
 * A group of perf events that run together on one CPU or for one process, whichever engine holds
 * them.  Errors are the kernel's negative errnos.
 */
#ifndef SOURCE_PERF_GROUP_H
#define SOURCE_PERF_GROUP_H

#include "source/scale.h"
#include "source/source.h"

enum {
    GROUP_MAX = 32 /* members */
};

enum engine {
    ENGINE_PERF,
    ENGINE_PAPI, /* pinned, host-wide, and only encodings that have a `papi_name` */
};

/* As in perf: one encoding on each CPU of a map.  Every event that needs it shares it. */
struct evsel {
    struct encoding encoding;
    char *papi_name; /* the encoding's: it may outlast the event that brought it */
    bool snapshot;
    size_t references; /* by counters, plans and groups */
    struct evsel_cpu {
        struct scaled_count count; /* outlives the groups, so regrouping leaves no step in it */
        struct group *group;       /* NULL while it is not counting there */
        uint32_t users;
    } * cpus;
};

/* A group as planned.  On each CPU it has those of its evsels that are used there. */
struct group_plan {
    enum engine engine;
    bool yields; /* it is only to run on counters that nobody else wants */
    size_t count;
    struct evsel *evsels[GROUP_MAX];
};

/* One member's words, added up over a process's threads. */
struct thread_sum {
    uint64_t count, enabled, running;
};

struct group {
    const struct driver *driver;
    uint64_t serial; /* from 1 */
    enum engine engine;
    bool yields;
    bool started;
    int cpu;
    const struct process *process; /* if set: the members, for each of its threads on any CPU */
    pid_t *threads;                /* that it had when the group was made, by rising id */
    size_t opened;                 /* of `size`, with threads that had ended by their turn */
    size_t size;                   /* the descriptors that it takes, at most */
    int *fds;                      /* the leader first */
    size_t fd_count;
    struct {
        int set;
        bool started;
        uint64_t leader_id;
    } papi;
    struct thread_sum *before; /* for each member, a process's reading when it started */

    /* Its last reading. */
    uint64_t sampled_at; /* it is no older than this */
    uint64_t read_at;    /* and no newer than this */
    uint64_t round;
    uint64_t enabled;
    uint64_t running;
    uint64_t without_turn;
    size_t count;
    struct member {
        struct evsel *evsel;
        uint64_t count;
    } members[];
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

/* A group with nothing open yet. */
int group_new(const struct group_plan *plan, int cpu, const struct process *process,
              struct group **made);
/*
 * Opens more of it, until the deadline.  `cgroup_fd` is -1 for every task.  After an error it can
 * only be released, and `*refused` is the member that failed.  -EAGAIN: the process made a thread.
 */
int group_open(struct group *group, int cgroup_fd, size_t *refused);
bool group_is_open(const struct group *group);
int group_start(struct group *group);
/* It can still be read afterwards. */
void group_stop(struct group *group);
/* One system call for a living group on a CPU. */
enum group_health group_read(struct group *group, struct reading *reading);
/* Closes it until the deadline, since one close can take 75 ms.  True once it is gone and freed. */
bool group_release(struct group *group);

#endif
