/* papi.event.*: the events asked for lately, as one client may see them, and how each fares. */
#ifndef PMDA_STATES_H
#define PMDA_STATES_H

#include "core/refusal.h"
#include "core/scoped_event.h"
#include "pmda/fixed.h"

/* An instance: a scoped event, or a refusal that concerns this client's user alone. */
struct state_row {
    int instance;
    const char *name;
    const struct scoped_event *scoped;
    const struct refusal *refusal;
};

/* To free(); the rows point into the core, so they last until the next request. */
struct state_row *states_list(const struct session *session, size_t *count);
/* Readings made for one fetch serve all its metrics. */
void states_begin_fetch(void);

pmValueSet *states_state(const struct query *query);
pmValueSet *states_reason(const struct query *query);
pmValueSet *states_engine(const struct query *query);
pmValueSet *states_coverage(const struct query *query);
pmValueSet *states_time_enabled(const struct query *query);
pmValueSet *states_time_running(const struct query *query);
pmValueSet *states_starts(const struct query *query);
pmValueSet *states_starved(const struct query *query);
pmValueSet *states_holders(const struct query *query);

#endif
