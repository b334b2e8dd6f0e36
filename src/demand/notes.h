/* Refusals that concern one user alone, kept so that the same user can ask for the reason. */
#ifndef DEMAND_NOTES_H
#define DEMAND_NOTES_H

#include <stdint.h>
#include <sys/types.h>

#include "base/list.h"

struct note {
    uid_t uid;
    char *name; /* a topic's, or "store.ENTRY" */
    int error;
    char *reason;
    uint64_t written_at;
};

void note_write(uid_t uid, const char *name, int error, const char *reason);
void note_erase(uid_t uid, const char *name);
/* NULL unless it was written lately. */
const struct note *note_find(uid_t uid, const char *name);
/* Appends the user's notes that were written lately. */
void notes_of(uid_t uid, struct list *notes);
void notes_finish(void);

#endif
