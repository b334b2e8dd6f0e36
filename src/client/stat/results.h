/* What `stat` has measured: a value or a reason for each item in each place, over one run or more.
 */
#ifndef CLIENT_STAT_RESULTS_H
#define CLIENT_STAT_RESULTS_H

#include "client/ratio.h"
#include "client/stat/items.h"
#include "client/stat/mean.h"

struct result {
    const struct item *item;
    const struct place *place;
    enum mode mode;
    char *reason;     /* why it has no value; or NULL */
    bool unsupported; /* and never will have here */
    struct mean value;
    struct mean coverage; /* negative if the agent gave none */
    struct mean time;     /* in seconds, that its rate is of: the place's CPU time; 0 if unknown */
    struct mean elapsed;
};

/* In seconds.  The last two are the command's, and negative where it is not what is counted. */
struct times {
    double elapsed;
    double user;
    double system;
};

/* Starts as {0}. */
struct results {
    struct result *all;
    size_t count;
    struct mean elapsed;
    struct mean user;
    struct mean system;
};

/* Adds the interval that has ended as one more run.  With an `excuse`, nothing has a value. */
void results_add(struct results *results, const struct items *items, const struct places *places,
                 const struct times *times, const char *excuse);
void results_free(struct results *results);

/*
 * The event with that key in a place and a mode.  Where only the two modes apart were asked for,
 * it is their sum.  False if there is none.
 */
bool results_find(const struct results *results, const struct place *place, const char *key,
                  enum mode mode, struct result *found);
/* False unless both operands were asked for.  Otherwise the quotient, or else a reason. */
bool results_divide(const struct results *results, const struct place *place,
                    const struct ratio *ratio, enum mode mode, double *quotient,
                    const char **reason);

/* An event's descriptor; NULL for any other item. */
const pmDesc *result_desc(const struct result *result);
bool result_is_clock(const struct result *result);

#endif
