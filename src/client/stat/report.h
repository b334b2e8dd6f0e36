/* What `stat` prints, in its three layouts.  Where there is no value there is a reason. */
#ifndef CLIENT_STAT_REPORT_H
#define CLIENT_STAT_REPORT_H

#include "client/stat/results.h"

struct report {
    const struct request *request;
    const struct places *places;
    const struct results *results;
    pid_t pid;         /* of the one process that was counted, or 0 */
    char *name;        /* its short name */
    int exit_status;   /* of the command; negative while that runs */
    double time;       /* with -I, at the end of this interval */
    size_t intervals;  /* reported before this one */
    struct list notes; /* the reasons that have been printed */
};

/* One process's events by mode. */
void report_table(FILE *out, struct report *report);
void report_json(FILE *out, struct report *report);
/* As perf stat prints it, for people or with -x. */
void report_perf(FILE *out, struct report *report);

#endif
