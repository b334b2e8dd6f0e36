/*
 * The counts of one attached process from one moment to another.  A count that was not running
 * for all of that time has a reason in place of a value.
 */
#ifndef CLIENT_TALLY_H
#define CLIENT_TALLY_H

#include <sys/types.h>

#include "client/events.h"

enum count_source {
    COUNT_UNASKED,
    COUNT_FETCHED,
    COUNT_SUMMED, /* user and kernel mode, added up by tally_finish() */
};

struct count {
    enum count_source source;
    struct metric metric;
    int error;    /* of the latest fetch */
    char *reason; /* why it has no value, for good; or NULL */
    long double first;
    long double last;
    double coverage; /* 0 to 1; negative if the agent gave none */
};

struct tally_row {
    char *event;
    struct count counts[CPU_MODES];
};

/* Starts as {0}, but for the pid. */
struct tally {
    pid_t pid;
    struct tally_row *rows;
    size_t row_count;
};

void tally_add(struct tally *tally, const char *event, enum cpu_mode mode);
/* Starts the counters, in user mode where no more is allowed.  False if none could start. */
bool tally_start(struct tally *tally);
/* Keeps the counters' lease, and notices a gap in them. */
void tally_poll(struct tally *tally);
void tally_finish(struct tally *tally);
void tally_free(struct tally *tally);

#endif
