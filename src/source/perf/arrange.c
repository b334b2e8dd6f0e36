#include "source/perf/arrange.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/deadline.h"
#include "event/library.h"
#include "source/perf/admit.h"
#include "source/perf/limits.h"
#include "source/perf/plan.h"
#include "source/perf/reading.h"

#define REVIEW_AFTER (200 * MILLISECOND)

enum {
    PAPI_LEAVES_FREE = 2 /* general counters: its sets are pinned, and outrank everybody else's */
};

static bool papi_given_up;
static uint64_t review_at = NEVER;

static enum engine choose_engine(const struct pmu_context *context)
{
    const struct pmu *pmu = context->pmu;
    const struct load *firm = &context->loads.firm;

    if (!context_is_hosts(context) || pmu->kind != PMU_CORE || pmu->core_type != NULL ||
        firm->groups != 1 || firm->needs_perf || !library_papi_on(NULL))
        return ENGINE_PERF;
    if (admit_papi_forced(context->target->scope, pmu))
        return ENGINE_PAPI;
    if (env.config->engine == ENGINE_CHOICE_PERF || papi_given_up ||
        admit_general_on_cpus(pmu) + PAPI_LEAVES_FREE > limits_of(pmu)->general)
        return ENGINE_PERF;
    /* Each set has its clock, which takes one more descriptor. */
    return context->cpu_count <= env_descriptors_free() ? ENGINE_PAPI : ENGINE_PERF;
}

static void arrange(struct pmu_context *context)
{
    struct group_plan *plans = plan_groups(context);
    size_t count = context->loads.firm.groups + context->loads.swept.groups;

    context->changed = false;
    context->engine = choose_engine(context);
    for (size_t i = 0; i < count; i++) {
        plans[i].yields = i >= context->loads.firm.groups;
        plans[i].engine = plans[i].yields ? ENGINE_PERF : context->engine;
    }
    context_set_plans(context, plans, count);
    if (count > 0 && context->pmu->general > 0 && context_is_hosts(context))
        review_at = clock_now() + REVIEW_AFTER;
    free(plans);
}

bool arrange_changed(void)
{
    struct list *changed = &contexts.changed;
    size_t done = 0;

    if (changed->count == 0)
        return true;
    admit_review_sweeps();
    while (done < changed->count && (done == 0 || !deadline_long_passed()))
        arrange(changed->items[done++]);
    changed->count -= done;
    memmove(changed->items, changed->items + done, changed->count * sizeof(void *));
    return changed->count == 0;
}

uint64_t arrange_review(void)
{
    if (review_at > clock_now() && contexts.all.count > 0)
        return review_at;

    struct freshness fresh = freshness_within(0);

    for (size_t i = 0; i < contexts.all.count; i++) {
        struct pmu_context *context = contexts.all.items[i];

        if (context_is_hosts(context) && context->pmu->general > 0)
            context_read_all(context, &fresh);
    }
    review_at = NEVER;
    return review_at;
}

void arrange_give_up_papi(const char *reason)
{
    if (papi_given_up || env.config->engine == ENGINE_CHOICE_PAPI)
        return;
    log_info("staying with the perf engine from now on: %s", reason);
    papi_given_up = true;
    contexts_replan(NULL);
}

void arrange_finish(void)
{
    papi_given_up = false;
    review_at = NEVER;
}
