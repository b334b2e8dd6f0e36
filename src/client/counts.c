#include "client/counts.h"

#include "base/memory.h"
#include "base/text.h"
#include "client/seconds.h"

/* The agent opens counters in the background when that takes long. */
static const double PATIENCE = 10;
static const uint64_t RETRY_PAUSE = 20 * MILLISECOND;

enum purpose {
    TO_START,
    TO_POLL,
    TO_BOUND, /* an interval */
};

/* What has become of a task or a cgroup.  Only their addresses matter. */
static char living, ended, forgotten;

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `each`
#define EACH_COUNT(each, counts)                                                                   \
    for (struct count * each, **at = (struct count **)(counts)->all.items;                         \
         at != (struct count **)(counts)->all.items + (counts)->all.count && ((each) = *at); at++)
// NOLINTEND(bugprone-macro-parentheses)

static bool is_in(const struct count *count, const char *scope)
{
    return strcmp(count->scope, scope) == 0;
}

static void look_up(struct count *count)
{
    char *name =
        text_after(count->name, "component.") != NULL
            ? mem_printf("papi.%s", count->name)
            : mem_printf("papi.%s.%s%s", count->scope, mode_prefix(count->mode), count->name);
    int error = metric_find(name, &count->metric);

    if (error < 0)
        count->reason = mem_printf("%s: %s", name, pmErrStr(error));
    else if (count->metric.desc.sem != PM_SEM_COUNTER)
        count->reason = mem_printf("%s is a level, not a counter", count->name);
    count->dropped = count->reason != NULL;
    count->error = count->dropped ? -EOPNOTSUPP : 0;
    free(name);
}

struct count *counts_add(struct counts *counts, const char *scope, const struct definition *event)
{
    const struct count *neighbour = NULL;

    EACH_COUNT (other, counts) {
        if (!is_in(other, scope))
            continue;
        if (other->mode == event->mode && strcmp(other->name, event->name) == 0)
            return other;
        neighbour = other;
    }

    struct count *count = mem_alloc(1, sizeof *count);
    char *exited = mem_printf("papi.%s.exited", scope);

    *count = (struct count){.scope = scope, .name = mem_strdup(event->name), .mode = event->mode};
    look_up(count);
    if (neighbour != NULL)
        count->exited = neighbour->exited;
    else if (metric_find(exited, &count->exited) < 0)
        count->exited.id = PM_ID_NULL;
    free(exited);
    list_append(&counts->all, count);
    return count;
}

static char *state_name(const struct count *count)
{
    return event_instance(count->scope, count->mode, count->name);
}

static bool has_state(const struct count *count, const char *word)
{
    char *name = state_name(count);
    char *state = context_string("papi.event.state", name);
    bool has = state != NULL && strcmp(state, word) == 0;

    free(state);
    free(name);
    return has;
}

static void explain(struct count *count, int error)
{
    char *name = state_name(count);

    if (count->reason == NULL)
        count->reason = event_reason(name, error);
    free(name);
}

static uint64_t key_of(int instance)
{
    return (uint64_t)(unsigned)instance + 1;
}

static struct map fates_in(const struct count *count, const pmValueSet *exited)
{
    struct map fates = {0};

    for (int i = 0; exited != NULL && i < exited->numval; i++) {
        long double flag = 0;

        metric_number_at(&count->exited, exited, i, &flag);
        map_put(&fates, key_of(exited->vlist[i].inst), flag > 0 ? &ended : &living);
    }
    return fates;
}

static void feed(struct count *count, const pmValueSet *set, const pmValueSet *exited, double time)
{
    size_t values = set != NULL && set->numval > 0 ? (size_t)set->numval : 0;
    struct reading *readings = mem_alloc(values + count->rates.count, sizeof *readings);
    struct map fates = fates_in(count, exited);
    bool of_all_tasks = strncmp(count->scope, "per", 3) == 0 && count->exited.id != PM_ID_NULL;
    size_t used = 0;

    for (size_t i = 0; i < values; i++) {
        const char *was = map_get(&count->fates, key_of(set->vlist[i].inst));

        /* An id that was forgotten and is back is another task's. */
        if (was == &forgotten ||
            metric_number_at(&count->metric, set, (int)i, &readings[used].value) < 0)
            continue;
        readings[used].instance = set->vlist[i].inst;
        readings[used++].from_zero = of_all_tasks && was == NULL && count->reason == NULL;
    }
    for (size_t i = 0; i < count->rates.count; i++) {
        const struct trace *trace = &count->rates.traces[i];
        const char *was = map_get(&count->fates, key_of(trace->instance));

        if (!trace->held || was == NULL || was == &living ||
            map_get(&fates, key_of(trace->instance)) != NULL || (of_all_tasks && trace->span == 0))
            continue;
        readings[used++] = (struct reading){.instance = trace->instance, .value = trace->value};
        map_put(&fates, key_of(trace->instance), &forgotten);
    }
    rates_feed(&count->rates, time, readings, used);
    map_clear(&count->fates);
    count->fates = fates;
    free(readings);
}

static bool lacks_a_value(const struct count *count)
{
    for (size_t i = 0; i < count->rates.count; i++)
        if (count->rates.traces[i].broken)
            return true;
    return count->rates.count == 0 || count->rates.count < count->wanted;
}

static void take(struct counts *counts, struct count *count, const pmResult *result, int status,
                 enum purpose purpose, double time)
{
    const pmValueSet *set = result != NULL ? record_set(result, count->metric.id) : NULL;
    const pmValueSet *shares = result != NULL ? record_set(result, counts->coverage.id) : NULL;
    long double share = -1;

    count->error = set == NULL ? status : set->numval < 0 ? set->numval : 0;
    /* A multiplexed event that is late for its turn has no value now, but has lost nothing. */
    if (purpose == TO_POLL && count->error < 0 && has_state(count, "waiting"))
        return;
    if (purpose == TO_START)
        rates_free(&count->rates);
    feed(count, set, result != NULL ? record_set(result, count->exited.id) : NULL, time);
    if (purpose != TO_START && lacks_a_value(count))
        explain(count, count->error < 0 ? count->error : PM_ERR_VALUE);
    if (shares != NULL)
        metric_number(&counts->coverage, shares, count->state, &share);
    count->coverage = (double)share;
}

static void add_id(pmID *ids, int *count, pmID id)
{
    for (int i = 0; i < *count; i++)
        if (ids[i] == id)
            return;
    if (id != PM_ID_NULL)
        ids[(*count)++] = id;
}

/* One fetch for all, so that the agent keeps them in one group and their ratios are exact. */
static void fetch(struct counts *counts, enum purpose purpose)
{
    pmID *ids = mem_alloc(2 * counts->all.count + 1, sizeof *ids);
    pmResult *result = NULL;
    int asked = 0;

    EACH_COUNT (count, counts) {
        if (!count->dropped) {
            add_id(ids, &asked, count->metric.id);
            add_id(ids, &asked, count->exited.id);
        }
    }
    /* The agent gives the coverage since this client last asked for it. */
    if (purpose == TO_BOUND && asked > 0)
        add_id(ids, &asked, counts->coverage.id);

    int status = asked > 0 ? pmFetch(asked, ids, &result) : PM_ERR_TOOSMALL;
    double time = seconds_now();

    EACH_COUNT (count, counts) {
        if (!count->dropped)
            take(counts, count, status >= 0 ? result : NULL, status < 0 ? status : PM_ERR_VALUE,
                 purpose, time);
    }
    if (status >= 0)
        pmFreeResult(result);
    free(ids);
}

static bool any_is_starting(const struct counts *counts)
{
    EACH_COUNT (count, counts) {
        if (!count->dropped &&
            (count->error == PM_ERR_AGAIN ||
             (count->error == 0 && lacks_a_value(count) && has_state(count, "starting"))))
            return true;
    }
    return false;
}

static void fetch_when_started(struct counts *counts, enum purpose purpose)
{
    double deadline = seconds_now() + PATIENCE;

    fetch(counts, purpose);
    while (any_is_starting(counts) && seconds_now() < deadline) {
        clock_sleep(RETRY_PAUSE);
        fetch(counts, purpose);
    }
}

static void find_states(struct counts *counts)
{
    if (counts->coverage.id == 0 && metric_find("papi.event.coverage", &counts->coverage) < 0)
        counts->coverage.id = PM_ID_NULL;

    struct instances all = instances_of(counts->coverage.desc.indom);

    EACH_COUNT (count, counts) {
        char *name = state_name(count);

        count->state = -1;
        for (int i = 0; i < all.count; i++)
            if (strcmp(all.names[i], name) == 0)
                count->state = all.ids[i];
        free(name);
    }
    instances_release(&all);
}

/* With one fetch for all their reasons, since most hosts lack some of the usual events. */
static void drop_what_did_not_start(struct counts *counts)
{
    struct metric reasons;
    pmResult *result = NULL;

    EACH_COUNT (count, counts) {
        if (count->dropped || count->error == 0)
            continue;
        if (result == NULL && (metric_find("papi.event.reason", &reasons) < 0 ||
                               pmFetch(1, &reasons.id, &result) < 0))
            result = NULL;
        free(count->reason);
        count->reason = reason_or_error(
            result != NULL ? metric_string(result->vset[0], count->state) : NULL, count->error);
        count->dropped = true;
    }
    if (result != NULL)
        pmFreeResult(result);
}

static void start_counters(struct counts *counts)
{
    fetch_when_started(counts, TO_START);
    find_states(counts);
    drop_what_did_not_start(counts);
}

/* Where both modes together were refused, tries user mode, and keeps it if it counts. */
static void fall_back_to_user_mode(struct counts *counts)
{
    struct list tried = {0};

    EACH_COUNT (count, counts) {
        if (count->error != PM_ERR_PERMISSION || count->mode != MODE_ALL)
            continue;
        count->refusal = count->reason;
        count->reason = NULL;
        count->mode = MODE_USER;
        look_up(count);
        list_append(&tried, count);
    }
    if (tried.count > 0)
        start_counters(counts);
    for (size_t i = 0; i < tried.count; i++) {
        struct count *count = tried.items[i];

        /* Of the two reasons, the second tells more only if it is not about the mode. */
        if (count->dropped && text_after(count->reason, "user mode") != NULL) {
            free(count->reason);
            count->reason = mem_strdup(count->refusal);
            count->error = PM_ERR_PERMISSION;
        }
        if (count->dropped) {
            free(count->refusal);
            count->refusal = NULL;
            count->mode = MODE_ALL;
        }
    }
    list_clear(&tried);
}

void counts_start(struct counts *counts)
{
    EACH_COUNT (count, counts) {
        /* For a further run, all gets another chance that can pass. */
        count->dropped &= count->error == -EOPNOTSUPP;
        map_clear(&count->fates);
    }
    counts_begin_interval(counts);
    start_counters(counts);
    fall_back_to_user_mode(counts);
    fetch_when_started(counts, TO_BOUND);
    counts_begin_interval(counts);
}

void counts_poll(struct counts *counts)
{
    fetch(counts, TO_POLL);
}

void counts_end_interval(struct counts *counts)
{
    fetch(counts, TO_BOUND);
}

void counts_begin_interval(struct counts *counts)
{
    EACH_COUNT (count, counts) {
        rates_next_frame(&count->rates);
        /* What has no value now can have none in this interval, for the same reason. */
        if (!count->dropped && (count->error == 0 || count->rates.time == 0)) {
            free(count->reason);
            count->reason = NULL;
        }
    }
}

void counts_free(struct counts *counts)
{
    EACH_COUNT (count, counts) {
        free(count->name);
        free(count->refusal);
        free(count->reason);
        rates_free(&count->rates);
        map_clear(&count->fates);
    }
    list_free_items(&counts->all);
}

const char *count_gain(const struct count *count, int instance, long double *gain)
{
    if (!count->dropped && rates_gain(&count->rates, instance, gain))
        return NULL;
    return count->reason != NULL ? count->reason : "it was not counted there for all of the time";
}

double count_seconds(const struct count *count)
{
    return count->rates.time - count->rates.frame_time;
}
