
#include "core/fetch.h"

#include <errno.h>
#include <pcp/pmapi.h>
#include <stdlib.h>

#include "base/deadline.h"
#include "core/define.h"
#include "core/enabled.h"
#include "core/fetched_metrics.h"
#include "core/hold.h"
#include "core/lease.h"
#include "core/process_check.h"
#include "core/refusal.h"
#include "core/status.h"
#include "core/work.h"

/* What a client started this shortly before it turned out to be sweeping was part of the sweep. */
#define SWEEP_ONSET (2 * SECOND)

enum {
    SWEEP_ABOVE = 16, /* idle events */
    FETCHES_REMEMBERED = 1024,
};

struct request {
    struct session *session;
    struct want *wants;
    size_t count;
    uint64_t signature;
    struct freshness fresh;
    struct fetched_metrics *metrics;
};

static bool is_firm(const struct counter *counter)
{
    return counter != NULL && (counter->state == COUNTER_FINAL ||
                               (counter->state == COUNTER_RUNNING && !counter->sweep));
}

static bool needs_start(const struct want *want)
{
    return want->may_start && core.auto_enable > 0 && !is_firm(want->counter) &&
           !(want->target->ended && want->counter != NULL);
}

int core_refuse(const struct session *session, enum scope scope, const struct event *event,
                int error, const char *reason, bool private)
{
    core.refusals++;
    if (private || scope == SCOPE_PROCESS) {
        char *name = scoped_name(scope, event);

        refusal_keep(session->uid, name, error, reason);
        free(name);
        return error;
    }

    struct scoped_event *scoped = scoped_of(scope, event);

    scoped->asked_at = clock_now();
    return scoped_refuse(scoped, error, reason);
}

static void refuse(const struct request *request, struct want *want, int error, const char *reason)
{
    want->error = core_refuse(request->session, want->scoped->scope, want->scoped->event, error,
                              reason, false);
}

static void demote_recent_starts(const struct request *request)
{
    const struct list *counters = counters_all();

    for (size_t i = 0; i < counters->count; i++) {
        struct counter *counter = counters->items[i];

        if (!counter->scoped->enabled && counter->lease_count == 1 &&
            counter->target->scope != SCOPE_PROCESS &&
            lease_of(counter, request->session) != NULL &&
            counter->started_at + SWEEP_ONSET > request->fresh.now &&
            map_get(&request->session->found_idle, (uintptr_t)counter->scoped) != NULL)
            counter_set_sweep(counter, true);
    }
}

static void count_idle_events(const struct request *request)
{
    struct session *session = request->session;

    for (size_t i = 0; i < request->count; i++) {
        const struct want *want = &request->wants[i];

        if (needs_start(want))
            map_put(&session->found_idle, (uintptr_t)want->scoped, want->scoped);
    }
}

/* A group of metrics may need many events, but then nothing else is asked for. */
static bool is_for_metrics(const struct request *request)
{
    fetched_metrics_find(request->metrics, request->wants, request->count);
    for (size_t i = 0; i < request->count; i++) {
        const struct want *want = &request->wants[i];

        /* A clock takes no counter, and a client may show one beside the metrics. */
        if (needs_start(want) && !want->scoped->event->clock &&
            !fetched_metrics_use(request->metrics, want->scoped))
            return false;
    }
    return request->metrics->by_event.count > 0;
}

/*
 * Only the very same fetch counts, as a logger makes it.  A sweep also comes upon the same events
 * again, under each view and as the operands of derived metrics.
 */
static bool is_repeated(const struct request *request)
{
    struct map *made = &request->session->fetches;
    bool repeated = map_get(made, request->signature) != NULL;

    if (made->count >= FETCHES_REMEMBERED)
        map_clear(made);
    map_put(made, request->signature, made);
    return repeated;
}

static int start(const struct request *request, struct want *want, bool sweep, struct reason *why)
{
    if (deadline_passed())
        return reason_set(why, PM_ERR_AGAIN,
                          "the fetch ran out of time before it could start this event: ask again");

    bool is_new = want->counter == NULL;
    int error = want->scoped->enabled ? enabled_start(want->target, want->scoped, why)
                                      : counter_start(want->target, want->scoped, sweep, why);

    want->counter = counter_find(want->target, want->scoped);
    if (error == 0 && !want->scoped->enabled)
        want->counter->limited = request->session->limited;
    if (error == 0 && is_new && request->session->defines)
        want->counter->asked_at = 0;
    return error;
}

/* Starts all of the request firmly, or none of it.  Nothing has been opened yet either way. */
static bool start_all_or_none(const struct request *request)
{
    struct list promoted = {0};
    struct list begun = {0};
    struct reason why;
    int error = 0;

    for (size_t i = 0; error == 0 && i < request->count; i++) {
        struct want *want = &request->wants[i];
        bool was_counting = want->counter != NULL && want->counter->state == COUNTER_RUNNING;

        if (needs_start(want) && !want->scoped->enabled &&
            (error = start(request, want, false, &why)) == 0)
            list_append(was_counting ? &promoted : &begun, want->counter);
    }
    for (size_t i = 0; error < 0 && i < promoted.count; i++)
        counter_set_sweep(promoted.items[i], true);
    for (size_t i = 0; error < 0 && i < begun.count; i++) {
        struct counter *counter = begun.items[i];

        counter->past.starts -= counter->past.starts > 0;
        counter_remove(counter);
    }
    for (size_t i = 0; i < request->count; i++)
        request->wants[i].counter =
            counter_find(request->wants[i].target, request->wants[i].scoped);
    list_clear(&promoted);
    list_clear(&begun);
    return error == 0;
}

static void start_one(const struct request *request, struct want *want)
{
    bool sweep = request->session->sweeping;
    struct reason why;

    want->counter = counter_find(want->target, want->scoped);
    if (want->scoped->refused_in == core.requests && want->counter == NULL) {
        want->error = deadline_passed() ? PM_ERR_AGAIN : -EBUSY;
        return;
    }

    int error = needs_start(want) ? start(request, want, sweep, &why) : 0;

    if (error < 0 && (want->counter == NULL || want->counter->state != COUNTER_RUNNING)) {
        refuse(request, want, error, why.text);
        if ((sweep && error == -EBUSY) || error == PM_ERR_AGAIN)
            want->scoped->refused_in = core.requests;
    }
}

static void start_idle_events(const struct request *request)
{
    struct session *session = request->session;

    /* One that has spelled its events out is no sweep. */
    if (!session->defines)
        count_idle_events(request);
    if (session->found_idle.count > SWEEP_ABOVE && !session->sweeping && is_for_metrics(request)) {
        for (size_t i = 0; i < request->count; i++)
            map_remove(&session->found_idle, (uintptr_t)request->wants[i].scoped);
    } else if (session->found_idle.count > SWEEP_ABOVE && !session->sweeping) {
        session->sweeping = true;
        demote_recent_starts(request);
    }
    if (session->sweeping && is_repeated(request) && start_all_or_none(request)) {
        session->sweeping = false;
        map_clear(&session->found_idle);
    }
    /* Presets first, for when there is not room for all. */
    for (int presets = 1; presets >= 0; presets--) {
        for (size_t i = 0; i < request->count; i++) {
            struct want *want = &request->wants[i];

            if ((want->scoped->event->class == EVENT_PRESET) == presets && needs_start(want))
                start_one(request, want);
        }
    }
}

static void renew_leases(const struct request *request)
{
    struct session *session = request->session;
    bool newcomer = false;

    for (size_t i = 0; core.auto_enable > 0 && i < request->count; i++) {
        struct counter *counter = request->wants[i].counter;

        /* A sweep keeps nothing alive but what it started. */
        if (counter != NULL && request->wants[i].may_start &&
            (!session->sweeping || counter->sweep || lease_of(counter, session) != NULL))
            newcomer |= lease_renew(counter, session, request->fresh.now);
    }
    for (size_t i = 0; newcomer && !session->sweeping && request->count > 1 && i < request->count;
         i++) {
        struct counter *counter = request->wants[i].counter;

        if (counter == NULL || !request->wants[i].may_start ||
            counter->requests[0] == core.requests)
            continue;
        fetched_metrics_find(request->metrics, request->wants, request->count);
        fetched_metrics_mark(request->metrics, counter);
        counter_join_request(counter, false);
    }
}

/* True if something has to be opened, or has to run, before every value can be had. */
static bool read_counters(const struct request *request)
{
    bool unsettled = false;

    for (size_t i = 0; i < request->count; i++) {
        struct counter *counter = request->wants[i].counter;

        if (counter != NULL && counter->state == COUNTER_RUNNING &&
            counter->target->scope == SCOPE_PROCESS && !deadline_long_passed())
            unsettled |= process_check(counter->target, &request->fresh);
        if (counter == NULL || counter->state != COUNTER_RUNNING)
            continue;

        enum sample_state state = counter_read(counter, &request->fresh);

        if (state == SAMPLE_STARTING || state == SAMPLE_UNPROVEN) {
            counter_await(counter);
            unsettled = true;
        }
    }
    return unsettled;
}

static void answer(const struct request *request, struct want *want)
{
    struct counter *counter = want->counter;
    struct status status;

    want->sample = counter != NULL ? counter_value(counter, want->split) : NULL;
    if (want->sample != NULL)
        want->error = 0;
    else if (want->error == 0 && counter != NULL)
        want->error = status_of_counter(counter, &status);
    else if (want->error == 0 && holds_in_force(NULL))
        want->error = -EBUSY;
    /* The next fetch may well have the time, and then nothing else would tell of this one. */
    if (counter != NULL && counter->sample.state == SAMPLE_UNREAD && want->may_start &&
        want->scoped->refused_in != core.requests) {
        want->scoped->refused_in = core.requests;
        refuse(request, want, status_of_counter(counter, &status), status.why.text);
    }
}

void core_fetch(struct session *session, struct want *wants, size_t count, uint64_t signature)
{
    struct fetched_metrics metrics = {0};
    /* A short command would be over before the cache was renewed, and seem to have done nothing. */
    uint64_t age = session->defines ? 0 : env.config->cache_age;
    struct request request = {session, wants, count, signature, freshness_within(age), &metrics};
    bool idle = false;

    core.requests++;
    for (size_t i = 0; i < count; i++) {
        struct want *want = &wants[i];

        want->counter = counter_find(want->target, want->scoped);
        want->error = 0;
        if (want->may_start) {
            want->scoped->asked_at = request.fresh.now;
            want->scoped->error = 0;
        }
        idle |= needs_start(want);
    }
    if (idle)
        start_idle_events(&request);
    renew_leases(&request);
    fetched_metrics_free(&metrics);

    bool unsettled = idle || read_counters(&request);

    /* Reading may show that a CPU has been away, which takes one more round to mend. */
    for (int round = 0; unsettled && round < 3 && (round == 0 || !deadline_passed()); round++) {
        work_for_request(WORK_FOR_FETCH);
        request.fresh = freshness_within(age);
        unsettled = read_counters(&request);
    }
    for (size_t i = 0; i < count; i++)
        answer(&request, &wants[i]);
}

void core_end_session(struct session *session)
{
    for (size_t i = 0; session->has_leases && i < counters_all()->count; i++)
        lease_end(counters_all()->items[i], session);
    define_end_session(session);
    map_clear(&session->found_idle);
    map_clear(&session->fetches);
}
