/* One line of `verify`: a workload's known count, what one scope made of it, and the verdict. */
#ifndef CLIENT_VERIFY_CHECK_H
#define CLIENT_VERIFY_CHECK_H

#include <stdbool.h>

enum verdict {
    VERDICT_OK,
    VERDICT_SKIPPED,
    VERDICT_FAILED,
    VERDICT_COUNT
};

struct check {
    long double background; /* what the host does by itself in as long a time */
    /* Negative where there is none. */
    long double expected;
    long double measured;
    long double by_perf;
    double coverage;
    double tolerance;

    const char *workload;
    const char *scope; /* NULL for all of them */
    int cpu;           /* that the work ran on */
    enum verdict verdict;
    bool multiplexed;
    char event[64];
    char engine[16];
    char reason[640]; /* unless it is ok */
};

/* Gives the verdict on its figures. */
void check_judge(struct check *check);
void check_skip(struct check *check, const char *reason);

#endif
