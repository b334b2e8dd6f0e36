/* A fetch: checks each metric, puts all its events to demand at once, and builds the answer. */
#ifndef PMDA_FETCH_H
#define PMDA_FETCH_H

#include "pmda/pcp.h"
#include "pmda/session.h"

pmdaResult *fetch_answer(struct session *session, const pmProfile *profile, const pmID *pmids,
                         int count);
void fetch_finish(void);

#endif
