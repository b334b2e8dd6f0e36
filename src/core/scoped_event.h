/* Each event that has been asked for in a scope, and what became of it: an instance of papi.event.
 */
#ifndef CORE_SCOPED_EVENT_H
#define CORE_SCOPED_EVENT_H

#include "base/map.h"
#include "core/state.h"

enum enabler {
    ENABLED_BY_STORE = 1 << 0,
    ENABLED_BY_CONFIG = 1 << 1,
    ENABLED_BY_OLD_CONFIG = 1 << 2, /* until all of the new one has been seen to */
};

struct scoped_event {
    enum scope scope;
    const struct event *event;
    char *name;       /* "system.user.TOT_INS" */
    unsigned enabled; /* of enum enabler */
    uint32_t braces;  /* as in its counters */
    uint64_t asked_at;
    struct list counters;

    /* Why it was last refused, unless it has been started or read since. */
    int error;
    char *reason;
    uint64_t refused_in; /* the request that refused it to a sweep, or had no time for it */

    struct history past;     /* of its counters that are gone */
    struct map past_by_user; /* the same for each user's own targets, by uid + 1 */
};

/* "system", "cgroup", "proc", "perprocess" and so on. */
const char *scope_name(enum scope scope);
/* To free(). */
char *scoped_name(enum scope scope, const struct event *event);
/* 0, or why the event cannot be counted in that scope, whatever the room. */
int scoped_check(enum scope scope, const struct event *event, struct reason *why);

/* Made on first use. */
struct scoped_event *scoped_of(enum scope scope, const struct event *event);
struct scoped_event *scoped_find(enum scope scope, const struct event *event);
/* Returns `error`. */
int scoped_refuse(struct scoped_event *scoped, int error, const char *reason);
/* Moves what a counter has counted up so far to its event's past, and to its user's. */
void scoped_take_past(struct counter *counter);
void history_add(struct history *sum, const struct history *more);

/* In the order in which they were first asked for. */
const struct list *scoped_events(void);
/* Frees one that has no counters. */
void scoped_forget(struct scoped_event *scoped);
/* Frees those that were never started: the stale, and all but the latest few thousand. */
void scoped_events_trim(bool even_if_few);
void scoped_events_finish(void);

#endif
