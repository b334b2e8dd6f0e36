/* One run of a workload under the agent, in scopes that can share their counters. */
#ifndef CLIENT_VERIFY_TRIAL_H
#define CLIENT_VERIFY_TRIAL_H

#include "client/verify/check.h"
#include "client/verify/worker.h"

enum {
    TRIAL_SCOPES = 4
};

struct trial {
    const struct worker *worker;
    const struct workload *workload;
    const char *entry;
    const char *const *scopes; /* up to TRIAL_SCOPES, and a NULL; the host's or tasks', not both */
    int cpu;
    int node;
    bool multiplexed;
};

/* Fills in and judges a check for each scope.  Nothing goes on counting. */
void trial_run(const struct trial *trial, struct check checks[TRIAL_SCOPES]);
/* Lets go of what a trial in hand has attached. */
void trial_abandon(void);

#endif
