#include "source/perf/perf_counter.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include <pcp/pmapi.h>

#include "base/memory.h"
#include "source/perf/reading.h"

/* What evsels show: those of one part on one CPU, or all of the counter's. */
struct totals {
    uint64_t sum; /* for the whole counter, by how much it has risen */
    uint64_t enabled;
    uint64_t running;
    uint32_t gaps;
    bool closed;
    bool late;
    bool starved;
    /* For the whole counter only. */
    size_t present;
    size_t ran;
    bool fell;
    bool keeps_falling;
};

/* For an uncore event, :cpu=N picks the boxes of that CPU's socket. */
static bool stands_for(const struct event *event, const struct cpu_map *map, size_t index)
{
    const struct cpu_map *all = cpu_map_of(NULL);

    if (map == NULL || event->cpus == NULL)
        return true;
    if (!event->uncore)
        return cpuset_has(event->cpus, (int)index);
    for (size_t cpu = 0; cpu < all->count; cpu++) {
        if (cpuset_has(event->cpus, (int)cpu) && all->cpus[cpu].present &&
            all->cpus[cpu].place.socket == map->cpus[index].place.socket)
            return true;
    }
    return false;
}

size_t perf_counter_cost(const struct counter *counter)
{
    const struct event *event = counter->event;
    size_t cost = 0;

    for (const struct part *part = event->parts; part < event->parts + event->part_count; part++) {
        const struct pmu_context *context = context_find(counter->target, part->pmu);
        const struct cpu_map *map =
            counter->target->scope != SCOPE_PROCESS ? cpu_map_of(part->pmu) : NULL;

        for (size_t t = 0; t < part->term_count; t++) {
            const struct evsel *evsel = context_find_evsel(context, &part->terms[t].encoding);

            for (size_t cpu = 0; cpu < (map != NULL ? map->count : 1); cpu++)
                cost += (map == NULL || map->cpus[cpu].present) && stands_for(event, map, cpu) &&
                        (evsel == NULL || evsel->cpus[cpu].users == 0);
        }
    }
    return cost;
}

static void use_cpu(struct perf_part *part, size_t cpu, int change)
{
    for (size_t t = 0; t < part->part->term_count; t++)
        context_use(part->context, part->evsels[t], cpu, change);
    part->cpus[cpu].used = change > 0;
}

#define EACH_PART(part, counter)                                                                   \
    for (struct perf_part * (part) = ((struct perf_counter *)(counter)->data)->parts,              \
                            *end = (part) + (counter)->event->part_count;                          \
         (part) < end; (part)++)

void perf_counter_follow_cpus(struct counter *counter)
{
    EACH_PART (part, counter) {
        size_t known = part->cpu_count;

        part->cpu_count = part->context->cpu_count;
        part->cpus = mem_extend(part->cpus, known, part->cpu_count, sizeof(*part->cpus));
        for (size_t cpu = known; cpu < part->cpu_count; cpu++) {
            if (stands_for(counter->event, part->context->map, cpu))
                use_cpu(part, cpu, 1);
        }
    }
}

void perf_counter_new(struct counter *counter)
{
    const struct event *event = counter->event;
    struct perf_counter *own =
        mem_alloc(1, sizeof(*own) + event->part_count * sizeof(struct perf_part));

    own->cost = perf_counter_cost(counter);
    own->late_cpu = -1;
    counter->data = own;
    EACH_PART (part, counter) {
        part->part = &event->parts[part - own->parts];
        part->context = context_of(counter->target, part->part->pmu);
        list_append(&part->context->counters, counter);
        part->evsels = mem_alloc(part->part->term_count, sizeof(struct evsel *));
        for (size_t t = 0; t < part->part->term_count; t++) {
            part->evsels[t] = context_get_evsel(part->context, &part->part->terms[t].encoding);
            part->evsels[t]->snapshot |= event->snapshot;
        }
    }
    if (counter->target->scope == SCOPE_PROCESS && event->parts[0].pmu->core_type != NULL)
        own->across_cores = mem_alloc(1, sizeof(*own->across_cores));
    perf_counter_follow_cpus(counter);
}

void perf_counter_free(struct counter *counter)
{
    struct perf_counter *own = counter->data;

    EACH_PART (part, counter) {
        for (size_t cpu = 0; cpu < part->cpu_count; cpu++) {
            if (part->cpus[cpu].used)
                use_cpu(part, cpu, -1);
        }
        for (size_t t = 0; t < part->part->term_count; t++)
            context_put_evsel(part->context, part->evsels[t]);
        list_remove(&part->context->counters, counter);
        free(part->evsels);
        free(part->cpus);
    }
    free(counter->sample.values);
    free(own->across_cores);
    free(own);
}

void perf_counter_fail(struct counter *counter, int error, const char *reason)
{
    (counter->borrower_fails != NULL ? counter->borrower_fails : env.fail)(counter, error, reason);
}

const struct term *perf_counter_term(const struct counter *counter,
                                     const struct pmu_context *context, const struct evsel *evsel)
{
    EACH_PART (part, counter) {
        for (size_t t = 0; part->context == context && t < part->part->term_count; t++) {
            if (evsel == NULL || part->evsels[t] == evsel)
                return &part->part->terms[t];
        }
    }
    return NULL;
}

void perf_counter_restart(struct counter *counter)
{
    ((struct perf_counter *)counter->data)->based = false;
}

/* Without `fresh` it reads nothing. */
static struct totals add_up(const struct perf_part *part, size_t cpu, const struct freshness *fresh)
{
    const struct context_cpu *state = &part->context->cpus[cpu];
    struct totals seen = {0};

    for (size_t t = 0; t < part->part->term_count; t++) {
        const struct evsel_cpu *evsel = &part->evsels[t]->cpus[cpu];

        if (evsel->group != NULL && fresh != NULL)
            context_read(part->context, cpu, evsel->group, fresh);
        seen.sum += (uint64_t)part->part->terms[t].weight * evsel->count.total;
        seen.enabled += evsel->count.enabled;
        seen.running += evsel->count.running;
        seen.gaps += evsel->count.gaps;
        if (state->present) {
            seen.closed |= evsel->group == NULL || state->broken;
            seen.late |= scale_is_late(&evsel->count);
            seen.starved |= evsel->count.starved;
        }
    }
    return seen;
}

/* Whether every term has run on the CPU since the count was zero. */
static bool has_run(const struct perf_part *part, size_t cpu, const struct totals *seen)
{
    for (size_t t = 0; t < part->part->term_count; t++) {
        const struct group *group = part->evsels[t]->cpus[cpu].group;

        /* A cgroup or process may not run again after a regrouping, so the old group's turn counts.
         */
        if (group == NULL || (context_is_hosts(part->context) && group->running == 0))
            return false;
    }
    return seen->running != part->cpus[cpu].running;
}

static void read_cpu(struct counter *counter, struct perf_part *part, size_t cpu,
                     const struct freshness *fresh, struct totals *all)
{
    struct totals seen = add_up(part, cpu, fresh);
    struct part_cpu *own = &part->cpus[cpu];
    bool present = part->context->cpus[cpu].present;
    int64_t before = own->count.value;
    int64_t difference = (int64_t)(seen.sum - own->base);

    if (counter->event->snapshot)
        own->count.value = present ? (int64_t)seen.sum : 0;
    else
        all->keeps_falling |= !ratchet_update(&own->count, difference, fresh->now);
    all->fell |= difference < before;
    all->sum += (uint64_t)own->count.value - (uint64_t)before;
    all->enabled += (seen.enabled - own->enabled) / part->part->term_count;
    all->running += (seen.running - own->running) / part->part->term_count;
    own->ran = own->ran || has_run(part, cpu, &seen);
    own->enabled = seen.enabled;
    own->running = seen.running;

    all->gaps += seen.gaps;
    all->closed |= seen.closed;
    all->late |= seen.late;
    all->starved |= seen.starved;
    all->present += present;
    all->ran += present && own->ran;
    if ((seen.late || seen.starved) && part->context->map != NULL)
        ((struct perf_counter *)counter->data)->late_cpu = part->context->map->cpus[cpu].cpu;
}

/* Between them, a task's events on all kinds of core should have run for all of its time. */
static void scale_across_cores(struct scaled_count *count, size_t kinds, struct totals *all)
{
    uint64_t before = count->total;

    if (kinds > 1)
        all->enabled /= kinds;
    if (all->running > all->enabled)
        all->running = all->enabled;
    scale_add(count, all->sum, all->enabled, all->running);
    all->sum = count->total - before;
    all->gaps += count->gaps;
    all->late |= scale_is_late(count);
    all->starved |= count->starved;
}

static void start_from_zero(struct counter *counter, uint32_t gaps)
{
    struct perf_counter *own = counter->data;

    EACH_PART (part, counter) {
        for (size_t cpu = 0; cpu < part->cpu_count; cpu++) {
            part->cpus[cpu].base = add_up(part, cpu, NULL).sum;
            part->cpus[cpu].count = (struct ratchet){0};
            part->cpus[cpu].ran = false;
        }
    }
    own->based = true;
    own->gaps = gaps;
    own->enabled_at_zero = counter->sample.time_enabled;
    counter->sample.total = 0;
    counter->sample.complete =
        counter->target->cgroup != NULL && cgroup_is_unused(counter->target->cgroup);
    counter->sample.epoch = sample_epoch();
}

static bool is_proven(const struct counter *counter, const struct totals *all)
{
    const struct perf_counter *own = counter->data;

    if (counter->target->scope == SCOPE_HOST)
        return all->ran == all->present;
    /* One that has not been on a CPU has had nothing to count: its zero is true. */
    return all->ran > 0 || counter->sample.time_enabled == own->enabled_at_zero;
}

static enum sample_state judge(struct counter *counter, const struct totals *all)
{
    struct perf_counter *own = counter->data;
    uint64_t total = (uint64_t)counter->sample.total + all->sum;
    bool overflowed = total > INT64_MAX && !counter->event->snapshot;

    counter->sample.total = (int64_t)total;
    own->error = all->present == 0 ? -EOPNOTSUPP : -ERANGE;
    if (all->closed)
        return SAMPLE_STARTING;
    if (all->present == 0)
        return SAMPLE_FAILED;
    if (all->starved)
        return SAMPLE_STARVED;
    if (!own->based || all->gaps != own->gaps || overflowed) {
        start_from_zero(counter, all->gaps);
        return SAMPLE_UNPROVEN;
    }
    own->negative = all->keeps_falling || (own->negative && (all->fell || all->sum == 0));
    if (own->negative) {
        start_from_zero(counter, all->gaps);
        return SAMPLE_FAILED;
    }
    if (all->late)
        return SAMPLE_WAITING;
    return is_proven(counter, all) ? SAMPLE_VALID : SAMPLE_UNPROVEN;
}

void perf_counter_read(struct counter *counter, const struct freshness *fresh)
{
    struct perf_counter *own = counter->data;
    struct sample *sample = &counter->sample;
    struct totals all = {0};

    own->late_cpu = -1;
    EACH_PART (part, counter) {
        for (size_t cpu = 0; cpu < part->cpu_count; cpu++) {
            if (part->cpus[cpu].used)
                read_cpu(counter, part, cpu, fresh, &all);
        }
    }
    if (own->across_cores != NULL)
        scale_across_cores(own->across_cores, counter->event->part_count, &all);
    /* Until it first has a zero, the times are those of other events that share its evsels. */
    if (sample->epoch != 0) {
        sample->time_enabled += all.enabled;
        sample->time_running += all.running;
    }
    sample->state = judge(counter, &all);
    sample->engine =
        own->parts[0].context->engine == ENGINE_PAPI && !counter->sweep ? "papi" : "perf";
    own->had_value |= sample->state == SAMPLE_VALID;
}

void perf_counter_split(struct counter *counter)
{
    struct sample *sample = &counter->sample;
    size_t count = 0;

    EACH_PART (part, counter) {
        for (size_t cpu = 0; cpu < part->cpu_count; cpu++) {
            if (!part->cpus[cpu].used)
                continue;
            if (count == sample->value_count)
                sample->values =
                    mem_resize(sample->values, ++sample->value_count, sizeof(*sample->values));
            sample->values[count++] = (struct sample_value){
                .instance = cpu_map_instance(part->context->pmu, cpu),
                .node = part->context->map->cpus[cpu].place.node,
                .present = part->context->cpus[cpu].present,
                .value = part->cpus[cpu].count.value,
            };
        }
    }
}

int perf_counter_explain(const struct counter *counter, struct reason *why)
{
    const struct perf_counter *own = counter->data;
    char place[32] = "";

    if (own->late_cpu >= 0)
        (void)snprintf(place, sizeof(place), " on cpu%d", own->late_cpu);
    switch (counter->sample.state) {
    case SAMPLE_STARTING:
        EACH_PART (part, counter) {
            if (part->context->failures > 0 && part->context->error < 0)
                return reason_set(why, part->context->error, "%s", part->context->reason);
        }
        return reason_set(why, PM_ERR_AGAIN, "its counters are still being opened");
    case SAMPLE_STARVED:
        return reason_set(why, -EBUSY,
                          "starved: it has had no counter for over a second%s, as when another "
                          "program pins them all",
                          place);
    case SAMPLE_FAILED:
        return reason_set(why, own->error, "%s",
                          own->error == -ERANGE
                              ? DIFFERENCE_FALLS
                              : "none of its CPUs is online and allowed by [agent] cpus");
    default:
        return reason_set(why, -EBUSY, "it is waiting for its turn on the counters%s", place);
    }
}
