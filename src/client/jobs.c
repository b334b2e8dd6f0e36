/* pcp papi jobs: what each container and job has used, now or as an archive has it. */
#include <fnmatch.h>
#include <math.h>

#include "base/memory.h"
#include "client/failure.h"
#include "client/statement.h"
#include "client/subcommands.h"
#include "event/names.h"

struct request {
    pmOptions options;
    struct list entries;
    bool all;
    void (*print)(FILE *out, const struct ledger *ledger, const struct list *jobs);
    char **patterns;
    int pattern_count;
};

static void read_options(int argc, char **argv, struct request *request)
{
    static pmLongOptions long_options[] = {
        PMAPI_OPTIONS_HEADER("Options"),
        {"events", 1, 'e', "LIST", "show only these events"},
        {"cgroups", 0, 'G', 0, "show every cgroup, not only containers and jobs"},
        {"csv", 0, 'c', 0, "print CSV"},
        {"json", 0, 'j', 0, "print JSON"},
        PMOPT_HOST,
        PMOPT_ARCHIVE,
        PMOPT_START,
        PMOPT_FINISH,
        PMOPT_TIMEZONE,
        PMOPT_HOSTZONE,
        PMOPT_HELP,
        PMAPI_OPTIONS_END,
    };
    pmOptions *options = &request->options;

    *options = (pmOptions){.short_options = "a:ce:Gh:jS:T:Z:z?",
                           .long_options = long_options,
                           .short_usage = "jobs [options] [NAME]...",
                           .override = option_is_ours};
    request->print = statement_table;
    for (int option; (option = pmGetOptions(argc, argv, options)) != EOF;) {
        if (option == 'e')
            spelling_split(&request->entries, options->optarg);
        else if (option == 'G')
            request->all = true;
        else
            request->print = option == 'c' ? statement_csv : statement_json;
    }
    options_check(options);
    request->patterns = argv + options->optind;
    request->pattern_count = argc - options->optind;
}

/* An event that began now would have nothing to tell, and might take a counter from the others. */
static void list_counted(struct list *counted)
{
    struct metric metric;
    struct instances all = metric_find("papi.event.state", &metric) == 0
                               ? instances_of(metric.desc.indom)
                               : (struct instances){0};

    for (int i = 0; i < all.count; i++) {
        const char *event = name_after(all.names[i], "cgroup.");
        char *engine = event != NULL ? context_string("papi.event.engine", all.names[i]) : NULL;

        if (engine != NULL && *engine != '\0')
            list_append(counted, mem_strdup(event));
        free(engine);
    }
    instances_release(&all);
}

static void add_logged(const char *metric, void *names)
{
    list_append(names, mem_strdup(name_after(metric, "papi.cgroup.")));
}

static struct columns choose_columns(const struct request *request, const struct events *events)
{
    struct list held = {0};

    if (request->entries.count > 0)
        return columns_choose("cgroup", events, &request->entries, NULL);
    if (context_is_archive())
        pmTraversePMNS_r("papi.cgroup", add_logged, &held);
    else
        list_counted(&held);

    struct columns columns = columns_of_all("cgroup", &held);

    list_free_items(&held);
    return columns;
}

static void read_live(struct ledger *ledger)
{
    const struct columns *columns = ledger->columns;
    pmID *ids = mem_alloc(columns->count + FACT_COUNT, sizeof *ids);
    int asked = roster_ids(&ledger->roster, ids);
    pmResult *result;

    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i].kind != COLUMN_IPC)
            ids[asked++] = columns->items[i].metric.id;

    int status = pmFetch(asked, ids, &result);

    free(ids);
    if (status < 0)
        die("cannot fetch from pmcd: %s", pmErrStr(status));
    if (result->vset[0]->numval == PM_ERR_PERMISSION)
        die("no container or job that is being counted is yours, and you may not read others'");
    ledger_take(ledger, result);
    pmFreeResult(result);
    for (size_t i = 0; i < columns->count; i++) {
        if (ledger->errors[i] == 0)
            continue;

        char *instance = event_instance("cgroup", columns->items[i].mode, columns->items[i].event);
        char *reason = event_reason(instance, ledger->errors[i]);

        complain("%s: %s", columns->items[i].event, reason);
        free(reason);
        free(instance);
    }
}

static void read_archive(struct ledger *ledger, const pmOptions *options)
{
    double finish = options->finish_optarg != NULL ? pmtimevalToReal(&options->finish) : INFINITY;

    context_seek(pmtimevalToReal(&options->origin));
    for (pmResult *record; (record = context_next_record()) != NULL;) {
        bool within = pmtimevalToReal(&record->timestamp) <= finish;

        if (within)
            ledger_take(ledger, record);
        pmFreeResult(record);
        if (!within)
            return;
    }
}

/* A job goes by its whole id, since 12 is not 123. */
static bool is_asked_for(const struct request *request, const struct job *job)
{
    if (job->name == NULL && !request->all)
        return false;
    for (int i = 0; i < request->pattern_count; i++)
        if (fnmatch(request->patterns[i], job->name != NULL ? job->name : job->path, 0) == 0)
            return true;
    return request->pattern_count == 0;
}

static void check_source(const struct request *request, const struct ledger *ledger)
{
    if (!ledger->roster.has[FACT_EXITED] && context_is_archive())
        die("the archive does not say which cgroups are containers or jobs: log pmlogconf's group "
            "papi/jobs");
    if (!ledger->roster.has[FACT_EXITED])
        die("the agent on this host is too old to know the totals of containers and jobs");
    if (ledger->columns->count == 0 && (request->entries.count > 0 || context_is_archive()))
        die("the source has no such counters for cgroups");
}

static void advise(const struct ledger *ledger)
{
    if (ledger->columns->count == 0)
        complain("no event is being counted for cgroups; for totals, root "
                 "enables some before the jobs start: pmstore papi.control.enable "
                 "\"cgroup.cycles cgroup.instructions cgroup.task-clock\"");
}

int run_jobs(int argc, char **argv)
{
    struct request request = {0};
    struct events events;
    struct ledger ledger;
    struct list chosen = {0};

    read_options(argc, argv, &request);
    context_open(&request.options);
    events_load(&events);

    struct columns columns = choose_columns(&request, &events);

    ledger_open(&ledger, &columns);
    check_source(&request, &ledger);
    if (context_is_archive())
        read_archive(&ledger, &request.options);
    else
        read_live(&ledger);
    advise(&ledger);
    ledger_sort(&ledger);
    for (size_t i = 0; i < ledger.jobs.count; i++)
        if (is_asked_for(&request, ledger.jobs.items[i]))
            list_append(&chosen, ledger.jobs.items[i]);
    if (chosen.count == 0 && request.pattern_count > 0)
        die("no container or job is called %s", request.patterns[0]);
    request.print(stdout, &ledger, &chosen);
    list_clear(&chosen);
    ledger_close(&ledger);
    columns_free(&columns);
    events_free(&events);
    list_free_items(&request.entries);
    context_close(&request.options);
    return 0;
}
