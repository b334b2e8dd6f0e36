/* The child that does the workloads: one thread with a name and a cgroup of its own, on one CPU. */
#ifndef CLIENT_VERIFY_WORKER_H
#define CLIENT_VERIFY_WORKER_H

#include <sys/types.h>

#include "client/verify/workloads.h"

struct worker {
    pid_t pid;
    int line;
    char name[16];
    char *folder;    /* of its cgroup */
    char *no_cgroup; /* why it is not in that, or NULL */
    char cgroup[32];
};

/* It keeps the caller's blocked signals, and ends when the caller does. */
void worker_start(struct worker *worker);
/* False unless this process may run there too. */
bool worker_move(const struct worker *worker, int cpu);
/* 0 or an errno. */
int worker_prepare(const struct worker *worker, const struct workload *workload);
/* Works for at least that long, and returns the known count. */
uint64_t worker_run(const struct worker *worker, const struct workload *workload, double seconds);
void worker_stop(struct worker *worker);

#endif
