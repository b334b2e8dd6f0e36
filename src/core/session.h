/* A session is one client's connection to pmcd, and all that the agent remembers of it. */
#ifndef CORE_SESSION_H
#define CORE_SESSION_H

#include "base/map.h"
#include "core/state.h"

struct session {
    uid_t uid;       /* NO_USER without credentials */
    unsigned rights; /* of enum right */
    bool limited;    /* its processes count against its user's quota */
    char *container; /* from --container: any text, from anybody */

    /* From its first store to papi.control.define. */
    bool defines;
    struct map temporaries; /* the ids of its events */
    char *answer;           /* to the last such store */

    bool has_leases;
    bool sweeping;
    struct map found_idle; /* events, since it last repeated a fetch that fits */
    struct map fetches;    /* the signatures of those that it made while sweeping */

    /* It may have had values from the agent before this one, so all its metrics span a gap. */
    bool inherited;
    struct map delivered; /* for each PMID, the epochs of its last values */
    struct map coverage;  /* for each event, its times when this client last asked */
};

#endif
