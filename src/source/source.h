/*
 * A source is a way to count.  This is all that the core and a source know of each other: the core
 * decides which counters there are and for how long, and a source turns each into samples.
 */
#ifndef SOURCE_SOURCE_H
#define SOURCE_SOURCE_H

#include "base/config.h"
#include "event/event.h"
#include "event/provider.h"
#include "host/cgroups.h"
#include "host/cpus.h"
#include "host/process.h"

enum scope {
    SCOPE_HOST,
    SCOPE_CGROUP,
    SCOPE_PROCESS,
    /* Each of these has one target, whose samples have a value for each of its tasks. */
    SCOPE_PERPROCESS,
    SCOPE_PERTHREAD,
    SCOPE_PERCOMMAND,
    SCOPE_COUNT
};

#define NO_USER ((uid_t)-1)

enum {
    /* The target of the cgroups that are still to come.  They inherit its counters. */
    INSTANCE_NEW_CGROUPS = -1
};

/* The host, a cgroup, a process, or all tasks. */
struct target {
    enum scope scope;
    int instance;
    char *name;                  /* of the instance */
    const struct cgroup *cgroup; /* NULL in another scope, and for INSTANCE_NEW_CGROUPS */
    struct process *process;     /* NULL in another scope, and once it has ended */
    bool ended;
    /* What a source has seen of a cgroup, or 0. */
    uid_t user_seen; /* the first but root to run in it */
    uint64_t made_at;
    struct target *parent; /* of a cgroup: the nearest target above it, or the host */
    struct list children;
    struct list counters; /* the oldest first */
    size_t descriptors;   /* that sources have taken for it alone, which quotas apply to */
};

/* A process, a thread or a command: an instance of one of the scopes of all tasks. */
struct task {
    int instance;
    char command[16]; /* any bytes */
    bool is_command;  /* false for the instances "idle" and "overflow" */
    bool ended;
    pid_t pid;
    uid_t owner;       /* NO_USER if it has privileges that its user lacks */
    uint64_t exits;    /* of threads, under a command */
    uint64_t *cgroups; /* the inodes of where it last ran, from the root down */
    size_t cgroup_count;
};

enum sample_state {
    SAMPLE_STARTING, /* not all of it is open */
    SAMPLE_UNPROVEN, /* open, but not yet seen to count */
    SAMPLE_VALID,    /* the only state with a value */
    SAMPLE_WAITING,  /* for its turn on the hardware */
    SAMPLE_STARVED,  /* of turns: it will start again from zero */
    SAMPLE_FAILED,
    SAMPLE_UNREAD, /* the deadline came first */
};

/* What one CPU, one uncore box or one task adds to a sample. */
struct sample_value {
    int instance;
    int node;
    bool present; /* false: it is offline, and only its node's total still holds the value */
    int64_t value;
    uint64_t epoch; /* a task's */
    const struct task *task;
};

/* A counter's values and times at one moment.  Values are before the event's divisor and scale. */
struct sample {
    enum sample_state state;
    int64_t total;
    uint64_t epoch; /* from sample_epoch(), at each start from zero; 0 before the first */
    /* Since start(), summed over CPUs. */
    uint64_t time_enabled;
    uint64_t time_running;
    bool complete;               /* a cgroup's total is of all its life */
    const char *engine;          /* for papi.event.engine */
    struct sample_value *values; /* after split(); the source's own */
    size_t value_count;
};

/* What papi.event counts up. */
struct history {
    uint64_t starts;
    uint64_t time_enabled;
    uint64_t time_running;
};

enum counter_state {
    COUNTER_STOPPED, /* still wanted, as while the agent is suspended */
    COUNTER_RUNNING, /* from its source's start() to its stop() */
    COUNTER_FAILED,
    COUNTER_FINAL, /* its target has ended, and its last sample stands */
};

enum {
    COUNTER_REQUESTS = 3,
    COUNTER_METRICS = 4,
};

/* One event on one target. */
struct counter {
    const struct event *event;
    struct target *target;
    bool sweep;      /* only sweeps want it, so it may take nothing from anybody else */
    uint32_t braces; /* shared by the events of one {A,B}, which must run together; else 0 */
    /*
     * IDs of the last requests that named it with others.  Counters that share an ID should run
     * together, so that ratios such as IPC cover the same time.
     */
    uint64_t requests[COUNTER_REQUESTS];
    uint32_t metrics[COUNTER_METRICS]; /* the same, for the metrics within the latest */
    /* Set if it is another source's, and unknown to the core: called in place of env.fail(). */
    void (*borrower_fails)(struct counter *counter, int error, const char *reason);

    /* The source writes these. */
    struct sample sample;
    void *data;

    /* The rest is the core's own. */
    enum counter_state state;
    const struct source *source;
    struct scoped_event *scoped;
    int error; /* why it failed */
    char *reason;
    bool limited;        /* it counts against the quota of its process's user */
    bool awaited;        /* it is on the list of those that have had no value yet */
    bool start_due;      /* the background is to try to start it, */
    bool admit_due;      /* or to see whether there is still room for it */
    uint64_t read_in;    /* the round */
    uint64_t started_in; /* the request */
    uint64_t started_at;
    uint64_t asked_at;
    struct lease *leases;
    size_t lease_count;
    struct history past; /* its times are those of earlier runs */
    bool marked;
    uint64_t mark; /* its time enabled when the latest of its process's counters began */
};

/* How fresh a sample must be: a reading of this round, or taken after `since`, will do. */
struct freshness {
    uint64_t round;
    uint64_t now; /* before any reading of this round */
    uint64_t since;
};

/* An instance that sample_value can stand for. */
struct place {
    int instance;
    const char *name;
    struct cpu_place where;
    const struct pmu *pmu; /* a box; of a CPU, its kind of core on a hybrid host, or NULL */
};

typedef void place_visitor(const struct place *place, void *context);

enum work {
    WORK_FOR_FETCH,     /* what a new counter's first value waits for */
    WORK_FOR_STORE,     /* and giving back what has stopped */
    WORK_IN_BACKGROUND, /* everything */
};

/*
 * None of these may wait past the deadline.  What is slow belongs in work().  Those marked optional
 * may be NULL.
 */
struct source {
    /* Optional.  While the agent is still root, with `env.config` set. */
    void (*init)(void);
    /* Optional.  At the start, and after `env.config` has been replaced. */
    void (*configure)(void);
    /* 1 if it counts the event in that scope, 0 if the event is not its kind, or why it cannot. */
    int (*serves)(const struct event *event, enum scope scope, struct reason *why);
    /*
     * Optional.  0 if there is room for such a counter, in place of any of that event and target.
     * -EXFULL leaves it to the next source that serves it.
     */
    int (*admit)(const struct counter *candidate, struct reason *why);
    /* A later failure goes to env.fail(). */
    void (*start)(struct counter *counter);
    /* Optional.  `sweep`, `braces` or `requests` has changed; `urgent` unless it is the last. */
    void (*update)(struct counter *counter, bool urgent);
    void (*stop)(struct counter *counter);
    /* Optional.  The target's counters have all stopped, and nothing of them may be used again. */
    void (*forget)(struct target *target);
    /* Brings the counter's sample up to date, but for its `values`. */
    void (*read)(struct counter *counter, const struct freshness *fresh);
    /* Optional.  Fills in the `values` of a valid sample. */
    void (*split)(struct counter *counter);
    /* The error for a sample that is not valid, and its reason. */
    int (*explain)(const struct counter *counter, struct reason *why);
    /* Optional.  Visits the CPUs and the boxes that it counts on now. */
    void (*places)(place_visitor *visit, void *context);
    /* Optional.  Brings `env.tasks` up to date for a scope, and starts nothing. */
    void (*list_tasks)(enum scope scope);
    /* Optional.  For --check, which calls nothing else but init() and serves(): a line of text to
     * free(), and its heading. */
    char *(*describe)(const char **heading);
    /* Works until the deadline.  Returns when it next has such work: 0 for now, or NEVER. */
    uint64_t (*work)(enum work work);
    /* After every counter has stopped. */
    void (*finish)(void);
};

/* In order of preference, with NULL after the last. */
extern const struct source *const sources[];
/* Of those that bring events of their own; the same. */
extern const struct provider *const providers[];
/* Does not return if a source has run the agent's program as its child. */
void sources_run_child(int argc, char **argv);

/* What the core gives the sources, and the accounts that they keep together. */
struct source_env {
    const struct config *config;
    bool multiplex;                   /* the config's, unless a store has changed it */
    bool background;                  /* there is a loop to finish work in; the DSO has none */
    struct list targets[SCOPE_COUNT]; /* by rising instance; the host is alone in its scope */
    struct list tasks[SCOPE_COUNT];   /* the same, of struct task; a source's own */
    void (*wake)(void);               /* has work() called soon */
    /* Stops the counter.  Call it only from work(). */
    void (*fail)(struct counter *counter, int error, const char *reason);
    /* How many more descriptors the counter of a process may take. */
    size_t (*quota)(const struct counter *counter);
    /* Tells of a cgroup that was gone before it could become a target.  Only from work(). */
    void (*cgroup_passed)(const char *path, uint64_t inode, uint64_t made_at, uint64_t removed_at);

    size_t descriptor_limit; /* the process's */
    size_t descriptor_budget;
    size_t descriptors_reserved; /* of the budget, open or not */
    size_t descriptors;          /* of counters, open now */
    size_t event_sets;
    uint64_t opens;
    uint64_t reads;
    uint64_t lost; /* time slices, and notices of cgroups, that a source had no room for */
    uint64_t unseen_switches;
    uint64_t dropped; /* final values that went before their time, to make room */
};

extern struct source_env env;

struct target *env_host(void);
bool scope_has_tasks(enum scope scope);
size_t env_descriptors_free(void);
/* Begins a round in which readings up to `age` old will do. */
struct freshness freshness_within(uint64_t age);
/* Whether both take general counters of one PMU; for one event twice, whether it takes any. */
bool events_compete(const struct event *a, const struct event *b);
/* A sample's value of an event that has a scale. */
double event_scaled(const struct event *event, int64_t value);
/* One that no sample has had. */
uint64_t sample_epoch(void);

/* Reasons that more than one source gives. */
#define SWEEP_GAVE_WAY                                                                             \
    "it was started among many idle events, and gave way: ask for it by itself, or enable it"
#define DIFFERENCE_FALLS                                                                           \
    "it is a difference of two events, and here the second keeps outgrowing the first: count "     \
    "them by themselves"

#endif
