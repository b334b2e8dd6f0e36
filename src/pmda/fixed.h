/* The metrics that are not events: control, availability, state and the agent's own cost. */
#ifndef PMDA_FIXED_H
#define PMDA_FIXED_H

#include "pmda/session.h"
#include "pmda/view.h"

/* One fetch of one of them. */
struct query {
    struct session *session;
    pmID pmid;
    const pmProfile *profile;
};

enum fixed_kind {
    KIND_TEXT,
    KIND_SETTING,     /* u32, discrete */
    KIND_SECONDS,     /* the same, in seconds */
    KIND_CAPACITY,    /* the same, a count */
    KIND_FLAG,        /* u32, instant */
    KIND_LEVEL,       /* the same, a count */
    KIND_SHARE,       /* double, 0 to 1 */
    KIND_COUNTER,     /* u64 counter */
    KIND_NANOSECONDS, /* the same, of time */
    KIND_NAME,        /* a string, discrete */
    KIND_MOMENT,      /* double, discrete: seconds since the epoch */
};

typedef void target_writer(pmValueSet *set, const struct target *target);
typedef void task_writer(pmValueSet *set, const struct task *task);

struct fixed {
    const char *name;
    unsigned cluster;
    unsigned item;
    enum fixed_kind kind;
    int serial;
    unsigned right; /* needed to read or store it; 0 for anybody */
    bool probes;    /* it has a value only once the kernel has been asked about every fixed name */
    /* One of these gives its values; with none it is an empty text.  A text is to free(). */
    const size_t *level;
    const uint64_t *total;
    uint64_t (*number)(void);
    char *(*text)(void);
    pmValueSet *(*values)(const struct query *query);
    target_writer *of_target;
    task_writer *of_task;
    /* If it can be stored. */
    int (*store_text)(const struct session *session, const char *text);
    int (*store_own)(struct session *session, const char *text); /* for that client alone */
    int (*store_number)(const struct session *session, uint32_t number);
};

const struct fixed *fixed_table(size_t *count);
const struct fixed *fixed_by_pmid(pmID pmid);
pmDesc fixed_desc(const struct fixed *metric);
pmValueSet *fixed_fetch(const struct fixed *metric, const struct query *query);
/* Checks the client's right to every metric of the request before it acts on any. */
int fixed_store(struct session *session, const pmdaResult *request);

#endif
