#include "client/verify/trial.h"

#include "base/memory.h"
#include "client/attachment.h"
#include "client/counts.h"
#include "client/seconds.h"
#include "client/verify/peer.h"

static const double WORK_TIME = 0.15;
/* Forty turns at the slowest tick, with room for the one at each end that an estimate misjudges. */
static const double MULTIPLEXED_WORK_TIME = 0.4;
static const double MULTIPLEXED_TOLERANCE = 0.09;
static const uint64_t PAUSE = 75 * MILLISECOND;

static struct attachment attachment;

void trial_abandon(void)
{
    attachment_close(&attachment);
}

/* More events than there are counters, from the few that every PMU has. */
static void add_rivals(struct counts *counts, const char *scope)
{
    static const char *const events[] = {"cycles", "instructions", "branches", "branch-misses"};
    static const char *const qualifiers[] = {"", ":u", ":k", ":H", ":uH", ":kH"};
    static const size_t beyond = 4;
    struct list rivals = {0};
    long double counters = 0;

    context_number("papi.available.num_counters", &counters);
    for (size_t i = 0; i < COUNT_OF(events) * COUNT_OF(qualifiers) && i < (size_t)counters + beyond;
         i++) {
        char *entry = mem_printf("%s%s", events[i / COUNT_OF(qualifiers)],
                                 qualifiers[i % COUNT_OF(qualifiers)]);

        free(definitions_of(entry, &rivals));
        free(entry);
    }
    for (size_t i = 0; i < rivals.count; i++)
        counts_add(counts, scope, rivals.items[i]);
    definitions_free(&rivals);
}

/* NULL, or why the scope cannot have the worker, to free(). */
static char *attach(const struct worker *worker, const char *scope)
{
    if (strcmp(scope, "proc") == 0)
        return attachment_open_task(&attachment, worker->pid);
    if (strcmp(scope, "cgroup") != 0)
        return NULL;
    return worker->no_cgroup != NULL ? mem_strdup(worker->no_cgroup)
                                     : attachment_open_cgroup(&attachment, worker->cgroup);
}

/* NULL, or why there is no value. */
static const char *gain_of(const struct trial *trial, const struct count *count, long double *gain)
{
    const char *scope = count->scope;
    const char *reason = count->dropped ? count->reason : NULL;

    if (strcmp(scope, "uncore") == 0 && count->rates.count > 0) {
        *gain = 0;
        for (size_t i = 0; i < count->rates.count && reason == NULL; i++) {
            long double box = 0;

            reason = count_gain(count, count->rates.traces[i].instance, &box);
            *gain += box;
        }
        return reason;
    }
    if (strcmp(scope, "percommand") == 0)
        return count_gain(count, metric_instance(&count->metric, trial->worker->name), gain);
    return count_gain(count,
                      strcmp(scope, "percpu") == 0    ? trial->cpu
                      : strcmp(scope, "pernode") == 0 ? trial->node
                      : strcmp(scope, "cgroup") == 0  ? attachment.instance
                      : scope_is_of_tasks(scope)      ? trial->worker->pid
                                                      : (int)PM_IN_NULL,
                      gain);
}

/* Keeps the higher of the rates that the host has had while the worker rested. */
static void watch_background(const struct trial *trial, struct counts *counts,
                             struct count *const *own, struct check *checks)
{
    counts_begin_interval(counts);
    clock_sleep(PAUSE);
    counts_end_interval(counts);
    for (size_t i = 0; trial->scopes[i] != NULL; i++) {
        long double gain = 0;

        if (own[i] != NULL && gain_of(trial, own[i], &gain) == NULL &&
            gain / count_seconds(own[i]) > checks[i].background)
            checks[i].background = gain / count_seconds(own[i]);
    }
    counts_begin_interval(counts);
}

static void take_figures(const struct trial *trial, const struct count *count, struct check *check)
{
    char *instance = event_instance(count->scope, count->mode, count->name);
    char *engine = count->dropped ? NULL : context_string("papi.event.engine", instance);
    const char *reason = gain_of(trial, count, &check->measured);

    snprintf(check->engine, sizeof check->engine, "%s", engine != NULL ? engine : "");
    check->coverage = count->coverage;
    if (reason != NULL) {
        check->measured = -1;
        check_skip(check, reason);
    } else if (count->coverage == 0) {
        check_skip(check, "the event had no counter while the work ran");
    } else if (trial->multiplexed && count->coverage > 0.99) {
        check_skip(check, "the event could not be made to take turns with others");
    } else if (count->coverage >= 0 && count->coverage <= 0.99) {
        check->tolerance += MULTIPLEXED_TOLERANCE;
    }
    free(engine);
    free(instance);
}

static void measure(const struct trial *trial, struct counts *counts, struct count *const *own,
                    struct check *checks)
{
    bool of_host = !scope_is_of_tasks(trial->scopes[0]);
    struct peer peer = {0};

    if (of_host)
        watch_background(trial, counts, own, checks);
    if (strcmp(trial->scopes[0], "proc") == 0 && !trial->multiplexed &&
        trial->workload->for_perf != NULL)
        peer_start(&peer, trial->workload->for_perf, trial->worker->pid);

    double began = seconds_now();
    uint64_t expected = worker_run(trial->worker, trial->workload,
                                   trial->multiplexed ? MULTIPLEXED_WORK_TIME : WORK_TIME);

    counts_end_interval(counts);

    double seconds = seconds_now() - began;

    checks[0].by_perf = peer_finish(&peer);
    for (size_t i = 0; trial->scopes[i] != NULL; i++) {
        checks[i].expected = (long double)expected;
        if (own[i] != NULL)
            take_figures(trial, own[i], &checks[i]);
    }
    if (of_host)
        watch_background(trial, counts, own, checks);
    for (size_t i = 0; trial->scopes[i] != NULL; i++) {
        checks[i].background *= seconds;
        if (checks[i].verdict != VERDICT_SKIPPED)
            check_judge(&checks[i]);
    }
}

void trial_run(const struct trial *trial, struct check checks[TRIAL_SCOPES])
{
    struct count *own[TRIAL_SCOPES] = {0};
    struct counts counts = {0};
    struct list events = {0};
    char *unknown = definitions_of(trial->entry, &events);
    const struct definition *event = unknown == NULL ? events.items[0] : NULL;
    const char *rivals_scope = strcmp(trial->scopes[0], "proc") == 0 ? "proc" : "system";
    bool any = false;

    for (size_t i = 0; trial->scopes[i] != NULL; i++) {
        char *failure =
            unknown == NULL ? attach(trial->worker, trial->scopes[i]) : mem_strdup(unknown);

        checks[i] = (struct check){.workload = trial->workload->name,
                                   .scope = trial->scopes[i],
                                   .cpu = trial->cpu,
                                   .multiplexed = trial->multiplexed,
                                   .expected = -1,
                                   .measured = -1,
                                   .by_perf = -1,
                                   .coverage = -1,
                                   .tolerance = trial->workload->tolerance};
        snprintf(checks[i].event, sizeof checks[i].event, "%s", trial->entry);
        if (failure != NULL)
            check_skip(&checks[i], failure);
        else
            own[i] = counts_add(&counts, trial->scopes[i], event);
        free(failure);
    }
    if (trial->multiplexed)
        add_rivals(&counts, rivals_scope);
    counts_start(&counts);
    for (size_t i = 0; trial->scopes[i] != NULL; i++) {
        if (own[i] != NULL && own[i]->dropped)
            check_skip(&checks[i], own[i]->reason);
        any |= checks[i].verdict != VERDICT_SKIPPED;
    }
    if (any)
        measure(trial, &counts, own, checks);
    counts_free(&counts);
    definitions_free(&events);
    free(unknown);
    trial_abandon();
    context_reconnect();
}
