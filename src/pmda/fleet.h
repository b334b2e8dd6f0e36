/* papi.fleet, the one name that Prometheus asks every host for, and why a scrape got nothing. */
#ifndef PMDA_FLEET_H
#define PMDA_FLEET_H

#include "pmda/fixed.h"

#define FLEET_NAME "papi.fleet"

/* Appends the names that it stands for, to free(). */
void fleet_names(struct list *names);
/* papi.agent.fleet */
pmValueSet *fleet_is_on(const struct query *query);
/*
 * A scraper shows its user no reason, and cannot be asked for one.  So where the client could be
 * one, this tells root: in the log now and then, and in papi.event.reason.
 */
void fleet_note_refusal(const struct session *session, const char *what, const char *reason);

#endif
