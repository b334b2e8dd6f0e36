#include "source/perf/perf.h"

#include <errno.h>
#include <stdio.h>

#include <pcp/pmapi.h>

#include "base/clock.h"
#include "base/deadline.h"
#include "event/catalog.h"
#include "source/perf/admit.h"
#include "source/perf/arrange.h"
#include "source/perf/perf_counter.h"
#include "source/perf/recover.h"

static size_t counters_on_cpus; /* of the host and of cgroups, which hotplug matters to */

static void follow_cpus(const struct cpuset *noticed)
{
    worker_follow_cpus(noticed);
    contexts_each_counter(perf_counter_follow_cpus);
}

static void restart_on_cpus(struct counter *counter)
{
    if (counter->target->scope != SCOPE_PROCESS && !counter->event->uncore)
        perf_counter_restart(counter);
}

static void init(void)
{
    cpu_maps_start(follow_cpus);
}

static void configure(void)
{
    if (cpu_maps_restrict(env.config->cpus_given ? &env.config->cpus : NULL))
        contexts_each_counter(restart_on_cpus);
    contexts_replan(NULL);
}

int perf_check_attribution(const struct event *event, struct reason *why)
{
    if (event->uncore || event->snapshot || event->whole_cores)
        return reason_set(why, -EOPNOTSUPP,
                          "the hardware cannot tell whose it is: it is counted for the host only");
    return event->partial ? reason_set(why, -EOPNOTSUPP, "%s", event->reason) : 0;
}

static int serves(const struct event *event, enum scope scope, struct reason *why)
{
    if (event->part_count == 0 || scope_has_tasks(scope) ||
        (scope == SCOPE_CGROUP && env.config->cgroup_source == CGROUP_SOURCE_BPF))
        return 0;
    if (scope == SCOPE_HOST)
        return 1;
    if (perf_check_attribution(event, why) < 0)
        return -EOPNOTSUPP;
    if (scope == SCOPE_PROCESS && event->cpus != NULL)
        return reason_set(why, -EOPNOTSUPP,
                          "a process is counted on every CPU: use an event without :cpu=, "
                          "and not of one kind of core");
    return 1;
}

/* Nothing can be opened for cgroups that are still to come. */
static bool is_placeholder(const struct counter *counter)
{
    return counter->target->instance == INSTANCE_NEW_CGROUPS;
}

static int admit(const struct counter *candidate, struct reason *why)
{
    if (is_placeholder(candidate))
        return 0;
    /* From here on hotplug is heard of, so the maps cannot go stale while their CPUs are opened. */
    if (candidate->target->scope != SCOPE_PROCESS)
        cpu_maps_listen(true);
    env.wake();
    return admit_check(candidate, why);
}

static void update(struct counter *counter, bool urgent)
{
    const struct perf_counter *own = counter->data;

    if (is_placeholder(counter))
        return;
    admit_track_sweep(counter, counter->sweep);
    for (size_t i = 0; i < counter->event->part_count; i++) {
        struct pmu_context *context = own->parts[i].context;

        if (urgent || (context->pmu->general > 0 && context->plans.count > 1))
            context_replan(context);
    }
}

static void start(struct counter *counter)
{
    counter->sample.engine = "perf";
    if (is_placeholder(counter))
        return;
    perf_counter_new(counter);
    counters_on_cpus += counter->target->scope != SCOPE_PROCESS;
    update(counter, true);
}

static void stop(struct counter *counter)
{
    if (is_placeholder(counter))
        return;
    update(counter, true);
    admit_track_sweep(counter, false);
    counters_on_cpus -= counter->target->scope != SCOPE_PROCESS;
    perf_counter_free(counter);
}

static void read_counter(struct counter *counter, const struct freshness *fresh)
{
    static uint64_t checked_in;

    if (is_placeholder(counter)) {
        counter->sample.state = SAMPLE_VALID;
        return;
    }
    if (counter->target->scope != SCOPE_PROCESS && checked_in != fresh->round) {
        checked_in = fresh->round;
        cpu_maps_check();
    }
    perf_counter_read(counter, fresh);
}

static const struct pmu *kind_of_core(size_t cpu)
{
    for (size_t i = 0; i < catalog_pmu_count(); i++) {
        const struct pmu *pmu = catalog_pmu(i);

        if (pmu->kind == PMU_CORE && pmu->core_type != NULL && cpu < cpu_map_of(pmu)->count &&
            cpu_map_of(pmu)->cpus[cpu].present)
            return pmu;
    }
    return NULL;
}

/* A PMU with several boxes in a socket, as AMD's L3 has, numbers them. */
static void name_box(const struct pmu *pmu, size_t index, char *name, size_t size)
{
    const struct cpu_map *map = cpu_map_of(pmu);
    int socket = map->cpus[index].place.socket;
    size_t before = 0;
    size_t all = 0;

    for (size_t i = 0; i < map->count; i++) {
        all += map->cpus[i].place.socket == socket;
        before += i < index && map->cpus[i].place.socket == socket;
    }
    if (all > 1)
        (void)snprintf(name, size, "socket%d.%s.%zu", socket, pmu->name, before);
    else
        (void)snprintf(name, size, "socket%d.%s", socket, pmu->name);
}

static void places(place_visitor *visit, void *context)
{
    const struct cpu_map *map = cpu_map_of(NULL);
    char name[320];

    cpu_maps_check();
    for (size_t cpu = 0; cpu < map->count; cpu++) {
        (void)snprintf(name, sizeof(name), "cpu%zu", cpu);
        if (map->cpus[cpu].present)
            visit(&(struct place){(int)cpu, name, map->cpus[cpu].place, kind_of_core(cpu)},
                  context);
    }
    for (size_t p = 0; p < catalog_pmu_count(); p++) {
        const struct pmu *pmu = catalog_pmu(p);

        map = pmu->kind == PMU_UNCORE ? cpu_map_of(pmu) : NULL;
        for (size_t i = 0; map != NULL && i < map->count; i++) {
            name_box(pmu, i, name, sizeof(name));
            if (map->cpus[i].present)
                visit(&(struct place){cpu_map_instance(pmu, i), name, map->cpus[i].place, pmu},
                      context);
        }
    }
}

static uint64_t work(enum work kind)
{
    struct failure failure;

    for (;;) {
        if (deadline_passed())
            return 0;
        for (struct pmu_context *context; (context = contexts_take_findings()) != NULL;)
            recover_from_findings(context);
        if (!arrange_changed())
            return 0;
        if (!worker_step(&failure, kind != WORK_FOR_FETCH))
            break;
        if (failure.context != NULL)
            recover_from_failure(&failure);
    }
    cpu_maps_listen(counters_on_cpus > 0);

    uint64_t review = kind == WORK_IN_BACKGROUND ? arrange_review() : NEVER;
    uint64_t retry = worker_next_retry(kind == WORK_IN_BACKGROUND);

    return review < retry ? review : retry;
}

static void finish(void)
{
    worker_finish();
    contexts_finish();
    cpu_maps_finish();
    arrange_finish();
    admit_finish();
    limits_finish();
}

const struct source perf_source = {
    .init = init,
    .configure = configure,
    .serves = serves,
    .admit = admit,
    .start = start,
    .update = update,
    .stop = stop,
    .forget = worker_forget,
    .read = read_counter,
    .split = perf_counter_split,
    .explain = perf_counter_explain,
    .places = places,
    .work = work,
    .finish = finish,
};
