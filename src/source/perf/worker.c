#include "source/perf/worker.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "event/catalog.h"
#include "source/perf/perf_counter.h"
#include "source/perf/reading.h"

#define FIRST_REST (10 * MILLISECOND)
/* A cgroup's time on a CPU that we were not watching is unknown, so it cannot be made up. */
#define CGROUP_UNCOUNTED_LIMIT (250 * MILLISECOND)
#define SLOW_CLOSE MILLISECOND

enum {
    PATIENCE = 3, /* failures in a row, after which no fetch waits for a context */
    ATTACH_TRIES =
        16, /* at once, and between doublings of the rest, while a process makes threads */
};

static struct list closing; /* groups on their way out */
static bool closes_are_slow;
static void (*listener)(size_t cpu);

void worker_tell(void (*regrouped)(size_t cpu))
{
    listener = regrouped;
}

static void tell_listener(const struct pmu_context *context, size_t cpu)
{
    if (listener != NULL && context_is_hosts(context) && context->pmu->kind != PMU_UNCORE)
        listener(cpu);
}

static void reserve_for_process(const struct pmu_context *context, size_t change)
{
    if (context->map == NULL) {
        context->target->descriptors += change;
        env.descriptors_reserved += change;
    }
}

/* Takes the group's last reading, and hands it over to be closed. */
static void retire(struct pmu_context *context, size_t cpu, size_t index)
{
    struct list *groups = &context->cpus[cpu].groups;
    struct group *group = groups->items[index];

    if (group->started)
        context_read_last(context, cpu, group);
    for (size_t i = 0; i < group->count; i++) {
        struct evsel *evsel = group->members[i].evsel;

        if (evsel->cpus[cpu].group == group)
            evsel->cpus[cpu].group = NULL;
        context_put_evsel(context, evsel);
    }
    reserve_for_process(context, -group->size);
    list_append(&closing, group);
    list_remove_at(groups, index);
}

static void retire_all(struct pmu_context *context, size_t cpu)
{
    struct context_cpu *state = &context->cpus[cpu];

    state->broken = true;
    while (state->groups.count > 0) {
        struct group *group = state->groups.items[state->groups.count - 1];

        if (group->started)
            group_stop(group);
        retire(context, cpu, state->groups.count - 1);
    }
    state->broken = false;
    tell_listener(context, cpu);
}

/* The part of a plan that is used at a CPU. */
static struct group_plan plan_on(const struct group_plan *whole, size_t cpu, bool bridging)
{
    struct group_plan plan = {.engine = bridging ? ENGINE_PERF : whole->engine,
                              .yields = whole->yields};

    for (size_t i = 0; i < whole->count; i++) {
        if (whole->evsels[i]->cpus[cpu].users > 0)
            plan.evsels[plan.count++] = whole->evsels[i];
    }
    return plan;
}

static bool matches(const struct group *group, const struct group_plan *plan)
{
    if (group->engine != plan->engine || group->count != plan->count)
        return false;
    for (size_t i = 0; i < group->count; i++) {
        if (group->members[i].evsel != plan->evsels[i])
            return false;
    }
    return true;
}

/*
 * Moves the groups that the plans want to the front of the CPU's list, and returns how many
 * they are.  `missing` becomes a wanted group that is not all open, or empty.
 */
static size_t sort_groups(struct pmu_context *context, size_t cpu, bool bridging,
                          struct group_plan *missing)
{
    struct list *groups = &context->cpus[cpu].groups;
    size_t wanted = 0;

    missing->count = 0;
    for (size_t i = 0; i < context->plans.count; i++) {
        struct group_plan plan = plan_on(context->plans.items[i], cpu, bridging);
        size_t found = wanted;

        while (found < groups->count && !matches(groups->items[found], &plan))
            found++;
        if (found < groups->count) {
            struct group *group = groups->items[found];

            group->yields = plan.yields;
            groups->items[found] = groups->items[wanted];
            groups->items[wanted++] = group;
        }
        if (missing->count == 0 &&
            (found == groups->count || !group_is_open(groups->items[wanted - 1])))
            *missing = plan;
    }
    return wanted;
}

static void rest(struct pmu_context *context, unsigned setbacks, int error, const char *reason)
{
    context->error = error;
    free(context->reason);
    context->reason = mem_strdup(reason);
    context->retry_at = clock_now() + (FIRST_REST << (setbacks < 9 ? setbacks : 9));
    context->failures++;
    list_remove(&contexts.queued, context);
    list_remove(&contexts.resting, context);
    list_append(&contexts.resting, context);
}

static void fail(struct pmu_context *context, struct failure *failure, int error,
                 const struct reason *why)
{
    struct reason explained;

    if (error == -EAGAIN && context->target->process != NULL) {
        rest(context, context->failures / ATTACH_TRIES, -EBUSY,
             "the process makes threads faster than they can be attached; the agent keeps trying");
        if (context->failures < ATTACH_TRIES)
            context_queue(context, true);
        return;
    }
    failure->context = context;
    failure->error = error;
    if (why == NULL)
        error = perf_explain(error, &explained);
    rest(context, context->failures, error, why != NULL ? why->text : explained.text);
}

/* The most that any counter which needs the evsel may take. */
static size_t quota_for(const struct pmu_context *context, const struct evsel *evsel)
{
    size_t most = 0;

    for (size_t i = 0; i < context->counters.count; i++) {
        const struct counter *counter = context->counters.items[i];
        size_t quota = perf_counter_term(counter, context, evsel) != NULL ? env.quota(counter) : 0;

        most = quota > most ? quota : most;
    }
    return most;
}

static int add_group(struct pmu_context *context, size_t cpu, const struct failure *attempt)
{
    const struct group_plan *plan = &attempt->plan;
    struct group *group = NULL;
    int error = group_new(plan, attempt->cpu, context->target->process, &group);

    if (error < 0)
        return error;
    if (context->map == NULL && group->size > quota_for(context, plan->evsels[0])) {
        (void)group_release(group);
        return -EMFILE;
    }
    for (size_t i = 0; i < plan->count; i++)
        plan->evsels[i]->references++;
    reserve_for_process(context, group->size);
    list_append(&context->cpus[cpu].groups, group);
    return 0;
}

/* Opens more of the group at `index`, which the attempt's plan describes. */
static void open_group(struct pmu_context *context, size_t cpu, size_t index,
                       struct failure *attempt)
{
    struct group *group = context->cpus[cpu].groups.items[index];
    const struct cgroup *cgroup = context->target->cgroup;
    struct reason why;
    int cgroup_fd = cgroup != NULL ? cgroup_open(cgroup, &why) : -1;
    bool cgroup_failed = cgroup != NULL && cgroup_fd < 0;
    int status = cgroup_failed ? cgroup_fd : group_open(group, cgroup_fd, &attempt->refused);

    if (cgroup_fd >= 0)
        (void)close(cgroup_fd);
    if (status == 0)
        return;
    retire(context, cpu, index);
    if (status != -ENODEV || context->map == NULL || !cpu_maps_confirm_gone(attempt->cpu) ||
        context->cpus[cpu].present)
        fail(context, attempt, status, cgroup_failed ? &why : NULL);
}

/* Accounts for the time in which a CPU was back and we were not yet counting on it. */
static void account_for_return(struct pmu_context *context, size_t cpu)
{
    struct context_cpu *state = &context->cpus[cpu];
    uint64_t uncounted = state->back_since != 0 ? clock_now() - state->back_since : 0;
    bool cgroup = context->target->cgroup != NULL;

    for (size_t i = 0; (uncounted > 0 || state->unnoticed) && i < context->evsels.count; i++) {
        struct evsel *evsel = context->evsels.items[i];

        if (state->unnoticed || (cgroup && uncounted > CGROUP_UNCOUNTED_LIMIT))
            scale_break(&evsel->cpus[cpu].count);
        else if (!cgroup)
            scale_add(&evsel->cpus[cpu].count, 0, uncounted, 0);
    }
    state->unnoticed = false;
    state->back_since = 0;
}

static void start_group(struct pmu_context *context, size_t cpu, struct group *group,
                        struct failure *attempt)
{
    group->sampled_at = clock_now();

    int error = group_start(group);

    if (error < 0) {
        context->cpus[cpu].broken = context->cpus[cpu].unnoticed = true;
        attempt->plan = (struct group_plan){.engine = group->engine};
        if (attempt->context == NULL)
            fail(context, attempt, error, NULL);
        return;
    }
    group->started = true;
    group->read_at = clock_now();
    for (size_t i = 0; i < group->count; i++) {
        struct evsel_cpu *evsel = &group->members[i].evsel->cpus[cpu];

        /* Only the old group has a process's children, so the count cannot go on. */
        if (context->map == NULL && evsel->group != NULL)
            scale_break(&evsel->count);
        evsel->group = group;
    }
}

/* All the slow work is done before and after, so only microseconds pass uncounted. */
static void switch_groups(struct pmu_context *context, size_t cpu, size_t wanted,
                          struct failure *attempt)
{
    struct list *groups = &context->cpus[cpu].groups;
    bool regrouped = wanted < groups->count;

    account_for_return(context, cpu);
    for (size_t i = wanted; i < groups->count; i++)
        group_stop(groups->items[i]);
    for (size_t i = 0; i < wanted; i++) {
        struct group *group = groups->items[i];

        regrouped |= !group->started;
        if (!group->started)
            start_group(context, cpu, group, attempt);
    }
    tell_listener(context, cpu);
    while (groups->count > wanted)
        retire(context, cpu, groups->count - 1);
    for (size_t i = 0; regrouped && i < context->evsels.count; i++)
        scale_regroup(&((struct evsel *)context->evsels.items[i])->cpus[cpu].count,
                      context->pmu->general > 0 && context->map != NULL ? wanted : 1,
                      context_is_hosts(context));

    /* A yielding group that did not get on at once must go before it gets anybody's turn. */
    for (size_t i = 0; context->pmu->general > 0 && i < wanted; i++) {
        struct group *group = groups->items[i];

        if (group->yields && group->started && group->round == 0) {
            struct freshness now = freshness_within(0);

            context_read(context, cpu, group, &now);
        }
    }
}

/*
 * PAPI tries a new set on the counters while it builds it, and fails if the old one is in the
 * way.  So between two sets the events cross over on the perf engine.
 */
static bool needs_bridge(struct pmu_context *context, size_t cpu)
{
    const struct list *groups = &context->cpus[cpu].groups;
    struct group_plan missing;

    for (size_t i = sort_groups(context, cpu, false, &missing); i < groups->count; i++) {
        if (((const struct group *)groups->items[i])->engine == ENGINE_PAPI)
            return missing.count > 0 && missing.engine == ENGINE_PAPI;
    }
    return false;
}

/* True if the CPU now matches the plans. */
static bool work_on_cpu(struct pmu_context *context, size_t cpu, struct failure *attempt)
{
    struct context_cpu *state = &context->cpus[cpu];

    if (state->broken || (!state->present && state->groups.count > 0)) {
        unsigned losses = state->present ? state->losses : 0;

        retire_all(context, cpu);
        if (context->map != NULL)
            cpu_maps_rescan();
        /* Counters that open and cannot be read would otherwise be reopened without a pause. */
        if (losses > 1 && context->plans.count > 0)
            rest(context, losses - 2, -EIO, "its counters open, but cannot be read");
        return false;
    }
    if (!state->present)
        return true;

    bool bridging = needs_bridge(context, cpu);
    size_t wanted = sort_groups(context, cpu, bridging, &attempt->plan);

    for (size_t i = wanted; i < state->groups.count; i++) {
        if (!((const struct group *)state->groups.items[i])->started) {
            retire(context, cpu, i);
            return false;
        }
    }
    attempt->cpu = context->map != NULL ? context->map->cpus[cpu].cpu : -1;
    if (attempt->plan.count > 0) {
        size_t index = 0;

        while (index < wanted && !matches(state->groups.items[index], &attempt->plan))
            index++;

        int error = index < wanted ? 0 : add_group(context, cpu, attempt);

        if (error < 0)
            fail(context, attempt, error, NULL);
        else
            open_group(context, cpu, index < wanted ? index : state->groups.count - 1, attempt);
        return false;
    }
    switch_groups(context, cpu, wanted, attempt);
    return !bridging && !state->broken;
}

static void dequeue(struct pmu_context *context)
{
    if (!list_remove(&contexts.queued, context))
        list_remove(&contexts.resting, context);
    context->queued = false;
    context->failures = 0;
    context->retry_at = 0;
    if (context->evsels.count == 0)
        context_free(context);
}

uint64_t worker_next_retry(bool all)
{
    uint64_t due = NEVER;

    for (size_t i = 0; i < contexts.resting.count; i++) {
        const struct pmu_context *context = contexts.resting.items[i];

        if ((all || context->failures <= PATIENCE) && context->retry_at < due)
            due = context->retry_at;
    }
    return due;
}

static void wake_rested(void)
{
    for (size_t i = contexts.resting.count; i-- > 0;) {
        struct pmu_context *context = contexts.resting.items[i];

        if (context->retry_at <= clock_now())
            context_queue(context, true);
    }
}

static void close_some(void)
{
    uint64_t began = clock_now();
    size_t before = env.descriptors;

    if (group_release(closing.items[closing.count - 1]))
        closing.count--;
    if (before > env.descriptors)
        closes_are_slow = (clock_now() - began) / (before - env.descriptors) > SLOW_CLOSE;
    closes_are_slow &= closing.count > 0;
}

bool worker_step(struct failure *failure, bool thorough)
{
    failure->context = NULL;
    failure->refused = 0;
    wake_rested();
    /* Closing comes first, but for slow closes: those wait while there are descriptors to spare. */
    if (closing.count > 0 &&
        (!closes_are_slow || (thorough && contexts.queued.count == 0) ||
         (contexts.queued.count > 0 && env.descriptors >= env.descriptor_budget))) {
        close_some();
        return true;
    }
    if (contexts.queued.count == 0)
        return false;

    /* The newest first, so that a small request need not wait for a big one. */
    struct pmu_context *context = contexts.queued.items[contexts.queued.count - 1];
    size_t cpu = context->next_cpu;

    /* Stale plans could hold evsels that nobody uses. */
    assert(!context->changed);
    if (cpu >= context->cpu_count)
        dequeue(context);
    else if (work_on_cpu(context, cpu, failure) && context->next_cpu == cpu)
        context->next_cpu++;
    return true;
}

void worker_forget(struct target *target)
{
    for (size_t i = 0; i < catalog_pmu_count(); i++) {
        struct pmu_context *context = context_find(target, catalog_pmu(i));

        if (context == NULL)
            continue;
        assert(context->counters.count == 0);
        context_set_plans(context, NULL, 0);
        for (size_t cpu = 0; cpu < context->cpu_count; cpu++)
            retire_all(context, cpu);
        dequeue(context);
    }
}

static void follow_cpu(struct pmu_context *context, size_t index, const struct cpuset *noticed)
{
    const struct mapped_cpu *entry = &context->map->cpus[index];
    struct context_cpu *state = &context->cpus[index];
    bool box = context->pmu->kind == PMU_UNCORE;
    bool heard = noticed != NULL && cpuset_has(noticed, entry->cpu);

    /* The kernel moves a box's counters to another CPU; any others end with their CPU. */
    if (entry->present == state->present && (box || (noticed != NULL && !heard)))
        return;
    retire_all(context, index);
    /* It may leave again before we could reopen it.  A notice explains counters that just froze. */
    state->unnoticed &= context->failures > 0;
    if (state->present)
        account_for_return(context, index);
    context_set_present(context, index, entry->present);
    state->unnoticed = entry->present && !heard;
    state->back_since = entry->present ? clock_now() : 0;
    context_queue(context, true);
}

void worker_follow_cpus(const struct cpuset *noticed)
{
    for (size_t i = 0; i < contexts.all.count; i++) {
        struct pmu_context *context = contexts.all.items[i];

        context_grow(context);
        for (size_t cpu = 0; context->map != NULL && cpu < context->cpu_count; cpu++)
            follow_cpu(context, cpu, noticed);
    }
}

void worker_finish(void)
{
    while (closing.count > 0)
        close_some();
    list_clear(&closing);
}
