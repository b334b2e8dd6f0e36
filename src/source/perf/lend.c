#include "source/perf/lend.h"

#include <errno.h>

#include "source/perf/admit.h"
#include "source/perf/perf.h"
#include "source/perf/perf_counter.h"
#include "source/perf/worker.h"

int lend_check(const struct event *event, struct reason *why)
{
    int error = perf_check_attribution(event, why);

    if (error == 0 && admit_papi_forced(SCOPE_HOST, event->parts[0].pmu))
        return reason_set(why, -EOPNOTSUPP,
                          "the config says engine = papi, and PAPI's counters cannot be shared out "
                          "among tasks: use engine = auto");
    return error;
}

int lend_admit(const struct counter *candidate, struct reason *why)
{
    return perf_source.admit(candidate, why);
}

void lend_start(struct counter *counter, void (*regrouped)(size_t cpu))
{
    worker_tell(regrouped);
    perf_source.start(counter);
}

void lend_update(struct counter *counter, bool urgent)
{
    perf_source.update(counter, urgent);
}

void lend_stop(struct counter *counter)
{
    perf_source.stop(counter);
}

void lend_read(struct counter *counter, const struct freshness *fresh)
{
    perf_source.read(counter, fresh);
}

int lend_explain(const struct counter *counter, struct reason *why)
{
    return perf_source.explain(counter, why);
}

static const struct perf_part *part_of(const struct counter *counter, size_t index)
{
    return &((const struct perf_counter *)counter->data)->parts[index];
}

size_t lend_part_on(const struct counter *counter, size_t cpu)
{
    for (size_t i = 0; i < counter->event->part_count; i++) {
        const struct pmu_context *context = part_of(counter, i)->context;

        if (cpu < context->cpu_count && context->cpus[cpu].present)
            return i;
    }
    return 0;
}

int lend_descriptor(const struct counter *counter, size_t part, size_t term, size_t cpu,
                    uint64_t *group)
{
    const struct perf_part *own = part_of(counter, part);
    const struct evsel *evsel = own->evsels[term];
    const struct group *open = cpu < own->context->cpu_count ? evsel->cpus[cpu].group : NULL;

    *group = 0;
    for (size_t i = 0; open != NULL && open->engine == ENGINE_PERF && i < open->count; i++) {
        if (open->members[i].evsel == evsel) {
            *group = open->serial;
            return open->fds[i];
        }
    }
    return -1;
}

size_t lend_turns(const struct counter *counter)
{
    const struct pmu_context *context = part_of(counter, 0)->context;

    return context->pmu->general > 0 ? context->plans.count : 1;
}
