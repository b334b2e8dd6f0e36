#include "pmda/states.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "core/lease.h"
#include "core/status.h"
#include "pmda/access.h"
#include "pmda/values.h"

/* An event's times when a client last asked for its coverage, and the answer. */
struct last_coverage {
    uint64_t enabled;
    uint64_t running;
    double coverage;
};

static struct freshness fresh;
static bool fresh_is_set;

void states_begin_fetch(void)
{
    fresh_is_set = false;
}

static bool is_seen(const struct counter *counter, const struct session *session)
{
    if (counter->target->instance == INSTANCE_NEW_CGROUPS)
        return !access_sees_only_own(session, SCOPE_CGROUP) && session->container == NULL;
    return counter->target->scope == SCOPE_HOST || access_sees(session, counter->target);
}

static bool is_held(const struct counter *counter, const struct session *session)
{
    return is_seen(counter, session) && lease_of(counter, session) != NULL;
}

/*
 * A client that counts some processes is told of those, and not of everybody's.  But `counters`
 * must not fall, so they are of all that it may see, or has seen.
 */
static void status_for(const struct session *session, const struct scoped_event *scoped,
                       bool counters, const struct freshness *reading, struct status *status)
{
    const struct history *past = &scoped->past;

    status->counters = 0;
    if (scoped->scope == SCOPE_PROCESS && !counters)
        status_of_event(scoped, is_held, session, NULL, reading, status);
    if (!scope_has_tasks(scoped->scope) && access_sees_only_own(session, scoped->scope))
        past = map_get(&scoped->past_by_user, (uint64_t)session->uid + 1);
    if (status->counters == 0)
        status_of_event(scoped, is_seen, session, past, reading, status);
}

static bool shows(const struct session *session, const struct scoped_event *scoped, bool refused)
{
    struct status status;

    if (scoped->counters.count == 0 &&
        (scoped->asked_at == 0 || clock_now() - scoped->asked_at > LATELY))
        return false;
    if (access_check_event(session, scoped->scope, scoped->event, NULL) < 0)
        return false;
    if (!refused && !access_sees_only_own(session, scoped->scope))
        return true;
    status_for(session, scoped, false, NULL, &status);
    return status.counters > 0;
}

/* Ids come from names, so that they mean the same in every archive.  False if it adds no row. */
static bool add_row(struct state_row *row, struct map *taken)
{
    row->instance = (int)(text_hash(row->name) & INT_MAX);
    for (struct state_row *other; (other = map_get(taken, (uint64_t)row->instance + 1)) != NULL;) {
        /* A provider has given the name to another event.  The one asked for last is shown. */
        if (row->scoped != NULL && strcmp(other->name, row->name) == 0) {
            if (row->scoped->asked_at > other->scoped->asked_at)
                *other = *row;
            return false;
        }
        row->instance = row->instance < INT_MAX ? row->instance + 1 : 0;
    }
    map_put(taken, (uint64_t)row->instance + 1, row);
    return true;
}

struct state_row *states_list(const struct session *session, size_t *count)
{
    const struct list *events = scoped_events();
    struct list refusals = {0};
    struct map taken = {0};

    refusals_of(session->uid, &refusals);

    struct state_row *rows = mem_alloc(events->count + refusals.count, sizeof(*rows));

    *count = 0;
    for (size_t i = 0; i < events->count; i++) {
        const struct scoped_event *scoped = events->items[i];
        size_t own = 0;

        while (own < refusals.count &&
               strcmp(((struct refusal *)refusals.items[own])->name, scoped->name) != 0)
            own++;
        if (shows(session, scoped, own < refusals.count)) {
            rows[*count] = (struct state_row){.name = scoped->name, .scoped = scoped};
            *count += add_row(&rows[*count], &taken);
            if (own < refusals.count)
                list_remove_at(&refusals, own);
        }
    }
    for (size_t i = 0; i < refusals.count; i++) {
        const struct refusal *refusal = refusals.items[i];

        rows[*count] = (struct state_row){.name = refusal->name, .refusal = refusal};
        *count += add_row(&rows[*count], &taken);
    }
    list_clear(&refusals);
    map_clear(&taken);
    return rows;
}

typedef void state_writer(const struct query *query, pmValueSet *set, int instance,
                          const struct status *status);

static pmValueSet *for_each_event(const struct query *query, state_writer *write, bool refusals_too,
                                  bool counters)
{
    size_t count = 0;
    struct state_row *rows = states_list(query->session, &count);
    pmValueSet *set = values_new(query->pmid, count);

    if (!fresh_is_set)
        fresh = freshness_within(env.config->cache_age);
    fresh_is_set = true;
    for (size_t i = 0; i < count; i++) {
        const struct refusal *refusal = rows[i].refusal;
        struct status status = {.engine = ""};

        if ((refusal != NULL && !refusals_too) ||
            !profile_has(query->profile, view_indom(SERIAL_EVENT), rows[i].instance))
            continue;
        if (refusal != NULL)
            (void)status_of_refusal(refusal->error, refusal->reason, &status);
        else
            status_for(query->session, rows[i].scoped, counters, &fresh, &status);
        write(query, set, rows[i].instance, &status);
    }
    free(rows);
    return set;
}

static void write_coverage(const struct query *query, pmValueSet *set, int instance,
                           const struct status *status)
{
    struct map *known = &query->session->coverage;
    struct last_coverage *last = map_get(known, (uint64_t)instance + 1);

    if (status->engine[0] == '\0' && last == NULL)
        return;
    if (last == NULL) {
        last = mem_alloc(1, sizeof(*last));
        /* A first answer is of the run that the client's values come from. */
        *last = (struct last_coverage){status->past.time_enabled, status->past.time_running, -1};
        map_put(known, (uint64_t)instance + 1, last);
    }
    /* The times of processes leave with them. */
    if (status->history.time_enabled < last->enabled ||
        status->history.time_running < last->running)
        *last = (struct last_coverage){.coverage = -1};
    if (status->history.time_enabled > last->enabled)
        last->coverage = (double)(status->history.time_running - last->running) /
                         (double)(status->history.time_enabled - last->enabled);
    /* With no time to cover, as in an idle cgroup, nothing has been missed. */
    else if (last->coverage < 0 && status->error == 0)
        last->coverage = 1;
    last->enabled = status->history.time_enabled;
    last->running = status->history.time_running;
    if (status->engine[0] != '\0' && last->coverage >= 0)
        values_add_double(set, instance, last->coverage < 1 ? last->coverage : 1);
}

pmValueSet *states_coverage(const struct query *query)
{
    return for_each_event(query, write_coverage, false, false);
}

static void write_starved(const struct query *query, pmValueSet *set, int instance,
                          const struct status *status)
{
    (void)query;
    values_add_u32(set, instance, strcmp(status->state, "starved") == 0);
}

pmValueSet *states_starved(const struct query *query)
{
    return for_each_event(query, write_starved, false, false);
}

#define DEFINE_STATE(name, add, field, refusals_too, counters)                                     \
    static void write_##name(const struct query *query, pmValueSet *set, int instance,             \
                             const struct status *status)                                          \
    {                                                                                              \
        (void)query;                                                                               \
        add(set, instance, status->field);                                                         \
    }                                                                                              \
    pmValueSet *states_##name(const struct query *query)                                           \
    {                                                                                              \
        return for_each_event(query, write_##name, refusals_too, counters);                        \
    }

DEFINE_STATE(state, values_add_string, state, true, false)
DEFINE_STATE(reason, values_add_string, why.text, true, false)
DEFINE_STATE(engine, values_add_string, engine, true, false)
DEFINE_STATE(time_enabled, values_add_u64, history.time_enabled, false, true)
DEFINE_STATE(time_running, values_add_u64, history.time_running, false, true)
DEFINE_STATE(starts, values_add_u64, history.starts, false, true)
DEFINE_STATE(holders, values_add_u32, holders, false, false)
