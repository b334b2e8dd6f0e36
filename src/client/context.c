#include "client/context.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "client/failure.h"

enum {
    CONNECT_TRIES = 30 /* over one to four seconds */
};

static int context = -1;
static bool archive;

int option_is_ours(int option, pmOptions *options)
{
    (void)options;
    return option == 'n' || option == 'p';
}

int option_positive(const char *text, const char *what)
{
    char *end;
    long number = strtol(text, &end, 10);

    if (*end == '\0' && number > 0 && number <= INT_MAX)
        return (int)number;
    complain("\"%s\" is not %s", text, what);
    return 0;
}

void options_check(pmOptions *options)
{
    if (options->errors == 0 && (options->flags & PM_OPTFLAG_EXIT) == 0)
        return;

    bool help = (options->flags & PM_OPTFLAG_EXIT) != 0;

    pmUsageMessage(options);
    exit(help ? 0 : STATUS_USAGE);
}

/*
 * pmcd lets five connections wait and refuses more, as when a job's ranks all start at once.
 * "local:" would then try TCP, over which the agent does not know who is asking.
 */
static int connect_locally(void)
{
    char *usual = mem_printf("%s/pmcd.socket", pmGetConfig("PCP_RUN_DIR"));
    const char *given = getenv("PMCD_SOCKET");
    bool listens = access(given != NULL ? given : usual, F_OK) == 0;
    int handle = -ECONNREFUSED;

    free(usual);
    for (unsigned try = 0; listens && handle < 0 && try < CONNECT_TRIES; try++) {
        clock_sleep(try * (2 * MILLISECOND + (uint64_t)getpid() % 64 * 100 * MICROSECOND));
        handle = pmNewContext(PM_CONTEXT_HOST, "unix:");
    }
    return handle >= 0 ? handle : pmNewContext(PM_CONTEXT_HOST, "local:");
}

void context_open(pmOptions *options)
{
    int type = PM_CONTEXT_HOST;
    const char *name = options->nhosts > 0 ? options->hosts[0] : "local:";

    if (options->context == PM_CONTEXT_LOCAL)
        die("the agent counts inside pmcd, so a local context (-L) cannot serve");
    archive = options->context == PM_CONTEXT_ARCHIVE;
    if (archive) {
        type = PM_CONTEXT_ARCHIVE;
        name = options->archives[0];
        options->flags |= PM_OPTFLAG_BOUNDARIES;
    }
    context =
        strcmp(name, "local:") == 0 && !archive ? connect_locally() : pmNewContext(type, name);
    if (context < 0)
        die("cannot %s \"%s\": %s", archive ? "open the archive" : "connect to pmcd at", name,
            pmErrStr(context));
    if (pmGetContextOptions(context, options) < 0) {
        pmflush();
        exit(STATUS_USAGE);
    }

    struct metric probe;
    int error = archive ? 0 : metric_find("papi.available.events", &probe);

    if (error < 0)
        die("pmcd at \"%s\" does not serve the papi metrics (%s); run Install in %s/hwpapi", name,
            pmErrStr(error), pmGetConfig("PCP_PMDAS_DIR"));
}

void context_close(pmOptions *options)
{
    pmDestroyContext(context);
    /* pmFreeOptions() frees the array, but not the names in it. */
    for (int i = 0; i < options->narchives; i++) {
        free(options->archives[i]);
        options->archives[i] = NULL;
    }
    pmFreeOptions(options);
}

bool context_is_archive(void)
{
    return archive;
}

bool context_is_local(const pmOptions *options)
{
    const char *host = options->nhosts > 0 ? options->hosts[0] : "local:";

    return options->context != PM_CONTEXT_ARCHIVE &&
           (text_after(host, "local:") != NULL || text_after(host, "unix:") != NULL);
}

static struct instances list_instances(int (*get)(pmInDom, int **, char ***), pmInDom indom)
{
    struct instances instances = {0};

    instances.count = get(indom, &instances.ids, &instances.names);
    return instances.count > 0 ? instances : (struct instances){0};
}

struct instances instances_of(pmInDom indom)
{
    return list_instances(pmGetInDom, indom);
}

struct instances instances_ever_of(pmInDom indom)
{
    return list_instances(archive ? pmGetInDomArchive : pmGetInDom, indom);
}

void instances_release(struct instances *instances)
{
    free(instances->ids);
    free(instances->names);
}

int metric_find(const char *name, struct metric *metric)
{
    int status = pmLookupName(1, &name, &metric->id);

    if (status < 0)
        return status;
    if (metric->id == PM_ID_NULL)
        return PM_ERR_NAME;
    status = pmLookupDesc(metric->id, &metric->desc);
    return status < 0 ? status : 0;
}

int metric_instance(const struct metric *metric, const char *name)
{
    if (archive)
        return pmLookupInDomArchive(metric->desc.indom, name);
    return pmLookupInDom(metric->desc.indom, name);
}

int metric_number_at(const struct metric *metric, const pmValueSet *set, int index,
                     long double *number)
{
    /* A double would round a count above 2^53. */
    int type = metric->desc.type;
    int wanted = type == PM_TYPE_64 || type == PM_TYPE_U64 ? type : PM_TYPE_DOUBLE;
    pmAtomValue atom;
    int status = pmExtractValue(set->valfmt, &set->vlist[index], type, &atom, wanted);

    if (status < 0)
        return status;
    if (wanted == PM_TYPE_64)
        *number = (long double)atom.ll;
    else if (wanted == PM_TYPE_U64)
        *number = (long double)atom.ull;
    else
        *number = atom.d;
    return 0;
}

static int index_of(const pmValueSet *set, int instance)
{
    for (int i = 0; i < set->numval; i++)
        if (set->vlist[i].inst == instance)
            return i;
    return set->numval < 0 ? set->numval : PM_ERR_VALUE;
}

int metric_number(const struct metric *metric, const pmValueSet *set, int instance,
                  long double *number)
{
    int index = index_of(set, instance);

    return index < 0 ? index : metric_number_at(metric, set, index, number);
}

char *metric_string_at(const pmValueSet *set, int index)
{
    pmAtomValue atom = {.cp = NULL};

    pmExtractValue(set->valfmt, &set->vlist[index], PM_TYPE_STRING, &atom, PM_TYPE_STRING);
    return atom.cp;
}

char *metric_string(const pmValueSet *set, int instance)
{
    int index = index_of(set, instance);

    return index >= 0 ? metric_string_at(set, index) : NULL;
}

const pmValueSet *record_set(const pmResult *record, pmID id)
{
    for (int i = 0; i < record->numpmid; i++)
        if (record->vset[i]->pmid == id)
            return record->vset[i];
    return NULL;
}

pmResult *context_next_record(void)
{
    pmResult *record = NULL;
    int status = pmFetchArchive(&record);

    if (status < 0 && status != PM_ERR_EOL)
        die("cannot read the archive: %s", pmErrStr(status));
    return status < 0 ? NULL : record;
}

void context_seek(double time)
{
    struct timeval origin;

    pmtimevalFromReal(time, &origin);

    int status = pmSetMode(PM_MODE_FORW, &origin, 0);

    if (status < 0)
        die("cannot move in the archive: %s", pmErrStr(status));
}

/* On a slow or busy host, the agent takes a while to ask the kernel about every event. */
static int fetch_when_ready(pmID id, pmResult **result)
{
    uint64_t until = clock_now() + 10 * SECOND;
    int status;

    while ((status = pmFetch(1, &id, result)) >= 0 && (*result)->vset[0]->numval == PM_ERR_AGAIN &&
           clock_now() < until) {
        pmFreeResult(*result);
        clock_sleep(50 * MILLISECOND);
    }
    return status;
}

char *metric_fetch_string(const struct metric *metric, int instance)
{
    pmResult *result;

    if (fetch_when_ready(metric->id, &result) < 0)
        return NULL;

    char *text = metric_string(result->vset[0], instance);

    pmFreeResult(result);
    return text;
}

char *context_string(const char *name, const char *instance)
{
    struct metric metric;
    int id = (int)PM_IN_NULL;

    if (metric_find(name, &metric) < 0 || metric.desc.type != PM_TYPE_STRING)
        return NULL;
    if (instance != NULL) {
        id = metric_instance(&metric, instance);
        if (id < 0)
            return NULL;
    }
    return metric_fetch_string(&metric, id);
}

int context_number(const char *name, long double *number)
{
    struct metric metric;
    pmResult *result;
    int status = metric_find(name, &metric);

    if (status < 0 || (status = pmFetch(1, &metric.id, &result)) < 0)
        return status;
    status = metric_number(&metric, result->vset[0], PM_IN_NULL, number);
    pmFreeResult(result);
    return status;
}

int context_store(const char *name, const char *text)
{
    struct metric metric;
    int status = metric_find(name, &metric);

    return status < 0 ? status : metric_store(&metric, text);
}

int metric_store(const struct metric *metric, const char *text)
{
    size_t size = PM_VAL_HDR_SIZE + strlen(text) + 1;
    /* libpcp pads the block to a whole word in the PDU. */
    pmValueBlock *block = mem_alloc(size + sizeof(pmValueBlock), 1);

    block->vtype = PM_TYPE_STRING;
    block->vlen = size & 0xffffff;
    memcpy((char *)block + PM_VAL_HDR_SIZE, text, strlen(text) + 1);

    pmValueSet set = {.pmid = metric->id, .numval = 1, .valfmt = PM_VAL_SPTR};
    pmResult result = {.numpmid = 1, .vset = {&set}};

    set.vlist[0] = (pmValue){.inst = (int)PM_IN_NULL, .value.pval = block};

    int status = pmStore(&result);

    free(block);
    return status < 0 ? status : 0;
}

char *label_text(const pmLabelSet *set, const char *name)
{
    for (int i = 0; i < set->nlabels; i++) {
        const pmLabel *label = &set->labels[i];
        const char *value = set->json + label->value;
        size_t quotes = *value == '"';

        if (label->namelen == strlen(name) &&
            strncmp(set->json + label->name, name, label->namelen) == 0)
            return mem_strndup(value + quotes, label->valuelen - 2 * quotes);
    }
    return NULL;
}

char *metric_label(pmID id, const char *name)
{
    pmLabelSet *labels = NULL;

    if (pmGetItemLabels(id, &labels) <= 0)
        return NULL;

    char *text = label_text(labels, name);

    pmFreeLabelSets(labels, 1);
    return text;
}

int label_number(const pmLabelSet *set, const char *name)
{
    char *text = label_text(set, name);
    int number = text != NULL ? (int)strtol(text, NULL, 10) : -1;

    free(text);
    return number;
}

int context_cpus(pmLabelSet **labels)
{
    struct metric clock;
    int status = metric_find("papi.percpu.perf.CPU_CLOCK", &clock);
    int count = status < 0 ? status : pmGetInstancesLabels(clock.desc.indom, labels);

    if (count <= 0)
        die("cannot list the CPUs: %s", pmErrStr(count < 0 ? count : PM_ERR_INST));
    return count;
}

void context_reconnect(void)
{
    int status = pmReconnectContext(context);

    if (status < 0)
        die("cannot connect to pmcd again: %s", pmErrStr(status));
}
