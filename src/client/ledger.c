#include "client/ledger.h"

#include "base/memory.h"
#include "base/text.h"

void ledger_open(struct ledger *ledger, const struct columns *columns)
{
    *ledger = (struct ledger){.columns = columns, .errors = mem_alloc(columns->count, sizeof(int))};
    roster_open(&ledger->roster, "cgroup", true);
}

void ledger_close(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->jobs.count; i++) {
        struct job *job = ledger->jobs.items[i];

        free(job->path);
        free(job->name);
        free(job->user);
        free(job->usage);
    }
    for (size_t i = 0; i < ledger->by_path.capacity; i++)
        if (ledger->by_path.slots[i].key != 0)
            list_clear(ledger->by_path.slots[i].value);
    map_free_values(&ledger->by_path);
    map_clear(&ledger->by_instance);
    list_free_items(&ledger->jobs);
    roster_close(&ledger->roster);
    free(ledger->errors);
}

/*
 * A path can be made again, and its earlier cgroup then becomes another instance.  And an agent
 * that has been restarted tells a job's start from its processes, a little differently.
 */
static bool is_same_job(const struct job *job, const struct member *member, bool set_aside)
{
    double start = member->numbers[FACT_START];

    if (start >= 0 && start == job->start)
        return true;
    if (set_aside || job->exited)
        return start < 0 && job->start < 0 && member->numbers[FACT_EXITED] > 0;
    return start <= job->seen_at;
}

static struct job *job_for(struct ledger *ledger, const struct member *member, const char *name)
{
    char *path = mem_strndup(name, cgroup_path_length(name));
    uint64_t key = (uint64_t)text_hash(path) + 1;
    struct list *namesakes = map_get(&ledger->by_path, key);

    if (namesakes == NULL)
        map_put(&ledger->by_path, key, namesakes = mem_alloc(1, sizeof *namesakes));
    for (size_t i = namesakes->count; i-- > 0;) {
        struct job *job = namesakes->items[i];

        if (job->seen_at < ledger->time && strcmp(job->path, path) == 0 &&
            is_same_job(job, member, name[strlen(path)] != '\0')) {
            free(path);
            return job;
        }
    }

    struct job *job = mem_alloc(1, sizeof *job);

    *job = (struct job){.path = path,
                        .start = -1,
                        .end = -1,
                        .coverage = -1,
                        .usage = mem_alloc(ledger->columns->count, sizeof *job->usage)};
    list_append(namesakes, job);
    list_append(&ledger->jobs, job);
    return job;
}

static void replace(char **text, char *by)
{
    if (by == NULL)
        return;
    free(*text);
    *text = by;
}

static bool is_hash(const char *name)
{
    return name != NULL && strspn(name, "0123456789abcdef") == 64;
}

static void take_facts(struct job *job, const struct member *member)
{
    const char *container = member->texts[FACT_CONTAINER];
    const char *name = container != NULL ? container : member->texts[FACT_JOB];
    double coverage = member->numbers[FACT_COVERAGE];

    /* A restarted agent may no longer be able to learn the name. */
    if (name != NULL && (job->name == NULL || !is_hash(name)))
        replace(&job->name, mem_strdup(name));
    job->is_job |= container == NULL && name != NULL;
    if (member->texts[FACT_OWNER] != NULL)
        replace(&job->user, mem_strdup(member->texts[FACT_OWNER]));
    else if (member->numbers[FACT_UID] >= 0 && job->user == NULL)
        replace(&job->user, mem_printf("%.0f", member->numbers[FACT_UID]));
    job->start = job->start >= 0 ? job->start : member->numbers[FACT_START];
    job->end = job->end >= 0 ? job->end : member->numbers[FACT_END];
    job->coverage = coverage >= 0 ? coverage : job->coverage;
    job->exited = member->numbers[FACT_EXITED] > 0;
    job->vanished = false;
}

static void take_members(struct ledger *ledger)
{
    struct instances all = instances_of(ledger->roster.metrics[FACT_EXITED].desc.indom);

    for (size_t i = 0; i < ledger->by_instance.capacity; i++) {
        struct job *job = ledger->by_instance.slots[i].value;

        if (job != NULL)
            job->vanished = !job->exited;
    }
    map_clear(&ledger->by_instance);
    for (int i = 0; i < all.count; i++) {
        const struct member *member = roster_find(&ledger->roster, all.ids[i]);
        struct job *job = member != NULL ? job_for(ledger, member, all.names[i]) : NULL;

        if (job == NULL)
            continue;
        take_facts(job, member);
        job->seen_at = ledger->time;
        map_put(&ledger->by_instance, (uint64_t)all.ids[i] + 1, job);
    }
    instances_release(&all);
}

/* A count that fell has started again.  If one that rose has too, this gives too little. */
static void take_values(struct ledger *ledger, size_t column, const pmValueSet *set)
{
    ledger->errors[column] = set->numval < 0 ? set->numval : 0;
    for (size_t i = 0; i < ledger->by_instance.capacity; i++) {
        struct job *job = ledger->by_instance.slots[i].value;

        /* A final value stands, even if the agent has let go of it since. */
        if (job != NULL && !job->usage[column].final)
            job->usage[column].current = false;
    }
    for (int i = 0; i < set->numval; i++) {
        struct job *job = map_get(&ledger->by_instance, (uint64_t)set->vlist[i].inst + 1);
        long double value = 0;

        if (job == NULL ||
            metric_number_at(&ledger->columns->items[column].metric, set, i, &value) < 0)
            continue;

        struct usage *usage = &job->usage[column];

        usage->total += value >= usage->last ? value - usage->last : value;
        usage->last = value;
        usage->has_value = usage->current = true;
        usage->final = job->exited;
    }
}

static void take_completeness(struct ledger *ledger, size_t column)
{
    char *key = column_key(&ledger->columns->items[column]);

    for (size_t i = 0; i < ledger->by_instance.capacity; i++) {
        const struct map_slot *slot = &ledger->by_instance.slots[i];
        const struct member *member =
            slot->key != 0 ? roster_find(&ledger->roster, (int)(slot->key - 1)) : NULL;
        struct usage *usage = member != NULL ? &((struct job *)slot->value)->usage[column] : NULL;

        if (usage != NULL)
            usage->complete = member_is_complete(member, key) || (usage->final && usage->complete);
    }
    free(key);
}

void ledger_take(struct ledger *ledger, const pmResult *record)
{
    if (roster_take(&ledger->roster, record)) {
        ledger->time = pmtimevalToReal(&record->timestamp);
        take_members(ledger);
    }
    for (size_t i = 0; i < ledger->columns->count; i++) {
        const struct column *column = &ledger->columns->items[i];
        const pmValueSet *set =
            column->kind != COLUMN_IPC ? record_set(record, column->metric.id) : NULL;

        if (set != NULL)
            take_values(ledger, i, set);
        if (set != NULL || (column->kind != COLUMN_IPC && ledger->roster.has[FACT_COMPLETE] &&
                            record_set(record, ledger->roster.metrics[FACT_COMPLETE].id) != NULL))
            take_completeness(ledger, i);
    }
}

static int by_start(const void *left, const void *right)
{
    const struct job *one = *(const struct job *const *)left;
    const struct job *other = *(const struct job *const *)right;
    int order = (one->start > other->start) - (one->start < other->start);

    return order != 0 ? order : strverscmp(one->path, other->path);
}

void ledger_sort(struct ledger *ledger)
{
    if (ledger->jobs.count > 1)
        qsort(ledger->jobs.items, ledger->jobs.count, sizeof(void *), by_start);
}

static struct amount usage_amount(const struct job *job, size_t column)
{
    const struct usage *usage = &job->usage[column];
    struct amount amount = {usage->has_value, usage->total, NULL};

    if (!usage->has_value)
        amount.reason = "this event was not counted for it";
    else if (job->vanished)
        amount.reason = "only a part: its end was not logged";
    else if (!usage->current || (job->exited && !usage->final))
        amount.reason = "only a part: this event had no value at its end";
    else if (!usage->complete)
        amount.reason = "only a part: counting began after its start, or was interrupted";
    return amount;
}

struct amount job_amount(const struct ledger *ledger, const struct job *job, size_t column)
{
    if (ledger->columns->items[column].kind != COLUMN_IPC)
        return usage_amount(job, column);

    struct amount cycles = usage_amount(job, column - 2);
    struct amount instructions = usage_amount(job, column - 1);

    if (!cycles.has_value || !instructions.has_value)
        return cycles.has_value ? instructions : cycles;
    /* Two parts need not be of the same time. */
    if (cycles.reason != NULL || instructions.reason != NULL)
        return (struct amount){.reason = "a ratio needs both totals whole; top has it for a time"};
    if (cycles.value <= 0)
        return (struct amount){.reason = "it used no cycles"};
    return (struct amount){true, instructions.value / cycles.value, NULL};
}

double job_duration(const struct job *job)
{
    double end = job->exited ? job->end : job->vanished ? -1 : job->seen_at;

    return job->start >= 0 && end >= job->start ? end - job->start : -1;
}

const char *job_state(const struct job *job)
{
    return job->exited ? "ended" : job->vanished ? "unknown" : "running";
}
