/*
 * What pmcd or the archive says about events: which there are, what an entry on the command line
 * stands for, and why one has no value.  Nothing here starts a counter.
 */
#ifndef CLIENT_EVENTS_H
#define CLIENT_EVENTS_H

#include "client/context.h"
#include "client/spelling.h"

/* Names are without scope and mode: "TOT_INS", "perf.CYCLES". */
struct events {
    struct list countable; /* presets and generic events; in an archive, all that it holds */
    struct list missing;   /* those that this host cannot count, */
    struct list reasons;   /* and why, in the same order */
    struct list tables;    /* the first components of native names */
};

void events_load(struct events *events);
void events_free(struct events *events);

/* Adds the names at or below papi.SCOPE, or papi.SCOPE.TABLE, without scope and mode. */
void events_walk(struct list *names, const char *scope, const char *table);
/* The name of the event that `entry` stands for, to free(); or NULL. */
char *events_find(const struct events *events, const char *entry, enum mode *mode);
/* The same, but fails with advice where that gives NULL. */
char *events_require(const struct events *events, const char *entry, enum mode *mode);

/* False for the host, and for its CPUs, nodes and boxes. */
bool scope_is_of_tasks(const char *scope);
/* Finds papi.SCOPE.[MODE.]EVENT. */
int event_metric(const char *scope, enum mode mode, const char *event, struct metric *metric);
/* The event's instance in papi.event.*, to free(). */
char *event_instance(const char *scope, enum mode mode, const char *event);
/* Why a fetch of that instance's event, or a store, gave `error`: a sentence to free(). */
char *event_reason(const char *instance, int error);
/* The same from what papi.event.reason has said, which it takes, and which may be NULL. */
char *reason_or_error(char *reason, int error);

#endif
