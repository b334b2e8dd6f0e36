/* What `verify` prints: a table as the checks come, or a report for a bug at the end. */
#ifndef CLIENT_VERIFY_FINDINGS_H
#define CLIENT_VERIFY_FINDINGS_H

#include <stddef.h>

#include "base/list.h"
#include "client/verify/check.h"

/* Starts as {0}, but for `json`. */
struct findings {
    bool json;
    struct list checks;
    struct list notes;
    size_t verdicts[VERDICT_COUNT];
};

void findings_add(struct findings *findings, const struct check *check);
/* Prints the rest, and frees them. */
void findings_finish(struct findings *findings);

#endif
