#include "source/perf/reading.h"

#include "base/clock.h"

/* The kernel gives the next group its turn at every tick, which is 10 ms at the slowest. */
#define TURN (10 * MILLISECOND)
#define STUCK_AFTER (60 * MILLISECOND)

/*
 * An event whose CPU has been offline reads frozen, without an error, and for the host its time
 * enabled gives it away.  An uncore box may pause briefly while the kernel moves it.
 */
static bool has_frozen(const struct pmu_context *context, uint64_t enabled, uint64_t elapsed)
{
    if (!context_is_hosts(context))
        return false;
    if (context->pmu->kind == PMU_UNCORE)
        return enabled == 0 && elapsed > SECOND;
    return enabled + elapsed / 16 + 10 * MILLISECOND < elapsed;
}

static void look_for_contention(struct pmu_context *context, struct group *group, uint64_t enabled,
                                uint64_t running)
{
    group->without_turn = running > 0 ? 0 : group->without_turn + enabled;
    if (running >= enabled)
        return;
    if (group->yields) {
        context->findings.crowded = true;
        context_report_findings(context);
    } else if (group->count > 1 && context->map != NULL &&
               group->without_turn >= STUCK_AFTER + TURN * context->plans.count) {
        group->without_turn = 0;
        context->findings.stuck.count = group->count;
        for (size_t i = 0; i < group->count; i++)
            context->findings.stuck.evsels[i] = group->members[i].evsel;
        context_report_findings(context);
    }
}

static void add_to_counts(struct pmu_context *context, size_t cpu, struct group *group,
                          const struct reading *reading)
{
    uint64_t enabled = reading->enabled - group->enabled;
    uint64_t running = reading->running - group->running;
    /* A task's event for one kind of core rests while it is on another: their sum is scaled. */
    bool unscaled = context->target->process != NULL && context->pmu->core_type != NULL;

    for (size_t i = 0; i < group->count; i++) {
        struct member *member = &group->members[i];
        struct scaled_count *scaled = &member->evsel->cpus[cpu].count;
        uint64_t count = reading->counts[i] - member->count;
        bool was_starved = scaled->starved;

        member->count = reading->counts[i];
        if ((int64_t)count < 0 && !member->evsel->snapshot) {
            scale_break(scaled);
            count = 0;
        }
        scale_add(scaled, count, unscaled ? running : enabled, running);
        if (unscaled)
            scaled->enabled += enabled - running;
        if (member->evsel->snapshot)
            scaled->total = member->count;
        if (was_starved && !scaled->starved) {
            context->findings.recovered = true;
            context_report_findings(context);
        }
    }
    group->enabled = reading->enabled;
    group->running = reading->running;
    look_for_contention(context, group, enabled, running);
}

static enum group_health take_reading(struct pmu_context *context, size_t cpu, struct group *group)
{
    struct reading reading;
    enum group_health health = group_read(group, &reading);

    /* The times of a task that is running just then can be a moment behind those last read. */
    if (health != GROUP_LOST) {
        reading.enabled = reading.enabled > group->enabled ? reading.enabled : group->enabled;
        reading.running = reading.running > group->running ? reading.running : group->running;
        add_to_counts(context, cpu, group, &reading);
    }
    for (size_t i = 0; health == GROUP_LOST && i < group->count; i++)
        scale_break(&group->members[i].evsel->cpus[cpu].count);
    if (health != GROUP_ALIVE && group->engine == ENGINE_PAPI) {
        context->findings.papi_lost = true;
        context_report_findings(context);
    }
    return health;
}

static void mark_broken(struct pmu_context *context, size_t cpu, bool unnoticed)
{
    context->cpus[cpu].broken = true;
    context->cpus[cpu].unnoticed |= unnoticed;
    context_queue(context, false);
}

void context_read(struct pmu_context *context, size_t cpu, struct group *group,
                  const struct freshness *fresh)
{
    if (group->round == fresh->round || group->sampled_at > fresh->since ||
        context->cpus[cpu].broken)
        return;

    uint64_t elapsed = fresh->now > group->read_at ? fresh->now - group->read_at : 0;
    uint64_t enabled = group->enabled;
    enum group_health health = take_reading(context, cpu, group);

    group->round = fresh->round;
    group->sampled_at = fresh->now;
    group->read_at = clock_now();
    if (health == GROUP_LOST)
        context->cpus[cpu].losses++;
    else if (enabled != 0)
        context->cpus[cpu].losses = 0;
    if (health != GROUP_ALIVE || has_frozen(context, group->enabled - enabled, elapsed))
        mark_broken(context, cpu, health != GROUP_LOST);
}

void context_read_last(struct pmu_context *context, size_t cpu, struct group *group)
{
    struct context_cpu *state = &context->cpus[cpu];

    if (take_reading(context, cpu, group) == GROUP_ENDED && !state->broken)
        mark_broken(context, cpu, true);
}

void context_read_all(struct pmu_context *context, const struct freshness *fresh)
{
    for (size_t cpu = 0; cpu < context->cpu_count; cpu++) {
        const struct list *groups = &context->cpus[cpu].groups;

        for (size_t i = 0; i < groups->count; i++) {
            struct group *group = groups->items[i];

            if (group->started)
                context_read(context, cpu, group, fresh);
        }
    }
}
