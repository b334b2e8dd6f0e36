/* How long a fetch keeps an event counting, and which clients hold it. */
#ifndef DEMAND_LEASE_H
#define DEMAND_LEASE_H

#include "demand/model.h"

/* True if the client was not a holder before. */
bool lease_renew(struct watch *watch, struct client *client, uint64_t now);
bool lease_is_held_by(const struct watch *watch, const struct client *client);
/* When the watch will be removed, if nobody asks again; NEVER if it is enabled. */
uint64_t lease_expiry(const struct watch *watch);
/* Has the loop wake by then. */
void lease_schedule(const struct watch *watch);

/* The client has disconnected. */
void leases_release(const struct client *client);
/* Removes the watches whose leases have run out, and works out when the next one will. */
void leases_review(void);

#endif
