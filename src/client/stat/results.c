#include "client/stat/results.h"

#include <math.h>

#include "base/memory.h"

/* The least time on a counter that an estimate needs.  On a CPU, it lags by up to a few turns. */
static const double LEAST_FOR_A_TASK = 0.001;
static const double LEAST_FOR_A_CPU = 0.02;

/* One item in one place, in one run. */
struct reading_of_item {
    const struct item *item;
    const struct place *place;
    double elapsed;
    double time;
    double coverage;
    const char *reason;
    bool unsupported;
};

static const char *add_up(const struct count *count, const struct place *place, bool may_lack,
                          long double *sum)
{
    const char *reason = NULL;
    size_t found = 0;

    *sum = 0;
    if (count->metric.desc.indom == PM_INDOM_NULL)
        return count_gain(count, PM_IN_NULL, sum);
    for (size_t i = 0; i < place->count; i++) {
        long double gain = 0;
        const char *lack = count_gain(count, place->instances[i], &gain);

        if (lack != NULL && (!may_lack || rates_has(&count->rates, place->instances[i])))
            return lack;
        reason = lack != NULL ? lack : reason;
        found += lack == NULL;
        *sum += gain;
    }
    if (place->count == 0)
        return count->reason != NULL ? count->reason : "there is no box here that counts it";
    return found > 0 ? NULL : reason;
}

static const char *check_estimate(const struct count *count, const struct reading_of_item *reading)
{
    bool of_tasks = scope_is_of_tasks(count->scope);
    double counted = count->coverage * (of_tasks ? reading->time : reading->elapsed);

    /* The agent has judged each of all threads by its own times. */
    if (count->coverage < 0 || count->coverage > 0.99 || strcmp(count->scope, "perthread") == 0 ||
        (of_tasks && reading->time == 0) ||
        counted >= (of_tasks ? LEAST_FOR_A_TASK : LEAST_FOR_A_CPU))
        return NULL;
    return "it took turns with other events, and had a counter too briefly for an estimate: count "
           "for longer, or fewer events";
}

static long double read_count(struct reading_of_item *reading, const struct count *count)
{
    bool of_boxes = strcmp(count->scope, "uncore") == 0 && !count->dropped;
    struct place boxes = of_boxes ? place_of_boxes(reading->place, count) : (struct place){0};
    long double sum = 0;
    const char *reason =
        add_up(count, of_boxes ? &boxes : reading->place,
               reading->item->may_lack_instances && !scope_is_of_tasks(count->scope), &sum);

    place_free(&boxes);
    if (reason == NULL)
        reason = check_estimate(count, reading);
    if (reading->reason == NULL && reason != NULL) {
        reading->reason = reason;
        reading->unsupported = count->error == -EOPNOTSUPP;
    }
    reading->coverage = fmin(reading->coverage, count->coverage);
    return reason == NULL ? sum : NAN;
}

static double read_operand(const struct expr *leaf, void *context)
{
    struct reading_of_item *reading = context;

    if (strcmp(leaf->text, DURATION_TIME) == 0)
        return reading->elapsed;
    return (double)read_count(reading, reading->item->counts.items[(size_t)leaf->number]);
}

static long double read_metric(struct reading_of_item *reading)
{
    const struct item *item = reading->item;

    if (item->formula == NULL) {
        reading->reason = item->reason;
        reading->unsupported = true;
        return 0;
    }

    double value = expr_evaluate(item->formula, read_operand, reading);

    if (isnan(value) && reading->reason == NULL)
        reading->reason = "what it divides by did not happen";
    return value * item->factor;
}

static long double read_value(struct reading_of_item *reading, const struct times *times)
{
    enum item_kind kind = reading->item->kind;

    if (kind == ITEM_EVENT)
        return read_count(reading, reading->item->counts.items[0]);
    if (kind == ITEM_METRIC)
        return read_metric(reading);

    double seconds = kind == ITEM_DURATION    ? times->elapsed
                     : kind == ITEM_USER_TIME ? times->user
                                              : times->system;

    if (seconds < 0)
        reading->reason = "only the whole of a command that is counted has it";
    return roundl(seconds * 1e9L);
}

/* CPUs go on counting while we talk to pmcd, so their time is from one reading to the other. */
static void find_times(struct reading_of_item *reading, const struct items *items)
{
    const struct count *count =
        reading->item->counts.count > 0 ? reading->item->counts.items[0] : NULL;
    long double nanoseconds = 0;

    if (count == NULL) {
        reading->time = reading->elapsed;
    } else if (reading->place->cpus > 0) {
        reading->elapsed = count_seconds(count);
        reading->time = reading->elapsed;
        if (!reading->item->may_lack_instances)
            reading->time *= (double)reading->place->cpus;
    } else if (add_up(items->clock, reading->place, false, &nanoseconds) == NULL) {
        reading->time = (double)(nanoseconds / 1e9L);
    }
}

/* A metric is in user mode if one of its events had to be. */
static enum mode mode_of(const struct item *item)
{
    for (size_t i = 0; i < item->counts.count; i++) {
        const struct count *count = item->counts.items[i];

        if (item->kind == ITEM_EVENT || count->refusal != NULL)
            return count->mode;
    }
    return MODE_ALL;
}

static void add_result(struct result *result, const struct items *items, const struct times *times,
                       const char *excuse)
{
    struct reading_of_item reading = {result->item, result->place, times->elapsed, .coverage = 1};

    find_times(&reading, items);

    long double value = read_value(&reading, times);

    if (reading.reason == NULL)
        reading.reason = excuse;
    result->mode = mode_of(result->item);
    if (reading.reason != NULL && result->reason == NULL) {
        result->reason = mem_strdup(reading.reason);
        result->unsupported = reading.unsupported;
    }
    mean_add(&result->value, reading.reason == NULL ? value : 0);
    mean_add(&result->coverage, reading.coverage);
    mean_add(&result->time, reading.time);
    mean_add(&result->elapsed, reading.elapsed);
}

static void lay_out(struct results *results, const struct items *items, const struct places *places)
{
    results->all = mem_alloc(items->all.count * (places->all.count + 1), sizeof *results->all);
    for (size_t i = 0; i < items->all.count; i++) {
        const struct item *item = items->all.items[i];

        for (size_t k = 0; k < (item->place != NULL ? 1 : places->all.count); k++)
            results->all[results->count++] = (struct result){
                .item = item, .place = item->place != NULL ? item->place : places->all.items[k]};
    }
}

void results_add(struct results *results, const struct items *items, const struct places *places,
                 const struct times *times, const char *excuse)
{
    if (results->all == NULL)
        lay_out(results, items, places);
    for (size_t i = 0; i < results->count; i++)
        add_result(&results->all[i], items, times, excuse);
    mean_add(&results->elapsed, times->elapsed);
    mean_add(&results->user, times->user);
    mean_add(&results->system, times->system);
}

void results_free(struct results *results)
{
    for (size_t i = 0; i < results->count; i++)
        free(results->all[i].reason);
    free(results->all);
    *results = (struct results){0};
}

/* One that fell back to user mode also answers for both modes, with the refusal. */
static bool find_asked(const struct results *results, const struct place *place, const char *key,
                       enum mode mode, struct result *found)
{
    for (const struct result *each = results->all; each < results->all + results->count; each++) {
        if (each->place != place || each->item->kind == ITEM_METRIC ||
            strcmp(each->item->key, key) != 0)
            continue;

        char *refusal = each->item->counts.count > 0
                            ? ((struct count *)each->item->counts.items[0])->refusal
                            : NULL;

        *found = *each;
        if (each->mode == mode)
            return true;
        if (mode == MODE_ALL && refusal != NULL) {
            found->reason = refusal;
            return true;
        }
    }
    return false;
}

bool results_find(const struct results *results, const struct place *place, const char *key,
                  enum mode mode, struct result *found)
{
    struct result kernel;

    if (find_asked(results, place, key, mode, found))
        return true;
    if (mode != MODE_ALL || !find_asked(results, place, key, MODE_USER, found) ||
        !find_asked(results, place, key, MODE_KERNEL, &kernel))
        return false;
    found->reason = found->reason != NULL ? found->reason : kernel.reason;
    /* The spread of a sum does not follow from its parts'. */
    found->value = (struct mean){.count = 1, .value = found->value.value + kernel.value.value};
    found->coverage.value = fminl(found->coverage.value, kernel.coverage.value);
    return true;
}

static bool find_operand(const struct results *results, const struct place *place,
                         const struct operand *operand, enum mode mode, struct result *found)
{
    for (size_t i = 0; i < OPERAND_EVENTS && operand->events[i] != NULL; i++)
        if (results_find(results, place, operand->events[i], mode, found))
            return true;
    return false;
}

bool results_divide(const struct results *results, const struct place *place,
                    const struct ratio *ratio, enum mode mode, double *quotient,
                    const char **reason)
{
    struct result above;
    struct result below;

    if (!find_operand(results, place, &ratio->above, mode, &above) ||
        !find_operand(results, place, &ratio->below, mode, &below))
        return false;
    *reason = above.reason != NULL ? above.reason : below.reason;
    if (*reason == NULL && below.value.value <= 0)
        *reason = "the event to divide by did not occur";
    if (*reason == NULL)
        *quotient = (double)(above.value.value / below.value.value);
    return true;
}

const pmDesc *result_desc(const struct result *result)
{
    const struct item *item = result->item;

    return item->kind == ITEM_EVENT ? &((struct count *)item->counts.items[0])->metric.desc : NULL;
}

bool result_is_clock(const struct result *result)
{
    const pmDesc *desc = result_desc(result);

    return desc != NULL && desc->units.dimTime == 1 && desc->units.scaleTime == PM_TIME_NSEC;
}
