/* Work whose count of some event is known, and the events that should show it. */
#ifndef CLIENT_VERIFY_WORKLOADS_H
#define CLIENT_VERIFY_WORKLOADS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WORKLOAD_EVENTS = 2
};

struct workload {
    const char *name;
    const char
        *events[WORKLOAD_EVENTS]; /* the first that counts here serves; the last may be NULL */
    const char *for_perf;         /* perf's name for it, or NULL */
    double tolerance;             /* as a share of the known count */
    bool takes_a_counter;         /* of a core, so it can be multiplexed */
    /* Optional.  0 or an errno. */
    int (*prepare)(void);
    /* Does a millisecond or more of the work, and returns how much.  NULL on this architecture. */
    uint64_t (*step)(void);
};

extern const struct workload workloads[];
extern const size_t workload_count;

#endif
