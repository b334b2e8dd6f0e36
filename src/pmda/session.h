/* What the agent remembers of one client's connection to pmcd. */
#ifndef PMDA_SESSION_H
#define PMDA_SESSION_H

#include "demand/model.h"

struct session {
    struct client client;
    unsigned rights; /* of enum right */
    char *container; /* from --container: any text, from anybody */
    /* It may have had values from the agent before this one, so all its metrics span a gap. */
    bool inherited;
    struct map delivered; /* for each PMID, the runs from zero that it was last given values of */
    struct map coverage;  /* for each event, its times when this client last asked */
};

/* `self`: a client without credentials is this very process, as with the DSO. */
void sessions_start(bool self);
void sessions_finish(void);
size_t sessions_count(void);
/* Made on first use.  Its rights are those of the config now in force. */
struct session *session_of(int context);
/* For a client's request for a name or a descriptor. */
void session_looked_up(int context);
void session_learn(int context, int attribute, const char *value, size_t length);
void session_end(int context);

#endif
