/* What to do about groups that will not open, or open and do not run. */
#ifndef DEMAND_TROUBLE_H
#define DEMAND_TROUBLE_H

#include "cache/worker.h"

void trouble_take_failure(const struct failure *failure);
void trouble_take_findings(struct lane *lane);

/* The host's groups have changed, so look in a while whether they run, fetched or not. */
void trouble_expect_review(void);
bool trouble_is_reviewing(void);
/* Looks, if it is time.  True while a look is still to come. */
bool trouble_review(void);
void trouble_finish(void);

#endif
