/*
 * papi.control.define: a client has an entry turned into the names of its events, which need not
 * have had any.  What it counts from then on is read afresh, and stops when it disconnects.
 */
#ifndef CORE_DEFINE_H
#define CORE_DEFINE_H

#include "core/session.h"

/* Leaves the answer, or the reason for a failure, in `session->answer`. */
int define_entry(struct session *session, const char *entry);
/* Whether the session has defined this temporary event. */
bool define_has(const struct session *session, uint32_t id);
/* Stops and forgets the temporary events that only this session had. */
void define_end_session(struct session *session);

#endif
