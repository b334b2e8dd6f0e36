/* The command line of `stat`. */
#ifndef CLIENT_STAT_REQUEST_H
#define CLIENT_STAT_REQUEST_H

#include "base/cpuset.h"
#include "base/list.h"
#include "client/context.h"

/* What each line of the report is of. */
enum aggregation {
    PER_WHOLE,
    PER_CPU,
    PER_CORE,
    PER_SOCKET,
    PER_NODE,
    PER_THREAD,
};

struct request {
    struct list entries;
    struct list metrics;
    char **arguments; /* the command, or NULL */

    /* With none of these, the command is counted.  Otherwise it is the timer. */
    int *tasks; /* instances of papi.proc */
    size_t task_count;
    bool all_cpus;
    const char *cpu_list;
    struct cpuset cpus;
    struct list cgroups; /* one for each event, or for all; "" for none */
    bool each_cgroup;    /* every event in each of them instead */
    enum aggregation aggregation;

    /* In seconds; 0 if not given. */
    double duration;
    double interval;
    double delay;
    int intervals; /* 0: to the end */
    int runs;      /* 0: until interrupted */

    bool as_perf; /* it has one of perf's own options, and so perf's layout */
    bool json;
    bool plain_numbers;
    const char *separator;
    const char *output;
    bool append;
};

/* Exits after --help or a mistake. */
void request_read(struct request *request, int argc, char **argv, pmOptions *options);
bool request_counts_command(const struct request *request);
void request_free(struct request *request);

#endif
