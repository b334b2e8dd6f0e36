/*
 * The kernel's side of perf_event_open: events, their groups, and who gets the counters.
 * The rules are those of kernel/events/core.c and of the PMUs' drivers.
 */
#ifndef SIM_PERF_H
#define SIM_PERF_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "sim.h"

struct event {
    struct group *group;
    struct unit *unit;
    const struct signal *signal;
    uint64_t id, read_format;
    uint64_t counters; /* those that can take it; 0 if it needs none */
    unsigned quarters; /* of the signal that its modes see */
    unsigned references;
    bool on;
    bool guests; /* it takes a core's counter without exclude_guest */
    wide count;
    wide cleared; /* the count when the hardware's counter was last zero */
    uint64_t enabled, running;
};

enum target {
    TARGET_HOST,
    TARGET_TASK,
    TARGET_CGROUP
};

struct group {
    struct array events; /* the leader first */
    struct run *run;     /* NULL once it can never count again */
    int cpu;
    bool pinned;
    bool failed; /* pinned, and it found no room */
    bool *turns; /* for each tick of its run's period, whether it has the counters */
};

/* The groups of one target on one unit. */
struct run {
    struct unit *unit;
    enum target target;
    uint64_t key; /* the pid, or the cgroup's inode */
    struct array groups;
    uint64_t synced;
    uint64_t epoch; /* the tick at which the groups stood in this order */
    size_t period;  /* ticks; 0 until it is worked out */
};

/* schedule.c */
struct run *unit_run(struct unit *unit, enum target target, uint64_t key);
void run_sync(struct run *run);
/* Whether it has its counters just now; its run is in sync. */
bool group_is_counting(const struct group *group);
void unit_sync(struct unit *unit);
/* Call it before anything in the run's groups changes. */
void run_change(struct run *run);
/* Whether the events, with one more that takes `counters`, fit on an empty PMU. */
bool group_has_room(const struct group *group, uint64_t counters);
/* The percentage of each CPU's time that a cgroup runs for. */
unsigned cgroup_share(uint64_t inode);
void cgroup_set_share(uint64_t inode, unsigned percent);

/* events.c: errors are negative errnos. */
int event_open(const struct perf_event_attr *attr, enum target target, uint64_t key, int cpu,
               struct event *leader, struct event **opened);
void event_release(struct event *event);
ssize_t event_read(struct event *event, void *buffer, size_t size);
void event_switch(struct event *event, bool on, bool whole_group);
void event_reset(struct event *event, bool whole_group);
void unit_lose_events(struct unit *unit);

/* others.c: the machine's other users of counters. */
void others_add(char **words);
void others_remove(const char *name);
void others_report(const char *name, FILE *reply);
void others_follow(int cpu);

/* calls.c */
enum call {
    CALL_OPEN,
    CALL_READ,
    CALL_IOCTL,
    CALL_CLOSE,
    CALL_COUNT
};

struct call_plan {
    uint64_t made, failed;
    uint64_t cost;       /* nanoseconds */
    uint64_t pass, fail; /* so many more succeed, then so many fail */
    int error;
};

extern struct call_plan calls[CALL_COUNT];
extern uint64_t interrupt_cost; /* nanoseconds */

void perf_start(void);
/* The event behind a descriptor, or NULL; none is at or above perf_descriptor_end(). */
struct event *perf_event_of(int fd);
int perf_descriptor_end(void);

#endif
