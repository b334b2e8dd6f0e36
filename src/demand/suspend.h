/* Named holds under which every counter is given back, for a batch job or a profiler. */
#ifndef DEMAND_SUSPEND_H
#define DEMAND_SUSPEND_H

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"
#include "base/log.h"

struct hold {
    uint64_t until;
    char name[64];
};

/* Takes a list of [NAME=]SECONDS; 0 ends that hold.  PM_ERR_BADSTORE for a wrong one. */
int suspend_store(const char *text, struct reason *why);
int suspend_hold(const char *name, uint64_t until, struct reason *why);
/* True while a hold lasts, with a sentence that names it. */
bool suspend_is_on(struct reason *why);
const struct list *suspend_holds(void);
void suspend_finish(void);

#endif
