#include "source/perf/recover.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "source/perf/admit.h"
#include "source/perf/arrange.h"
#include "source/perf/perf_counter.h"

#define SEARCH_TIME (50 * MILLISECOND)

enum {
    CONFLICT_LIMIT = 32,
    TRIES = 3, /* for an error that may pass */
};

enum victims {
    ANY_COUNTER,
    NEW_COUNTERS, /* that have not had a value yet */
    NEWEST_COUNTER,
};

static bool is_new(const struct counter *counter)
{
    return !((const struct perf_counter *)counter->data)->had_value;
}

/* The events of one {A,B} start together or not at all. */
static void fail_with_braces(struct counter *counter, int error, const char *reason)
{
    const struct list *others = &counter->target->counters;

    for (size_t i = 0; counter->braces != 0 && i < others->count; i++) {
        struct counter *other = others->items[i];

        if (other != counter && other->braces == counter->braces &&
            other->state == COUNTER_RUNNING && other->source == counter->source && is_new(other))
            perf_counter_fail(other, error, reason);
    }
    perf_counter_fail(counter, error, reason);
}

/* Of those that need the evsel; with none, of all in the context.  False if there were none. */
static bool fail_counters(const struct pmu_context *context, const struct evsel *evsel,
                          enum victims victims, int error, const char *reason)
{
    const struct list *counters = &context->counters;
    bool any = false;

    for (size_t i = counters->count; i > 0 && !(any && victims == NEWEST_COUNTER);) {
        struct counter *counter = counters->items[--i];

        if (perf_counter_term(counter, context, evsel) == NULL ||
            (victims != ANY_COUNTER && !is_new(counter)))
            continue;
        if (context_is_hosts(context) && !counter->sweep && counter->borrower_fails == NULL)
            log_warning("system.%s: %s", counter->event->name, reason);
        fail_with_braces(counter, error, reason);
        i = counters->count;
        any = true;
    }
    return any;
}

/* The planner knew of the conflict, so only braces can have kept these evsels together. */
static bool refuse_braces(const struct failure *failure)
{
    struct reason why;

    (void)reason_set(&why, 0,
                     "the events between the braces do not fit together on the counters of %s that "
                     "can take them",
                     failure->context->pmu->name);
    return fail_counters(failure->context, failure->plan.evsels[failure->refused], NEW_COUNTERS,
                         -EBUSY, why.text) ||
           fail_counters(failure->context, NULL, NEWEST_COUNTER, -EBUSY, why.text);
}

/*
 * If the refused evsel opens alone, it is its company that the kernel objects to.  Finds the
 * least company that does it, as far as time allows, and remembers that.  False if it is refused
 * alone too.
 */
static bool learn_conflict(const struct failure *failure)
{
    struct conflict conflict = {.count = failure->refused + 1};
    struct limits *limits = limits_of(failure->context->pmu);
    struct list *known = &limits->conflicts;
    uint64_t until = clock_now() + SEARCH_TIME;
    int error = 0;

    for (size_t i = 0; i < conflict.count; i++) {
        conflict.encodings[i] = failure->plan.evsels[i]->encoding;
        conflict.encodings[i].papi_name = NULL;
    }
    if (failure->refused == 0 ||
        perf_probe(&conflict.encodings[failure->refused], 1, failure->cpu, &error) == 0)
        return false;
    for (size_t i = conflict.count - 1; i-- > 0 && conflict.count > 2 && clock_now() < until;) {
        struct conflict smaller = conflict;

        smaller.count--;
        memmove(smaller.encodings + i, smaller.encodings + i + 1,
                (smaller.count - i) * sizeof(struct encoding));
        if (perf_probe(smaller.encodings, smaller.count, failure->cpu, &error) == smaller.count - 1)
            conflict = smaller;
    }
    for (size_t i = 0; i < known->count; i++) {
        if (memcmp(known->items[i], &conflict, sizeof(conflict)) == 0)
            return refuse_braces(failure);
    }
    /* Dozens of offcore events conflict in thousands of ways, so smaller groups serve better. */
    if (known->count == CONFLICT_LIMIT) {
        list_free_items(known);
        limits->general -= limits->general > 1;
        limits->learnt_at = clock_now();
    }
    list_append(known, memcpy(mem_alloc(1, sizeof(conflict)), &conflict, sizeof(conflict)));
    contexts_replan(failure->context->pmu);
    return true;
}

static void take_papi_failure(const struct failure *failure)
{
    const struct pmu_context *context = failure->context;
    struct reason why;

    (void)reason_set(
        &why, 0, "PAPI cannot build its event set on cpu%d (%s)%s", failure->cpu,
        strerror(-failure->error),
        env.config->engine == ENGINE_CHOICE_PAPI ? ", and the config says engine = papi" : "");
    if (env.config->engine != ENGINE_CHOICE_PAPI)
        arrange_give_up_papi(why.text);
    else if (!fail_counters(context, NULL, NEWEST_COUNTER, context->error, why.text) &&
             context->failures >= TRIES)
        fail_counters(context, NULL, ANY_COUNTER, context->error, why.text);
}

static bool take_process_failure(const struct failure *failure, const struct evsel *evsel)
{
    const struct pmu_context *context = failure->context;

    if (failure->error == -ESRCH) {
        fail_counters(context, evsel, ANY_COUNTER, -ESRCH,
                      "the process ended before it could be counted");
    } else if (failure->error == -EMFILE) {
        fail_counters(context, evsel, ANY_COUNTER, -EMFILE,
                      "it needs a descriptor for each thread, which is more than the quota or the "
                      "budget has left: see [limits] user_descriptors and descriptors");
    } else {
        return (failure->error == -EINVAL || failure->error == -ENOSPC) && failure->refused > 0 &&
               refuse_braces(failure);
    }
    return true;
}

void recover_from_failure(const struct failure *failure)
{
    const struct pmu_context *context = failure->context;
    const struct evsel *evsel = failure->plan.count ? failure->plan.evsels[failure->refused] : NULL;
    const struct cgroup *cgroup = context->target->cgroup;
    bool may_pass = context->error == -EBUSY || context->error == -EMFILE;
    struct reason why;

    if (context->target->process != NULL && take_process_failure(failure, evsel))
        return;
    if (failure->plan.engine == ENGINE_PAPI) {
        take_papi_failure(failure);
    } else if (cgroup != NULL && failure->error == -ENOENT) {
        int error = cgroup_explain_missing(cgroup, &why);

        fail_counters(context, NULL, ANY_COUNTER, error, why.text);
    } else if ((failure->error == -EINVAL || failure->error == -ENOSPC) && evsel != NULL &&
               learn_conflict(failure)) {
        return;
    } else if (evsel != NULL && context->error == -EOPNOTSUPP && context->pmu->core_type != NULL) {
        /* Even one that has counted, since this kind of core may have come online after it started.
         */
        fail_counters(context, evsel, ANY_COUNTER, context->error, context->reason);
    } else if (!may_pass || context->failures >= TRIES) {
        /* What was counting goes on in its old groups, and the context tries again by itself. */
        if (!fail_counters(context, evsel, NEW_COUNTERS, context->error, context->reason) &&

            !fail_counters(context, NULL, NEWEST_COUNTER, context->error, context->reason) &&
            context->failures == TRIES)
            log_warning("cannot open counters on cpu%d, and will keep trying: %s", failure->cpu,
                        context->reason);
    }
}

static struct usage usage_of(const struct pmu_context *context, const struct group_plan *plan)
{
    const struct list *counters = &context->counters;
    struct usage usage = {(unsigned)plan->count, 0};

    for (size_t i = 0; i < plan->count && !limits_of(context->pmu)->fixed_taken; i++) {
        for (size_t w = 0; w < counters->count; w++) {
            const struct term *term =
                perf_counter_term(counters->items[w], context, plan->evsels[i]);

            if (term != NULL && term->fixed != 0)
                usage.fixed |= 1U << term->fixed;
        }
    }
    return usage;
}

/* Somebody holds a counter that the group needs, as the NMI watchdog does: make groups smaller. */
static void split_stuck_group(const struct pmu_context *context, const struct group_plan *stuck)
{
    struct limits *limits = limits_of(context->pmu);
    unsigned general = usage_general(usage_of(context, stuck));
    unsigned room = general > 1 ? general - 1 : (unsigned)stuck->count - 1;

    if (room >= limits->general && (general > 1 || limits->fixed_taken))
        return;
    limits->fixed_taken |= general <= 1;
    limits->general = room < limits->general ? room : limits->general;
    limits->learnt_at = clock_now();
    log_info("a group of %zu events on %s never ran, so somebody else holds counters: planning "
             "for %u",
             stuck->count, context->pmu->name, limits->general);
    if (!env.multiplex)
        fail_counters(context, NULL, NEWEST_COUNTER, -EBUSY,
                      "it does not fit on the counters that others leave, and "
                      "papi.control.multiplex is 0");
    contexts_replan(context->pmu);
}

void recover_from_findings(struct pmu_context *context)
{
    struct findings findings = context->findings;
    struct limits *limits = limits_of(context->pmu);

    context->findings = (struct findings){0};
    if (findings.papi_lost)
        arrange_give_up_papi("a PAPI event set was lost");
    if (context->pmu->general == 0)
        return;
    if (findings.stuck.count > 0)
        split_stuck_group(context, &findings.stuck);
    /* All counters were taken, and are back: it was not the size of our groups. */
    if (findings.recovered && limits->general == 1 && context->pmu->general > 1) {
        limits_unlearn(context->pmu);
        contexts_replan(context->pmu);
    }
    if (findings.crowded && admit_evict_sweep(context) && limits->sweep_margin < limits->general) {
        limits->sweep_margin++;
        limits->learnt_at = clock_now();
    }
}
