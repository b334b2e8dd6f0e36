/*
 * Events' counts from one moment to another, fetched together.  An instance that was not counted
 * for all of that time has a reason in place of a value.
 */
#ifndef CLIENT_COUNTS_H
#define CLIENT_COUNTS_H

#include "base/map.h"
#include "client/definition.h"
#include "client/rates.h"

/* One event in one scope. */
struct count {
    const char *scope;
    char *name;
    enum mode mode;
    char *refusal; /* why it could not have both modes, and so has user mode; or NULL */
    size_t wanted; /* instances to wait for at the start; the caller's to set */
    struct metric metric;

    bool dropped; /* it did not start, and is no longer asked for */
    int error;    /* of the latest fetch */
    char *reason; /* why some instance has no value in this interval, or NULL */
    struct rates rates;
    double coverage; /* 0 to 1; negative if the agent gave none */

    int state;            /* its instance in papi.event */
    struct metric exited; /* of its scope; PM_ID_NULL if that has none */
    struct map fates;     /* by instance + 1, what that said last */
};

/* Starts as {0}. */
struct counts {
    struct list all; /* of struct count */
    struct metric coverage;
};

/* The same count for the same event.  Fetches reach the instances of the context's profile. */
struct count *counts_add(struct counts *counts, const char *scope, const struct definition *event);
/* Starts the counters, in user mode where no more is allowed, and begins an interval. */
void counts_start(struct counts *counts);
/* Takes the final values of what has ended, before the agent forgets them. */
void counts_poll(struct counts *counts);
void counts_end_interval(struct counts *counts);
/* From where the last one ended. */
void counts_begin_interval(struct counts *counts);
void counts_free(struct counts *counts);

/* Over the interval that has ended.  NULL, or why it has no value. */
const char *count_gain(const struct count *count, int instance, long double *gain);
/* From that interval's first reading to its last. */
double count_seconds(const struct count *count);

#endif
