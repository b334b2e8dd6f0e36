/*
 * A fetch gives its session a lease on a counter, which keeps it counting for a while.  That of a
 * session which defines its events lasts exactly as long as the session.
 */
#ifndef CORE_LEASE_H
#define CORE_LEASE_H

#include "core/session.h"

struct lease {
    const struct session *session;
    uint64_t asked_at;
};

/* NULL if the session has none. */
struct lease *lease_of(const struct counter *counter, const struct session *session);
/* True if the session had none before. */
bool lease_renew(struct counter *counter, struct session *session, uint64_t now);
/* Gives a new counter the leases of another. */
void lease_inherit(struct counter *counter, const struct counter *from);
/* The session has ended. */
void lease_end(struct counter *counter, const struct session *session);

/* When the counter will be removed, if nobody asks again; NEVER if it is enabled. */
uint64_t lease_expiry(const struct counter *counter);
/* Has the background look by then. */
void lease_schedule(const struct counter *counter);

#endif
