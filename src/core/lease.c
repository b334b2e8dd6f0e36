#include "core/lease.h"

#include "base/memory.h"
#include "core/scoped_event.h"

#define CONNECTED_LEASE (3600 * SECOND)
#define SWEEP_LEASE (30 * SECOND)

struct lease *lease_of(const struct counter *counter, const struct session *session)
{
    for (size_t i = 0; i < counter->lease_count; i++) {
        if (counter->leases[i].session == session)
            return &counter->leases[i];
    }
    return NULL;
}

bool lease_renew(struct counter *counter, struct session *session, uint64_t now)
{
    struct lease *lease = lease_of(counter, session);

    if (!session->defines)
        counter->asked_at = now;
    if (lease != NULL) {
        lease->asked_at = now;
        return false;
    }
    counter->leases = mem_resize(counter->leases, counter->lease_count + 1, sizeof(*lease));
    counter->leases[counter->lease_count++] = (struct lease){session, now};
    session->has_leases = true;
    return true;
}

void lease_inherit(struct counter *counter, const struct counter *from)
{
    counter->asked_at = from->asked_at;
    counter->lease_count = from->lease_count;
    counter->leases = mem_resize(counter->leases, from->lease_count, sizeof(struct lease));
    for (size_t i = 0; i < from->lease_count; i++)
        counter->leases[i] = from->leases[i];
    lease_schedule(counter);
}

void lease_end(struct counter *counter, const struct session *session)
{
    struct lease *lease = lease_of(counter, session);

    if (lease != NULL) {
        *lease = counter->leases[--counter->lease_count];
        lease_schedule(counter);
    }
}

uint64_t lease_expiry(const struct counter *counter)
{
    uint64_t expiry = counter->asked_at != 0 ? counter->asked_at + core.auto_enable * SECOND : 0;

    if (counter->scoped->enabled || counter->target->ended)
        return NEVER;
    if (counter->sweep && events_compete(counter->event, counter->event))
        return expiry < counter->started_at + SWEEP_LEASE ? expiry
                                                          : counter->started_at + SWEEP_LEASE;
    for (size_t i = 0; i < counter->lease_count; i++) {
        if (counter->leases[i].session->defines && core.auto_enable > 0)
            return NEVER;
        if (!core.auto_enable_given && counter->leases[i].asked_at + CONNECTED_LEASE > expiry)
            expiry = counter->leases[i].asked_at + CONNECTED_LEASE;
    }
    return expiry;
}

void lease_schedule(const struct counter *counter)
{
    core_wake_by(&core.leases_due, lease_expiry(counter));
}
