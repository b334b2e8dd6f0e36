/* pcp papi stat: counts a command, running tasks, CPUs or cgroups, as perf stat does. */
#include <errno.h>
#include <math.h>
#include <signal.h>

#include "base/memory.h"
#include "base/protocol.h"
#include "client/failure.h"
#include "client/seconds.h"
#include "client/stat/command.h"
#include "client/stat/report.h"
#include "client/subcommands.h"

/* Well within the minute for which the agent keeps the final values of a process. */
static const double POLL_INTERVAL = 10;
/* A process that is not our child sends no signal when it ends. */
static const double EXIT_POLL_INTERVAL = 0.05;

/* At file scope for what die() calls. */
static struct {
    struct request request;
    struct command child;
    struct places places;
    struct items items;
    struct results results;
    struct report report;
    FILE *out;
    bool interrupted;
} job;

static void check_context(const pmOptions *options)
{
    bool lists_threads = job.request.aggregation == PER_THREAD && !job.request.all_cpus;

    if (options->context == PM_CONTEXT_ARCHIVE)
        die("stat counts live processes; `top processes` reads archives");
    /* On another host the same pid would be some other process. */
    if ((request_counts_command(&job.request) || lists_threads) && !context_is_local(options))
        die("%s here, so it is counted through pmcd's local socket, not \"%s\"",
            lists_threads ? "each thread is looked for" : "a command runs", options->hosts[0]);
}

static FILE *open_output(const struct request *request)
{
    /* A report stays out of the command's own output, as that of perf and time(1) does. */
    if (request->output == NULL)
        return (request->arguments != NULL || request->as_perf) && !request->json ? stderr : stdout;
    if (strcmp(request->output, "-") == 0)
        return stdout;

    FILE *out = fopen(request->output, request->append ? "ae" : "we");
    time_t now = time(NULL);

    if (out == NULL)
        die("cannot write %s: %s", request->output, strerror(errno));
    if (request->as_perf && !request->json)
        fprintf(out, "# started on %s\n", ctime(&now));
    return out;
}

/* A signal that asks us to stop goes on to the command, which is then waited for. */
static void await(double seconds)
{
    sigset_t signals = command_signals();
    struct timespec timeout;
    siginfo_t info;

    pmtimespecFromReal(fmin(fmax(seconds, 0), POLL_INTERVAL), &timeout);

    int number = sigtimedwait(&signals, &info, &timeout);

    if (number <= 0 || number == SIGCHLD)
        return;
    job.interrupted = true;
    /* What the terminal sends has reached the command already. */
    if (job.request.arguments != NULL && info.si_code != SI_KERNEL)
        kill(job.child.pid, number);
}

/* False, after saying why, if it could not be run. */
static bool release_command(void)
{
    int error = command_release(&job.child);

    if (error != 0)
        complain("cannot run %s: %s", job.request.arguments[0], strerror(error));
    return error == 0;
}

/* A job must not be lost for want of its counts.  Returns the command's status. */
static int run_uncounted(void)
{
    complain("warning: running %s without counting it", job.request.arguments[0]);
    command_hold_signals();
    for (bool runs = release_command(); runs && !command_has_ended(&job.child);)
        await(INFINITY);
    return command_finish(&job.child);
}

static void detach(void)
{
    places_detach(&job.places);
}

static void explain_nothing_counts(void)
{
    for (size_t i = 0; i < job.items.all.count; i++) {
        const struct item *item = job.items.all.items[i];
        const struct count *count = item->counts.items[0];

        complain("cannot count %s%s: %s", mode_prefix(count->mode), item->key, count->reason);
    }
}

/* perf reports events that are not supported like any others. */
static bool anything_counts(void)
{
    if (strcmp(job.places.scope, "perthread") == 0 && job.items.clock->dropped)
        die("cannot count every thread: %s", job.items.clock->reason);
    for (size_t i = 0; i < job.items.all.count; i++) {
        const struct item *item = job.items.all.items[i];

        if (job.request.as_perf || item->kind != ITEM_EVENT ||
            !((struct count *)item->counts.items[0])->dropped)
            return true;
    }
    explain_nothing_counts();
    return false;
}

/* False, after saying why, if nothing counts. */
static bool start_counting(void)
{
    bool of_command = request_counts_command(&job.request);

    after_dying(of_command ? run_uncounted : NULL);
    if (of_command)
        places_follow(&job.places, job.child.pid);
    if (job.places.attachments.count == 1 && !job.request.all_cpus) {
        const struct attachment *only = job.places.attachments.items[0];

        free(job.report.name);
        job.report.name = mem_strdup(only->name);
        job.report.pid = only->instance & ~THREAD_INSTANCE;
    }
    if (of_command && strcmp(job.report.name, job.child.name) != 0)
        die("to pmcd, process %d is \"%s\", not the command: it is in another PID namespace",
            (int)job.child.pid, job.report.name);
    after_dying(NULL);
    counts_start(&job.items.counts);
    return anything_counts();
}

static void print_report(void)
{
    const struct request *request = &job.request;

    (request->json      ? report_json
     : request->as_perf ? report_perf
                        : report_table)(job.out, &job.report);
    fflush(job.out);
    job.report.intervals++;
    results_free(&job.results);
}

static void add_results(const struct times *times, const char *excuse)
{
    if (strcmp(job.places.scope, "perthread") == 0)
        places_list_threads(&job.places, job.items.clock);
    results_add(&job.results, &job.items, &job.places, times, excuse);
}

static bool is_over(double time)
{
    const struct request *request = &job.request;

    if (request->arguments != NULL)
        return command_has_ended(&job.child);
    return job.interrupted ||
           (request->duration > 0 && time >= request->delay + request->duration) ||
           (request->task_count > 0 && attachments_have_ended(job.places.attachments.items[0]));
}

/* Until `due` seconds after `start`.  False if the run is over first. */
static bool wait_until(double start, double due)
{
    const struct request *request = &job.request;
    double polled = seconds_now();

    for (double time = polled - start; !is_over(time); time = seconds_now() - start) {
        double left = due - time;

        if (left <= 0)
            return true;
        if (request->duration > 0)
            left = fmin(left, request->delay + request->duration - time);
        if (request->arguments == NULL && request->task_count > 0)
            left = fmin(left, EXIT_POLL_INTERVAL);
        await(left);
        /* A command needs none, which matters when there is one for each of hundreds of CPUs. */
        if (!request_counts_command(request) && seconds_now() - polled >= POLL_INTERVAL) {
            polled = seconds_now();
            counts_poll(&job.items.counts);
        }
    }
    return false;
}

/* Reports each whole interval.  Returns when the last one began, or -1 if it is not wanted. */
static double report_intervals(double start, double began)
{
    const struct request *request = &job.request;
    double origin = began;

    while (wait_until(start,
                      origin - start +
                          request->interval * (floor((began - origin) / request->interval) + 1))) {
        double now = seconds_now();

        counts_end_interval(&job.items.counts);
        add_results(&(struct times){now - began, -1, -1}, NULL);
        job.report.time = now - origin;
        print_report();
        counts_begin_interval(&job.items.counts);
        began = now;
        if (job.report.intervals == (size_t)request->intervals || ferror(job.out))
            return -1;
    }
    job.report.time = seconds_now() - origin;
    return began;
}

/* As perf does once it has its intervals. */
static int stop_early(void)
{
    if (job.request.arguments == NULL)
        return 0;
    if (!ferror(job.out))
        kill(job.child.pid, SIGTERM);
    while (!command_has_ended(&job.child))
        await(INFINITY);

    int status = command_finish(&job.child);

    return ferror(job.out) ? status : 0;
}

/* From the start of the command or the duration to its end.  Returns the exit status. */
static int measure(void)
{
    const struct request *request = &job.request;
    double start = seconds_now();
    double began = start;

    if (request->arguments != NULL && !release_command()) {
        job.interrupted = true;
        return command_finish(&job.child);
    }

    bool began_in_time = request->delay == 0 || wait_until(start, request->delay);

    if (request->delay > 0) {
        began = seconds_now();
        counts_end_interval(&job.items.counts);
        counts_begin_interval(&job.items.counts);
    }
    if (request->interval > 0 && (began = report_intervals(start, began)) < 0)
        return stop_early();
    if (request->interval == 0)
        wait_until(start, INFINITY);

    struct times times = {seconds_now() - began, -1, -1};

    counts_end_interval(&job.items.counts);
    if (request_counts_command(request))
        detach();

    int status = request->arguments != NULL ? command_finish(&job.child) : 0;

    if (request_counts_command(request) && request->delay == 0 && request->interval == 0)
        times = (struct times){times.elapsed, job.child.user_time, job.child.system_time};
    add_results(&times, began_in_time ? NULL : "it ended before the delay did");
    return status;
}

static int run_once(void)
{
    if (start_counting())
        return measure();
    detach();
    job.interrupted = true;
    return request_counts_command(&job.request) ? run_uncounted() : STATUS_FAILED;
}

/* If pmcd or the agent fails, a command runs uncounted; after a mistake in the options, not. */
static void connect_and_choose(pmOptions *options)
{
    /* Parsing every derived metric would take longer than all the rest. */
    setenv("PCP_DERIVED_CONFIG", "", 1);
    after_dying(request_counts_command(&job.request) ? run_uncounted : NULL);
    context_open(options);
    command_hold_signals();
    before_dying(detach);
    places_open(&job.places, &job.request);
    after_dying(NULL);
    items_choose(&job.items, &job.request, &job.places);
}

int run_stat(int argc, char **argv)
{
    struct request *request = &job.request;
    pmOptions options;
    int status = 0;

    command_remember_caller();
    request_read(request, argc, argv, &options);
    if (request->arguments != NULL)
        die_with(STATUS_NOT_RUN);
    check_context(&options);
    if (request->arguments != NULL)
        command_prepare(&job.child, request->arguments);
    /* First, so that an earlier report is not taken for that of a command that ran uncounted. */
    job.out = open_output(request);
    job.report = (struct report){request, &job.places, &job.results, .exit_status = -1};
    connect_and_choose(&options);
    for (int run = 1;; run++) {
        status = run_once();
        if (job.interrupted || run == request->runs)
            break;
        command_prepare(&job.child, request->arguments);
    }
    job.report.exit_status = status;
    if (job.results.all != NULL)
        print_report();
    items_free(&job.items);
    places_close(&job.places);
    if (job.out != stdout && job.out != stderr && (ferror(job.out) | fclose(job.out)) != 0)
        die("cannot write %s: %s", request->output, strerror(errno));
    free(job.report.name);
    list_free_items(&job.report.notes);
    request_free(request);
    context_close(&options);
    return status;
}
