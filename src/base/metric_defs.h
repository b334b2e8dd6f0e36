/*
 * Named formulas: what perf calls metrics.  A name in a formula is another of them, or else
 * "duration_time" or an event as it follows a scope: "user.TOT_INS".
 */
#ifndef BASE_METRIC_DEFS_H
#define BASE_METRIC_DEFS_H

#include "base/expr.h"
#include "base/map.h"

#define DURATION_TIME "duration_time"
#define CORE_WIDE "core_wide" /* the one literal that is left: 1 for the host, 0 for a part */

struct metric_def {
    char *name;   /* first, for the index */
    char *groups; /* between spaces */
    char *unit;   /* a factor for showing it, if any, and then the unit: "100%" */
    char *title;
    struct expr *formula; /* NULL if it cannot be had, */
    char *reason;         /* and then why */
    bool portable;        /* also in the derived metrics that are installed */
};

/* Starts as {0}. */
struct metric_defs {
    struct list all;
    struct map index;
};

/* NULL if the name is taken. */
struct metric_def *metric_defs_add(struct metric_defs *defs, const char *name, const char *groups,
                                   const char *unit, const char *title);
/* Adds those of config/derived/formulas that have a `group` line, unless they are there. */
void metric_defs_add_portable(struct metric_defs *defs);
void metric_defs_free(struct metric_defs *defs);

struct metric_def *metric_defs_find(const struct metric_defs *defs, const char *name);
/* Appends the metric or the group that `word` names, but for those already there.  False if none.
 */
bool metric_defs_select(const struct metric_defs *defs, const char *word, struct list *chosen);
/* Its formula in events and "duration_time" alone, without its factor; or NULL, and why. */
struct expr *metric_defs_expand(const struct metric_defs *defs, const struct metric_def *def,
                                bool for_host, struct reason *why);
/* Appends the events of such a formula that are not there yet, as strings to free(). */
void metric_events(const struct expr *expanded, struct list *events);
/* The factor that a unit begins with, or 1; `*rest` is what follows. */
double metric_factor(const char *unit, const char **rest);

#endif
