/* The events and metrics that `stat` shows, and the counts that they need. */
#ifndef CLIENT_STAT_ITEMS_H
#define CLIENT_STAT_ITEMS_H

#include "client/metrics.h"
#include "client/stat/places.h"

enum item_kind {
    ITEM_EVENT,
    ITEM_METRIC,
    /* perf's tool events */
    ITEM_DURATION,
    ITEM_USER_TIME,
    ITEM_SYSTEM_TIME,
};

struct item {
    enum item_kind kind;
    char *label; /* as typed */
    char *key;   /* the lasting name, without the mode */
    char unit[32];
    const struct place *place; /* the only one that it is shown for; NULL for all */
    bool host_wide;            /* that is the host, which was not asked for */

    /* An event's one count, or those of a formula, whose names have their index as a number. */
    struct list counts;
    bool may_lack_instances; /* it is of some CPUs or boxes by its definition */
    struct expr *formula;
    double factor;
    char *reason; /* in place of the formula */
};

struct items {
    struct list all; /* of struct item */
    struct counts counts;
    struct count *clock; /* the CPU time of tasks or cgroups; NULL for CPUs */
};

/* Fails if the request names something that there is not. */
void items_choose(struct items *items, const struct request *request, const struct places *places);
void items_free(struct items *items);

#endif
