#include "demand/lease.h"

#include "base/clock.h"
#include "base/memory.h"
#include "demand/demand.h"
#include "demand/watch.h"

#define CONNECTED_LEASE (3600 * SECOND)
#define SWEEP_LEASE (30 * SECOND)

static struct timer lease_timer = {.fire = leases_review};

static struct holder *holder_of(const struct watch *watch, const struct client *client)
{
    for (size_t i = 0; i < watch->holder_count; i++) {
        if (watch->holders[i].client == client)
            return &watch->holders[i];
    }
    return NULL;
}

bool lease_is_held_by(const struct watch *watch, const struct client *client)
{
    return holder_of(watch, client) != NULL;
}

bool lease_renew(struct watch *watch, struct client *client, uint64_t now)
{
    struct holder *holder = holder_of(watch, client);

    watch->asked_at = now;
    if (holder != NULL) {
        holder->asked_at = now;
        return false;
    }
    watch->holders = mem_resize(watch->holders, watch->holder_count + 1, sizeof(*holder));
    watch->holders[watch->holder_count++] = (struct holder){client, now};
    client->holds = true;
    return true;
}

uint64_t lease_expiry(const struct watch *watch)
{
    uint64_t expiry = watch->asked_at != 0 ? watch->asked_at + demand.auto_enable * SECOND : 0;

    if (watch->topic->enabled || watch->target->ended)
        return NEVER;
    if (watch->sweep && watch_competes_for(watch, NULL))
        return expiry < watch->started_at + SWEEP_LEASE ? expiry : watch->started_at + SWEEP_LEASE;
    for (size_t i = 0; !demand.auto_enable_given && i < watch->holder_count; i++) {
        if (watch->holders[i].asked_at + CONNECTED_LEASE > expiry)
            expiry = watch->holders[i].asked_at + CONNECTED_LEASE;
    }
    return expiry;
}

void leases_review(void)
{
    const struct list *watches = watches_all();
    uint64_t now = clock_now();
    uint64_t next = NEVER;

    for (size_t i = watches->count; i-- > 0;) {
        uint64_t expiry = lease_expiry(watches->items[i]);

        if (expiry <= now)
            watch_remove(watches->items[i]);
        else if (expiry < next)
            next = expiry;
    }
    timer_set(&lease_timer, next);
}

void leases_release(const struct client *client)
{
    const struct list *watches = watches_all();

    for (size_t i = 0; i < watches->count; i++) {
        struct watch *watch = watches->items[i];
        struct holder *holder = holder_of(watch, client);

        if (holder != NULL) {
            *holder = watch->holders[--watch->holder_count];
            lease_schedule(watch);
        }
    }
}

void lease_schedule(const struct watch *watch)
{
    timer_set_by(&lease_timer, lease_expiry(watch));
}
