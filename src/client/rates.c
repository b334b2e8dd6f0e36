#include "client/rates.h"

#include <assert.h>
#include <stdlib.h>

#include "base/memory.h"

int by_instance(const void *left, const void *right)
{
    int one = *(const int *)left;
    int other = *(const int *)right;

    return (one > other) - (one < other);
}

static void advance(struct trace *trace, long double value, double elapsed)
{
    if (trace->held && value >= trace->value && elapsed >= 0) {
        trace->gain += value - trace->value;
        trace->span += elapsed;
    } else {
        trace->broken = true;
    }
    trace->held = true;
    trace->value = value;
}

void rates_feed(struct rates *rates, double time, struct reading *readings, size_t count)
{
    struct trace *merged = mem_alloc(rates->count + count, sizeof *merged);
    size_t used = 0;
    size_t old = 0;
    size_t next = 0;

    if (count > 0)
        qsort(readings, count, sizeof *readings, by_instance);
    while (old < rates->count || next < count) {
        struct trace *trace = &merged[used++];

        /* This merge and rates_get() need the traces in order. */
        assert(old + 1 >= rates->count ||
               rates->traces[old].instance <= rates->traces[old + 1].instance);
        if (old == rates->count ||
            (next < count && readings[next].instance < rates->traces[old].instance)) {
            *trace = (struct trace){
                .instance = readings[next].instance, .held = true, .value = readings[next].value};
            if (readings[next].from_zero && rates->frame_time > 0) {
                trace->gain = trace->value;
                trace->span = time - rates->frame_time;
            }
            next++;
            continue;
        }
        *trace = rates->traces[old++];
        if (next < count && readings[next].instance == trace->instance) {
            advance(trace, readings[next++].value, time - rates->time);
        } else {
            trace->held = false;
            trace->broken = true;
        }
    }
    free(rates->traces);
    *rates = (struct rates){
        .traces = merged, .count = used, .time = time, .frame_time = rates->frame_time};
}

static const struct trace *find(const struct rates *rates, int instance)
{
    if (rates->count == 0)
        return NULL;
    return bsearch(&instance, rates->traces, rates->count, sizeof *rates->traces, by_instance);
}

bool rates_has(const struct rates *rates, int instance)
{
    return find(rates, instance) != NULL;
}

bool rates_gain(const struct rates *rates, int instance, long double *gain)
{
    const struct trace *trace = find(rates, instance);

    /* Its span is a sum of differences, so it may be short by their rounding. */
    if (trace == NULL || trace->broken || trace->span < rates->time - rates->frame_time - 1e-6)
        return false;
    *gain = trace->gain;
    return true;
}

enum rate_outcome rates_get(const struct rates *rates, int instance, double *rate)
{
    const struct trace *trace = find(rates, instance);

    if (trace == NULL)
        return RATE_ABSENT;
    if (trace->broken)
        return RATE_BROKEN;
    if (trace->span <= 0)
        return RATE_YOUNG;
    *rate = (double)(trace->gain / trace->span);
    return RATE_KNOWN;
}

void rates_next_frame(struct rates *rates)
{
    size_t kept = 0;

    for (size_t i = 0; i < rates->count; i++) {
        const struct trace trace = rates->traces[i];

        if (trace.held)
            rates->traces[kept++] =
                (struct trace){.instance = trace.instance, .held = true, .value = trace.value};
    }
    rates->count = kept;
    rates->frame_time = rates->time;
}

void rates_free(struct rates *rates)
{
    free(rates->traces);
    *rates = (struct rates){0};
}
