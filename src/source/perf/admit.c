#include "source/perf/admit.h"

#include <errno.h>

#include "base/clock.h"
#include "base/deadline.h"
#include "event/library.h"
#include "source/perf/limits.h"
#include "source/perf/perf_counter.h"
#include "source/perf/plan.h"

/* Other users of a PMU come and go, so what they taught us is tried again. */
#define LIMITS_LIFE (60 * SECOND)

enum {
    SWEEP_SHARE = 8,    /* sweeps get one descriptor in this many, */
    SWEEP_MOST = 16384, /* and no more than this */
};

static struct list sweeps; /* of struct counter, the oldest first */
static size_t sweep_cost;

/* What a CPU may have to count at one moment. */
struct pressure {
    struct usage usage;
    double turns; /* if that does not fit: how many turns it takes for all to have run */
};

/* Which loads to add up.  For `target`, `loads` stands in for its own. */
struct trial {
    const struct pmu *pmu;
    const struct target *target;
    const struct loads *loads;
    bool with_sweeps;
};

static struct pressure add(struct pressure a, struct pressure b)
{
    return (struct pressure){usage_sum(a.usage, b.usage), a.turns + b.turns};
}

static struct pressure pressure_of(const struct target *target, const struct trial *trial)
{
    const struct pmu *pmu = trial->pmu;
    const struct loads *loads = target == trial->target ? trial->loads : plan_loads(target, pmu);
    struct usage usage = {0};

    if (loads != NULL)
        usage = trial->with_sweeps ? usage_sum(loads->firm.usage, loads->swept.usage)
                                   : loads->firm.usage;
    if (loads == NULL || usage.counters == 0)
        return (struct pressure){usage, 0};

    unsigned all = pmu->general + (unsigned)__builtin_popcount(usage.fixed);
    unsigned copies = all / usage.counters;

    if (copies > 0)
        return (struct pressure){usage, 1.0 / copies};
    if (target->scope == SCOPE_PROCESS || limits_of(pmu)->general < pmu->general)
        return (struct pressure){usage, (double)usage.counters / all};
    return (struct pressure){usage, (double)loads->firm.groups};
}

/* A task is in one cgroup of each level, so of several siblings only the heaviest matters. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the nest of cgroups
static struct pressure heaviest_of(const struct list *targets, const struct trial *trial)
{
    struct pressure heaviest = {{0}, 0};

    for (size_t i = 0; i < targets->count; i++) {
        const struct target *target = targets->items[i];
        struct pressure nest =
            add(pressure_of(target, trial), heaviest_of(&target->children, trial));

        if (nest.usage.counters > heaviest.usage.counters)
            heaviest = nest;
    }
    return heaviest;
}

/*
 * The kernel serves CPU-wide events before a task's, so processes only weigh on the host and on
 * cgroups where nobody may be made to share at all.
 */
static struct pressure pressure_around(const struct trial *trial)
{
    bool process = trial->target->scope == SCOPE_PROCESS;
    const struct target *target = process ? env_host() : trial->target;
    struct pressure pressure = heaviest_of(&target->children, trial);

    for (; target != NULL; target = target->parent)
        pressure = add(pressure, pressure_of(target, trial));
    if (process)
        return add(pressure, pressure_of(trial->target, trial));
    if (trial->with_sweeps)
        return add(pressure, heaviest_of(&env.targets[SCOPE_PROCESS], trial));
    return pressure;
}

unsigned admit_general_on_cpus(const struct pmu *pmu)
{
    struct trial trial = {pmu, env_host(), plan_loads(env_host(), pmu), false};

    return usage_general(pressure_around(&trial).usage);
}

bool admit_papi_forced(enum scope scope, const struct pmu *pmu)
{
    return env.config->engine == ENGINE_CHOICE_PAPI && scope == SCOPE_HOST && pmu->kind == PMU_CORE;
}

static bool sweep_fits(const struct target *target, const struct pmu *pmu,
                       const struct loads *loads)
{
    const struct limits *limits = limits_of(pmu);

    /* One that only shares others' evsels takes nothing from them. */
    if (loads->swept.groups == 0)
        return true;
    if (loads->swept.overfull || (loads->firm.groups > 1 && target->scope != SCOPE_PROCESS))
        return false;
    return usage_general(pressure_around(&(struct trial){pmu, target, loads, true}).usage) +
               limits->sweep_margin <=
           limits->general;
}

static int check_forced_papi(const struct pmu *pmu, const struct load *load, struct reason *why)
{
    struct reason off;

    if (!library_papi_on(&off))
        return reason_set(why, -EOPNOTSUPP, "the config says engine = papi, and %s", off.text);
    if (pmu->core_type != NULL)
        return reason_set(why, -EOPNOTSUPP,
                          "the config says engine = papi, and PAPI cannot count on every kind of "
                          "core of a hybrid CPU: use engine = auto");
    if (load->needs_perf)
        return reason_set(why, -EOPNOTSUPP,
                          "the config says engine = papi, and PAPI has no name for this event: use "
                          "engine = auto");
    if (load->groups > 1)
        return reason_set(why, -EBUSY,
                          "the config says engine = papi, whose one event set is full: disable "
                          "another event, or use engine = auto to share the counters");
    return 0;
}

static int check_pmu(const struct counter *candidate, const struct pmu *pmu, struct reason *why)
{
    const struct target *target = candidate->target;
    const struct limits *limits = limits_of(pmu);

    if (limits->learnt_at != 0 && clock_now() - limits->learnt_at > LIMITS_LIFE &&
        (!candidate->sweep || context_find(env_host(), pmu) == NULL))
        limits_unlearn(pmu);

    struct loads loads = plan_trial(candidate, pmu);
    int error =
        admit_papi_forced(target->scope, pmu) ? check_forced_papi(pmu, &loads.firm, why) : 0;

    if (error == 0 && candidate->sweep && !sweep_fits(target, pmu, &loads))
        error = reason_set(why, -EBUSY,
                           "no counter is free for a client that asks for many idle events: ask "
                           "for this one by itself, or enable it");
    if (error < 0 || candidate->sweep)
        return error;
    if (loads.firm.overfull && candidate->braces != 0)
        return reason_set(why, -EBUSY,
                          "the events between the braces do not fit together on the %u general "
                          "counters of %s",
                          limits->general, pmu->name);

    struct pressure pressure = pressure_around(&(struct trial){pmu, target, &loads, false});
    unsigned turns = pressure.turns < 2 ? 2 : (unsigned)(pressure.turns + 0.999);

    if (usage_general(pressure.usage) <= limits->general &&
        (loads.firm.groups <= 1 || target->scope == SCOPE_PROCESS))
        return 0;
    if (!env.multiplex)
        return reason_set(why, -EBUSY,
                          "it does not fit on the %u general counters of %s, and "
                          "papi.control.multiplex is 0",
                          limits->general, pmu->name);
    if (1.0 / turns < env.config->min_coverage - 1e-9)
        return reason_set(why, -EBUSY,
                          "sharing the counters of %s any further would leave events %.3g%% of the "
                          "time, below min_coverage (%.3g%%): disable some",
                          pmu->name, 100.0 / turns, 100 * env.config->min_coverage);
    return 0;
}

static int check_descriptors(const struct counter *candidate, struct reason *why)
{
    size_t cost = perf_counter_cost(candidate);
    size_t budget = env.descriptor_budget;
    size_t share = budget / SWEEP_SHARE < SWEEP_MOST ? budget / SWEEP_SHARE : SWEEP_MOST;
    /* Sweeps give theirs up for it. */
    size_t available = env_descriptors_free() + sweep_cost;

    if (candidate->sweep && cost > 0 &&
        (sweep_cost + cost > share || cost > env_descriptors_free()))
        return reason_set(why, -EBUSY,
                          "clients that ask for many idle events have used their share of the "
                          "descriptors: ask for this one by itself, or enable it");
    if (cost > available)
        return reason_set(why, -EMFILE,
                          "it needs %zu more descriptors, %zu in all, and the budget is %zu: raise "
                          "pmcd's hard limit on open files (now %zu) or [limits] descriptors",
                          cost, budget - available + cost, budget, env.descriptor_limit);
    return 0;
}

int admit_check(const struct counter *candidate, struct reason *why)
{
    const struct event *event = candidate->event;
    int error = 0;

    for (size_t i = 0; error == 0 && i < event->part_count; i++) {
        if (event->parts[i].pmu->general > 0)
            error = check_pmu(candidate, event->parts[i].pmu, why);
    }
    return error < 0 ? error : check_descriptors(candidate, why);
}

void admit_track_sweep(struct counter *counter, bool sweep)
{
    struct perf_counter *own = counter->data;

    if (own->in_sweeps == sweep)
        return;
    own->in_sweeps = sweep;
    sweep_cost += sweep ? own->cost : -own->cost;
    if (sweep)
        list_append(&sweeps, counter);
    else
        list_remove(&sweeps, counter);
}

static bool still_fits(const struct counter *counter)
{
    const struct perf_counter *own = counter->data;

    if (own->cost > 0 && env.descriptors_reserved > env.descriptor_budget)
        return false;
    for (size_t i = 0; i < counter->event->part_count; i++) {
        const struct pmu *pmu = counter->event->parts[i].pmu;

        /* Without the time to see whether it fits, it goes: a sweep must do no harm. */
        if (pmu->general > 0 &&
            (deadline_long_passed() ||
             !sweep_fits(counter->target, pmu, plan_loads(counter->target, pmu))))
            return false;
    }
    return true;
}

static void evict(struct counter *counter)
{
    perf_counter_fail(counter, -EBUSY, SWEEP_GAVE_WAY);
}

void admit_review_sweeps(void)
{
    for (size_t i = sweeps.count; i-- > 0;) {
        if (!still_fits(sweeps.items[i]))
            evict(sweeps.items[i]);
    }
}

bool admit_evict_sweep(const struct pmu_context *context)
{
    for (size_t i = sweeps.count; i-- > 0;) {
        if (perf_counter_term(sweeps.items[i], context, NULL) != NULL) {
            evict(sweeps.items[i]);
            return true;
        }
    }
    return false;
}

void admit_finish(void)
{
    list_clear(&sweeps);
}
