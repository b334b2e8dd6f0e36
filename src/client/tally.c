#include "client/tally.h"

#include <errno.h>

#define SCOPE "proc"

/* The agent opens counters in the background when that takes long. */
static const double PATIENCE = 10;
static const struct timespec RETRY_PAUSE = {.tv_nsec = 20L * 1000 * 1000};

/* Counts are numbered through the rows. */
static size_t count_total(const struct tally *tally)
{
    return tally->row_count * CPU_MODES;
}

static struct count *count_at(const struct tally *tally, size_t index)
{
    return &tally->rows[index / CPU_MODES].counts[index % CPU_MODES];
}

static char *instance_at(const struct tally *tally, size_t index)
{
    return event_instance(SCOPE, (enum cpu_mode)(index % CPU_MODES),
                          tally->rows[index / CPU_MODES].event);
}

static bool is_running(const struct count *count)
{
    return count->source == COUNT_FETCHED && count->reason == NULL;
}

static void ask(struct tally_row *row, enum cpu_mode mode)
{
    struct count *count = &row->counts[mode];

    if (count->source != COUNT_UNASKED)
        return;
    count->source = COUNT_FETCHED;
    count->coverage = -1;
    count->error = event_metric(SCOPE, mode, row->event, &count->metric);
    if (count->error < 0)
        count->reason = formatted("papi." SCOPE ".%s%s: %s", mode_prefix(mode), row->event,
                                  pmErrStr(count->error));
    else if (count->metric.desc.sem != PM_SEM_COUNTER)
        count->reason = formatted("%s is a level, not a counter", row->event);
}

void tally_add(struct tally *tally, const char *event, enum cpu_mode mode)
{
    size_t index = 0;

    while (index < tally->row_count && strcmp(tally->rows[index].event, event) != 0)
        index++;
    if (index == tally->row_count) {
        tally->rows = resized(tally->rows, ++tally->row_count, sizeof *tally->rows);
        tally->rows[index] = (struct tally_row){.event = formatted("%s", event)};
    }
    ask(&tally->rows[index], mode);
}

/* One fetch for all, so that the agent keeps them in one group and their ratios are exact. */
static void fetch(struct tally *tally, bool started)
{
    pmID *ids = resized(NULL, count_total(tally), sizeof *ids);
    pmResult *result = NULL;
    int asked = 0;

    for (size_t i = 0; i < count_total(tally); i++)
        if (is_running(count_at(tally, i)))
            ids[asked++] = count_at(tally, i)->metric.id;

    int status = asked > 0 ? pmFetch(asked, ids, &result) : PM_ERR_TOOSMALL;

    for (size_t i = 0, next = 0; i < count_total(tally); i++) {
        struct count *count = count_at(tally, i);
        long double value = 0;

        if (!is_running(count))
            continue;
        count->error =
            status < 0 ? status
                       : metric_number(&count->metric, result->vset[next++], tally->pid, &value);
        if (count->error == 0 && started && value < count->last)
            count->error = PM_ERR_VALUE;
        if (count->error == 0)
            count->last = value;
    }
    if (status >= 0)
        pmFreeResult(result);
    free(ids);
}

static bool any_error(const struct tally *tally, int error)
{
    for (size_t i = 0; i < count_total(tally); i++)
        if (is_running(count_at(tally, i)) && count_at(tally, i)->error == error)
            return true;
    return false;
}

/* A multiplexed event that is late for its turn has no value now, but has lost nothing. */
static bool is_waiting(const char *instance)
{
    char *state = source_string("papi.event.state", instance);
    bool waiting = state != NULL && strcmp(state, "waiting") == 0;

    free(state);
    return waiting;
}

static void give_up_on_errors(struct tally *tally, bool spare_waiting)
{
    for (size_t i = 0; i < count_total(tally); i++) {
        struct count *count = count_at(tally, i);

        if (!is_running(count) || count->error == 0)
            continue;

        char *instance = instance_at(tally, i);

        if (!spare_waiting || !is_waiting(instance))
            count->reason = event_reason(instance, count->error);
        free(instance);
    }
}

static void start_counters(struct tally *tally)
{
    double deadline = seconds_now() + PATIENCE;

    fetch(tally, false);
    /* The agent takes a long list for a sweep until it is asked for again. */
    fetch(tally, false);
    while (any_error(tally, PM_ERR_AGAIN) && seconds_now() < deadline) {
        nanosleep(&RETRY_PAUSE, NULL);
        fetch(tally, false);
    }
    give_up_on_errors(tally, false);
}

/* The agent gives the coverage since this client last asked for it. */
static void read_coverage(struct tally *tally)
{
    struct metric coverage;
    pmResult *result;

    if (metric_find("papi.event.coverage", &coverage) < 0 || pmFetch(1, &coverage.id, &result) < 0)
        return;
    for (size_t i = 0; i < count_total(tally); i++) {
        struct count *count = count_at(tally, i);

        if (!is_running(count))
            continue;

        char *instance = instance_at(tally, i);
        long double share = -1;

        metric_number(&coverage, result->vset[0], metric_instance(&coverage, instance), &share);
        count->coverage = (double)share;
        free(instance);
    }
    pmFreeResult(result);
}

/* Where both modes together were refused, tries user mode, and keeps it if it counts. */
static void fall_back_to_user_mode(struct tally *tally)
{
    bool *tried = resized(NULL, tally->row_count, sizeof *tried);
    bool any = false;

    for (size_t i = 0; i < tally->row_count; i++) {
        struct tally_row *row = &tally->rows[i];

        tried[i] = row->counts[IN_BOTH].error == PM_ERR_PERMISSION &&
                   row->counts[IN_USER].source == COUNT_UNASKED;
        if (tried[i])
            ask(row, IN_USER);
        any = any || tried[i];
    }
    if (any)
        start_counters(tally);
    for (size_t i = 0; i < tally->row_count; i++) {
        struct count *user = &tally->rows[i].counts[IN_USER];

        if (tried[i] && user->reason != NULL) {
            free(user->reason);
            *user = (struct count){0};
        }
    }
    free(tried);
}

bool tally_start(struct tally *tally)
{
    bool any = false;

    start_counters(tally);
    fall_back_to_user_mode(tally);
    read_coverage(tally);
    for (size_t i = 0; i < count_total(tally); i++) {
        struct count *count = count_at(tally, i);

        count->first = count->last;
        count->coverage = -1;
        any = any || is_running(count);
    }
    return any;
}

void tally_poll(struct tally *tally)
{
    fetch(tally, true);
    give_up_on_errors(tally, true);
}

static void add_up_modes(struct tally_row *row)
{
    const struct count *user = &row->counts[IN_USER];
    const struct count *kernel = &row->counts[IN_KERNEL];
    const char *reason = user->reason != NULL ? user->reason : kernel->reason;

    if (row->counts[IN_BOTH].source != COUNT_UNASKED || user->source == COUNT_UNASKED ||
        kernel->source == COUNT_UNASKED)
        return;
    row->counts[IN_BOTH] = (struct count){
        .source = COUNT_SUMMED,
        .metric = user->metric,
        .reason = reason != NULL ? formatted("%s", reason) : NULL,
        .first = user->first + kernel->first,
        .last = user->last + kernel->last,
        .coverage = user->coverage < kernel->coverage ? user->coverage : kernel->coverage,
    };
}

void tally_finish(struct tally *tally)
{
    fetch(tally, true);
    give_up_on_errors(tally, false);
    read_coverage(tally);
    for (size_t i = 0; i < tally->row_count; i++)
        add_up_modes(&tally->rows[i]);
}

void tally_free(struct tally *tally)
{
    for (size_t i = 0; i < count_total(tally); i++)
        free(count_at(tally, i)->reason);
    for (size_t i = 0; i < tally->row_count; i++)
        free(tally->rows[i].event);
    free(tally->rows);
}
