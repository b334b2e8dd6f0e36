#include "client/stat/request.h"

#include "base/memory.h"
#include "base/protocol.h"
#include "client/failure.h"
#include "client/spelling.h"
#include "client/words.h"

/* The two modes apart take two counters and give the total too. */
static const char USUAL_EVENTS[] = "task-clock,context-switches,cpu-migrations,"
                                   "page-faults:u,page-faults:k,"
                                   "TOT_CYC:u,TOT_CYC:k,TOT_INS:u,TOT_INS:k";
/* What perf counts after its clock, and what each --detailed adds. */
static const char *const PERFS_EVENTS[] = {
    "context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses",
    "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
    ("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
     "iTLB-load-misses"),
    "L1-dcache-prefetches,L1-dcache-prefetch-misses",
};
/* These were there before perf's were, and by themselves they keep the table of modes. */
static const char OWN_OPTIONS[] = "dejop";
static const char DETAILED_HINT[] = "; perf's -d is --detailed here";

static pmLongOptions long_options[] = {
    PMAPI_OPTIONS_HEADER("What to count"),
    {"events", 1, 'e', "LIST", "events, such as cycles:u,'{r1a8,branches}','sched:*'"},
    {"metrics", 1, 'M', "LIST", "metrics and groups, such as topdown,flops,memory,power"},
    {"topdown", 0, 0, 0, "the same as -M topdown"},
    {"td-level", 1, 0, "N", "with --topdown: 2 adds topdown2"},
    {"detailed", 0, 0, 0, "add cache events; again for more, as perf's -d"},
    PMAPI_OPTIONS_HEADER("Where, if not for the command, which is then the timer"),
    {"pid", 1, 'p', "PIDS", "running processes"},
    {"tid", 1, 't', "TIDS", "running threads"},
    {"all-cpus", 0, 'a', 0, "the whole host"},
    {"cpu", 1, 'C', "LIST", "these CPUs, such as 0-3,8"},
    {"cgroup", 1, 'G', "LIST", "one cgroup for all events, or one for each"},
    {"for-each-cgroup", 1, 0, "LIST", "all events in each of these cgroups"},
    {"no-aggr", 0, 'A', 0, "a line for each CPU"},
    {"per-core", 0, 0, 0, "a line for each core"},
    {"per-socket", 0, 0, 0, "a line for each socket"},
    {"per-node", 0, 0, 0, "a line for each NUMA node"},
    {"per-thread", 0, 0, 0, "a line for each thread of -p, -t or -a"},
    PMAPI_OPTIONS_HEADER("When"),
    {"duration", 1, 'd', "TIME", "without a command: stop after this time"},
    {"delay", 1, 'D', "MSEC", "leave out this much at the start"},
    {"interval-print", 1, 'I', "MSEC", "report this often"},
    {"interval-count", 1, 0, "N", "stop after this many intervals"},
    {"repeat", 1, 'r', "N", "run the command N times; 0 is until interrupted"},
    PMAPI_OPTIONS_HEADER("The report"),
    {"field-separator", 1, 'x', "SEP", "perf's fields, with this between them"},
    {"json", 0, 'j', 0, "JSON, on standard output"},
    {"big-num", 0, 'B', 0, "perf's layout, which all of perf's other options bring too"},
    {"no-big-num", 0, 0, 0, "the same, without commas in numbers"},
    {"output", 1, 'o', "FILE", "write it there; - is standard output"},
    {"append", 0, 0, 0, "with -o: add to the file"},
    PMAPI_OPTIONS_HEADER("General options"),
    PMOPT_HOST,
    PMOPT_HELP,
    PMAPI_OPTIONS_END,
};

/* What is settled once all options are known. */
struct pending {
    size_t details;
    bool topdown;
    int level;
    bool has_pids;
    bool has_tids;
};

static int is_ours(int option, pmOptions *options)
{
    (void)options;
    return option != 'h' && option != '?';
}

static bool read_duration(const char *text, double *seconds)
{
    struct timeval time = {0};
    char *message;

    if (pmParseInterval(text, &time, &message) < 0)
        free(message);
    *seconds = pmtimevalToReal(&time);
    if (*seconds <= 0)
        complain("\"%s\" is not a duration, such as 10 or 500msec%s", text, DETAILED_HINT);
    return *seconds > 0;
}

/* As option_positive(), but 0 will do too. */
static bool read_number(const char *text, const char *what, int *number)
{
    *number = strcmp(text, "0") == 0 ? 0 : option_positive(text, what);
    return *number > 0 || strcmp(text, "0") == 0;
}

static bool read_milliseconds(const char *text, double *seconds)
{
    int number = 0;
    bool valid = read_number(text, "a number of milliseconds", &number);

    *seconds = number / 1000.0;
    return valid;
}

static bool read_tasks(struct request *request, const char *text, int mark)
{
    struct list words = {0};
    bool valid = true;

    words_split(&words, text, ", \n");
    if (words.count == 0)
        list_append(&words, mem_strdup(text));
    request->tasks = mem_resize(request->tasks, request->task_count + words.count, sizeof(int));
    for (size_t i = 0; i < words.count && valid; i++) {
        int id = option_positive(words.items[i], mark != 0 ? "a thread id" : "a process id");
        size_t known = 0;

        while (known < request->task_count && request->tasks[known] != (id | mark))
            known++;
        request->tasks[known] = id | mark;
        request->task_count += known == request->task_count;
        valid = id > 0 && id < THREAD_INSTANCE;
        if (id >= THREAD_INSTANCE)
            complain("no task has an id as high as %d", id);
    }
    list_free_items(&words);
    return valid;
}

/* An empty name keeps its place. */
static bool read_cgroups(struct request *request, const char *text)
{
    char *copy = mem_strdup(text);

    for (char *rest = copy; rest != NULL;)
        list_append(&request->cgroups, mem_strdup(strsep(&rest, ",")));
    free(copy);
    return request->all_cpus = true;
}

static bool read_cpus(struct request *request, const char *text)
{
    request->cpu_list = text;
    request->all_cpus = cpuset_parse(&request->cpus, text) == 0 && cpuset_count(&request->cpus) > 0;
    if (!request->all_cpus)
        complain("\"%s\" is not a list of CPUs, such as 0-3,8", text);
    return request->all_cpus;
}

static bool read_list(struct list *list, const char *text, bool of_events)
{
    size_t before = list->count;

    if (of_events)
        spelling_split(list, text);
    else
        words_split(list, text, ", ");
    if (list->count == before)
        complain("%s", of_events ? "-e needs at least one event" : "-M needs at least one metric");
    return list->count > before;
}

static bool take_long(struct request *request, struct pending *pending, const char *name,
                      const char *argument)
{
    static const char *const aggregations[] = {
        [PER_CORE] = "per-core", "per-socket", "per-node", "per-thread"};

    for (enum aggregation each = PER_CORE; each <= PER_THREAD; each++)
        if (strcmp(name, aggregations[each]) == 0)
            request->aggregation = each;
    pending->details += strcmp(name, "detailed") == 0;
    pending->topdown |= strcmp(name, "topdown") == 0;
    request->append |= strcmp(name, "append") == 0;
    request->plain_numbers |= strcmp(name, "no-big-num") == 0;
    if (strcmp(name, "td-level") == 0)
        return read_number(argument, "a level of top-down", &pending->level);
    if (strcmp(name, "interval-count") == 0)
        return (request->intervals = option_positive(argument, "a number of intervals")) > 0;
    if (strcmp(name, "for-each-cgroup") == 0)
        return request->each_cgroup = read_cgroups(request, argument);
    return true;
}

static bool take_short(struct request *request, struct pending *pending, int option,
                       const char *argument)
{
    switch (option) {
    case 'A':
        request->aggregation = PER_CPU;
        return true;
    case 'a':
        return request->all_cpus = true;
    case 'C':
        return read_cpus(request, argument);
    case 'D':
        return read_milliseconds(argument, &request->delay);
    case 'd':
        return read_duration(argument, &request->duration);
    case 'e':
        return read_list(&request->entries, argument, true);
    case 'G':
        return read_cgroups(request, argument);
    case 'I':
        return read_milliseconds(argument, &request->interval);
    case 'j':
        return request->json = true;
    case 'M':
        return read_list(&request->metrics, argument, false);
    case 'o':
        request->output = argument;
        return true;
    case 'p':
        return pending->has_pids = read_tasks(request, argument, 0);
    case 'r':
        return read_number(argument, "a number of runs", &request->runs);
    case 't':
        return pending->has_tids = read_tasks(request, argument, THREAD_INSTANCE);
    case 'x':
        request->separator = strcmp(argument, "\\t") == 0 ? "\t" : argument;
        if (*argument == '\0')
            complain("-x needs a separator");
        return *argument != '\0';
    default:
        return true;
    }
}

bool request_counts_command(const struct request *request)
{
    return request->task_count == 0 && !request->all_cpus;
}

static const char *misuse(const struct request *request, const struct pending *pending)
{
    bool per_thread = request->aggregation == PER_THREAD;
    const struct {
        bool wrong;
        const char *advice;
    } rules[] = {
        {request_counts_command(request) && request->arguments == NULL,
         "stat needs a command, or one of -a, -C, -G, -p and -t"},
        {request->arguments != NULL && request->duration > 0,
         "--duration takes the place of a command; perf's -d is --detailed here"},
        {request->task_count > 0 && request->all_cpus, "-p and -t do not go with -a, -C or -G"},
        {pending->has_pids && pending->has_tids, "-p does not go with -t"},
        {per_thread && request_counts_command(request), "--per-thread needs -p, -t or -a"},
        {request->aggregation != PER_WHOLE && !per_thread && !request->all_cpus,
         "-A, --per-core, --per-socket and --per-node need -a or -C"},
        {request->cgroups.count > 0 && (request->aggregation != PER_WHOLE || request->cpu_list),
         "a cgroup has one count for all CPUs and threads, so -G takes neither -C, -A nor --per-*"},
        {per_thread && request->all_cpus && (request->cpu_list != NULL || request->runs != 1),
         "--per-thread for the whole host takes neither -C nor -r"},
        {request->runs != 1 && request->arguments == NULL, "-r needs a command"},
        {request->runs != 1 && request->interval > 0, "-r does not go with -I"},
        {request->intervals > 0 && request->interval == 0, "--interval-count needs -I"},
        {request->json && request->separator != NULL, "-j does not go with -x"},
        {request->append && request->output == NULL, "--append needs -o"},
        {pending->level > 2, "--td-level goes up to 2; for more, use -M TopdownL3 and so on"},
        {pending->level != 1 && !pending->topdown, "--td-level needs --topdown"},
    };

    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].wrong)
            return rules[i].advice;
    return NULL;
}

static void add_usual(struct request *request, const struct pending *pending)
{
    bool of_cpus = request->all_cpus && request->aggregation != PER_THREAD;

    if (pending->topdown)
        words_split(&request->metrics, pending->level == 1 ? "topdown" : "topdown topdown2", " ");
    if (request->entries.count == 0 && !request->as_perf) {
        spelling_split(&request->entries, USUAL_EVENTS);
    } else if (request->entries.count == 0) {
        spelling_split(&request->entries, of_cpus ? "cpu-clock" : "task-clock");
        if (request->metrics.count == 0)
            spelling_split(&request->entries, PERFS_EVENTS[0]);
    }
    for (size_t i = 1; i <= pending->details && i < COUNT_OF(PERFS_EVENTS); i++)
        spelling_split(&request->entries, PERFS_EVENTS[i]);
}

void request_read(struct request *request, int argc, char **argv, pmOptions *options)
{
    struct pending pending = {.level = 1};

    *request = (struct request){.runs = 1};
    *options = (pmOptions){.flags = PM_OPTFLAG_POSIX,
                           .short_options = "AaBC:D:d:e:G:h:I:jM:o:p:r:t:x:?",
                           .long_options = long_options,
                           .short_usage = "stat [options] [-- COMMAND [ARGUMENT...]]",
                           .override = is_ours};
    for (int option; (option = pmGetOptions(argc, argv, options)) != EOF;) {
        request->as_perf |= option == 0 || strchr(OWN_OPTIONS, option) == NULL;
        if (option != 0 ? !take_short(request, &pending, option, options->optarg)
                        : !take_long(request, &pending, long_options[options->index].long_opt,
                                     options->optarg))
            options->errors++;
    }
    if (options->errors > 0 && strcmp(argv[argc - 1], "-d") == 0)
        complain("-d needs a duration%s", DETAILED_HINT);
    request->arguments = options->optind < argc ? argv + options->optind : NULL;
    /* As in perf, these imply -a where there is nothing else to count. */
    request->all_cpus |= request->arguments == NULL && request->task_count == 0 &&
                         request->aggregation != PER_WHOLE && request->aggregation != PER_THREAD;
    request->as_perf |= request->task_count > (request->arguments == NULL);
    if (options->errors == 0 && (options->flags & PM_OPTFLAG_EXIT) == 0 &&
        misuse(request, &pending) != NULL) {
        complain("%s", misuse(request, &pending));
        options->errors++;
    }
    options_check(options);
    add_usual(request, &pending);
}

void request_free(struct request *request)
{
    list_free_items(&request->entries);
    list_free_items(&request->metrics);
    list_free_items(&request->cgroups);
    free(request->tasks);
}
