/*
 * The fetch driver: one client of pmcd that fetches the metrics on its command line when told to.
 *
 * Each line of input is "COUNT PERIOD_NS START_NS": COUNT fetches, the first at START_NS on the
 * monotonic clock and the rest PERIOD_NS apart (0 0: at once, back to back).  Each line of output
 * is "MEDIAN_NS FAILED VALUES SUM": a fetch has failed if any metric had no value, and the number
 * and the sum of the values are those of the last one.
 */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <pcp/pmapi.h>

#define SECOND UINT64_C(1000000000)

struct query {
    int count;
    pmID *ids;
    pmDesc *descs;
};

struct tally {
    uint64_t failed;
    uint64_t values;
    double sum;
};

static _Noreturn void die(const char *what, int error)
{
    fprintf(stderr, "fetch: %s: %s\n", what, pmErrStr(error));
    exit(EXIT_FAILURE);
}

static void *allocate(size_t count, size_t size)
{
    void *block = calloc(count, size);

    if (block == NULL)
        die("calloc", -ENOMEM);
    return block;
}

static uint64_t now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static void sleep_until(uint64_t when)
{
    struct timespec time = {.tv_sec = (time_t)(when / SECOND), .tv_nsec = (long)(when % SECOND)};

    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}

static void add_values(const pmValueSet *set, int type, struct tally *tally)
{
    for (int i = 0; i < set->numval; i++) {
        pmAtomValue value;

        if (pmExtractValue(set->valfmt, &set->vlist[i], type, &value, PM_TYPE_DOUBLE) == 0) {
            tally->values++;
            tally->sum += value.d;
        }
    }
}

/* How long it took. */
static uint64_t fetch_once(const struct query *query, bool last, struct tally *tally)
{
    pmResult *result = NULL;
    uint64_t start = now();
    int status = pmFetch(query->count, query->ids, &result);
    uint64_t took = now() - start;
    bool failed = status < 0;

    if (status >= 0) {
        for (int i = 0; i < result->numpmid; i++) {
            failed = failed || result->vset[i]->numval <= 0;
            if (last)
                add_values(result->vset[i], query->descs[i].type, tally);
        }
        pmFreeResult(result);
    }
    tally->failed += failed;
    return took;
}

static void obey(const struct query *query, char *line)
{
    size_t count = strtoull(line, &line, 10);
    uint64_t period = strtoull(line, &line, 10);
    uint64_t start = strtoull(line, &line, 10);
    struct tally tally = {0};

    if (count == 0)
        die("a line must begin with a count", -EINVAL);
    uint64_t *times = allocate(count, sizeof(*times));
    for (size_t i = 0; i < count; i++) {
        if (start != 0)
            sleep_until(start + i * period);
        times[i] = fetch_once(query, i + 1 == count, &tally);
    }
    qsort(times, count, sizeof(*times), ascending);
    printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %.0f\n", times[count / 2], tally.failed,
           tally.values, tally.sum);
    fflush(stdout);
    free(times);
}

int main(int argc, char **argv)
{
    static struct query query;
    char line[128];

    if (argc < 2)
        die("usage: fetch METRIC...", -EINVAL);
    int status = pmNewContext(PM_CONTEXT_HOST, "unix:");
    if (status < 0)
        die("cannot connect to pmcd", status);
    query.count = argc - 1;
    query.ids = allocate((size_t)query.count, sizeof(*query.ids));
    query.descs = allocate((size_t)query.count, sizeof(*query.descs));
    for (int i = 0; i < query.count; i++) {
        const char *name = argv[i + 1];

        status = pmLookupName(1, &name, &query.ids[i]);
        if (status >= 0)
            status = pmLookupDesc(query.ids[i], &query.descs[i]);
        if (status < 0)
            die(name, status);
    }
    while (fgets(line, sizeof(line), stdin) != NULL)
        obey(&query, line);
    return EXIT_SUCCESS;
}
