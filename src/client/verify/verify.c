/* pcp papi verify: has the running agent count workloads whose counts are known. */
#include <signal.h>
#include <unistd.h>

#include "base/memory.h"
#include "client/counts.h"
#include "client/failure.h"
#include "client/seconds.h"
#include "client/subcommands.h"
#include "client/verify/findings.h"
#include "client/verify/trial.h"

/* A burst of other work spoils one trial; a fault spoils them all. */
enum {
    TRIES = 3
};
static const double LAST_RETRY = 14; /* seconds after the start */

/* Apart, since beside the BPF source PAPI would not be used, and a process takes its own counters.
 */
static const char *const host_scopes[] = {"system", "percpu", "pernode", NULL};
static const char *const shared_scopes[] = {"cgroup", "perprocess", "perthread", "percommand",
                                            NULL};
static const char *const attached_scopes[] = {"proc", NULL};
static const char *const box_scopes[] = {"system", "uncore", NULL};
static const char *const total_scopes[] = {"system", NULL};

static struct worker worker;
static struct findings findings;
static double started_at;

static void tidy(void)
{
    trial_abandon();
    worker_stop(&worker);
}

static sigset_t stopping_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    return signals;
}

/* Each scope keeps its first pass; failing that, a failure stands over a skip. */
static void run_trial(const struct trial *trial, struct check checks[TRIAL_SCOPES])
{
    sigset_t signals = stopping_signals();
    bool again = true;

    for (int try = 0; again && try < TRIES && (try == 0 || seconds_now() < started_at + LAST_RETRY);
         try++) {
        struct check latest[TRIAL_SCOPES];

        if (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
            die("interrupted");
        trial_run(trial, latest);
        again = false;
        for (size_t i = 0; trial->scopes[i] != NULL; i++) {
            if (try == 0 ||
                (checks[i].verdict != VERDICT_OK && latest[i].verdict != VERDICT_SKIPPED))
                checks[i] = latest[i];
            again |= checks[i].verdict == VERDICT_FAILED;
        }
    }
}

static void report_trial(struct trial trial, const char *const *scopes, bool multiplexed)
{
    struct check checks[TRIAL_SCOPES];

    trial.scopes = scopes;
    trial.multiplexed = multiplexed;
    run_trial(&trial, checks);
    for (size_t i = 0; scopes[i] != NULL; i++)
        findings_add(&findings, &checks[i]);
}

/* NULL if the host can count it; else why not, to free().  It is started, but not for long. */
static char *try_event(const char *entry, enum reach *reach)
{
    struct list events = {0};
    struct counts counts = {0};
    char *reason = definitions_of(entry, &events);

    if (reason == NULL) {
        const struct definition *event = events.items[0];
        const struct count *count =
            counts_add(&counts, event->reach < REACHES_BOXES ? "percpu" : "system", event);

        *reach = event->reach;
        counts_start(&counts);
        reason = count->dropped ? mem_strdup(count->reason) : NULL;
    }
    counts_free(&counts);
    definitions_free(&events);
    context_reconnect();
    return reason;
}

/* NULL, or why the workload cannot be tried here, to free(). */
static char *prepare(struct trial *trial, enum reach *reach)
{
    const struct workload *workload = trial->workload;
    char *reason = NULL;

    trial->entry = workload->events[0];
    if (workload->step == NULL)
        return mem_strdup("the workload is written for x86-64 and arm64 only");
    reason = try_event(trial->entry, reach);
    for (size_t i = 1; reason != NULL && i < WORKLOAD_EVENTS && workload->events[i] != NULL; i++) {
        char *other = try_event(workload->events[i], reach);

        if (other == NULL) {
            trial->entry = workload->events[i];
            free(reason);
            reason = NULL;
        }
        free(other);
    }

    int error = reason == NULL ? worker_prepare(&worker, workload) : 0;

    if (error != 0)
        return mem_printf("cannot prepare the work: %s", strerror(error));
    /* Its code is paged in before it is counted. */
    if (reason == NULL)
        worker_run(&worker, workload, 0);
    return reason;
}

/* A further kind of core has its own events, but takes turns in the same way. */
static void verify_workload(struct trial trial, bool is_first_cpu)
{
    enum reach reach = REACHES_ANY;
    char *reason = prepare(&trial, &reach);

    if (reason != NULL) {
        struct check check = {.workload = trial.workload->name,
                              .cpu = trial.cpu,
                              .expected = -1,
                              .measured = -1,
                              .by_perf = -1,
                              .coverage = -1,
                              .tolerance = trial.workload->tolerance};

        snprintf(check.event, sizeof check.event, "%s", trial.entry);
        check_skip(&check, reason);
        findings_add(&findings, &check);
        free(reason);
    } else if (reach >= REACHES_BOXES) {
        report_trial(trial, reach == REACHES_BOXES ? box_scopes : total_scopes, false);
    } else {
        int passes = trial.workload->takes_a_counter && is_first_cpu ? 2 : 1;

        for (int multiplexed = 0; multiplexed < passes; multiplexed++) {
            report_trial(trial, host_scopes, multiplexed);
            report_trial(trial, shared_scopes, multiplexed);
            report_trial(trial, attached_scopes, multiplexed);
        }
    }
}

/* On the last CPU of each kind that the work may run on: the first ones get the interrupts. */
static void verify_cpus(void)
{
    struct list kinds = {0};
    pmLabelSet *labels = NULL;
    int cpus = context_cpus(&labels);

    for (int i = cpus; i-- > 0;) {
        struct trial trial = {&worker, .cpu = (int)labels[i].inst,
                              .node = label_number(&labels[i], "node")};
        char *kind = label_text(&labels[i], "core_type");

        kind = kind != NULL ? kind : mem_strdup("");
        if (list_find_text(&kinds, kind) < kinds.count || !worker_move(&worker, trial.cpu)) {
            free(kind);
            continue;
        }
        list_append(&kinds, kind);
        for (trial.workload = workloads; trial.workload < workloads + workload_count;
             trial.workload++)
            if (kinds.count == 1 || trial.workload->takes_a_counter)
                verify_workload(trial, kinds.count == 1);
    }
    if (kinds.count == 0)
        die("this process may run on none of the CPUs that the agent counts on");
    list_free_items(&kinds);
    pmFreeLabelSets(labels, cpus);
}

int run_verify(int argc, char **argv)
{
    static pmLongOptions long_options[] = {
        PMAPI_OPTIONS_HEADER("Options"),
        {"json", 0, 'j', 0, "a report to attach to a bug, with the CPU's model and the versions"},
        PMOPT_HELP,
        PMAPI_OPTIONS_END,
    };
    pmOptions options = {
        .short_options = "j?", .long_options = long_options, .short_usage = "verify [options]"};
    sigset_t signals = stopping_signals();

    while (pmGetOptions(argc, argv, &options) != EOF)
        findings.json = true;
    options.errors += options.optind < argc;
    options_check(&options);
    if (!context_is_local(&options))
        die("the workloads run here, so they are counted through pmcd's local socket");
    if (geteuid() != 0)
        die("only root may count in every scope: run `sudo pcp papi verify`");
    started_at = seconds_now();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    /* Before connecting: a copy of the connection would keep its counters. */
    worker_start(&worker);
    before_dying(tidy);
    context_open(&options);
    verify_cpus();
    before_dying(NULL);
    tidy();
    findings_finish(&findings);
    context_close(&options);
    if (findings.verdicts[VERDICT_OK] + findings.verdicts[VERDICT_FAILED] == 0)
        die("nothing could be counted, so nothing is verified");
    return findings.verdicts[VERDICT_FAILED] > 0 ? STATUS_FAILED : 0;
}
