#include "client/meter.h"

#include <stdlib.h>

#include "client/support.h"

/* For samples and traces, which both begin with their instance. */
static int by_instance(const void *left, const void *right)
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

void meter_feed(struct meter *meter, double time, struct sample *samples, size_t count)
{
    struct trace *merged = resized(NULL, meter->count + count, sizeof *merged);
    size_t used = 0;
    size_t old = 0;
    size_t next = 0;

    if (count > 0)
        qsort(samples, count, sizeof *samples, by_instance);
    while (old < meter->count || next < count) {
        struct trace *trace = &merged[used++];

        if (old == meter->count ||
            (next < count && samples[next].instance < meter->traces[old].instance)) {
            *trace = (struct trace){
                .instance = samples[next].instance, .held = true, .value = samples[next].value};
            next++;
            continue;
        }
        *trace = meter->traces[old++];
        if (next < count && samples[next].instance == trace->instance) {
            advance(trace, samples[next++].value, time - meter->time);
        } else {
            trace->held = false;
            trace->broken = true;
        }
    }
    free(meter->traces);
    *meter = (struct meter){.traces = merged, .count = used, .time = time};
}

enum rate_outcome meter_rate(const struct meter *meter, int instance, double *rate)
{
    if (meter->count == 0)
        return RATE_ABSENT;

    const struct trace *trace =
        bsearch(&instance, meter->traces, meter->count, sizeof *trace, by_instance);

    if (trace == NULL)
        return RATE_ABSENT;
    if (trace->broken)
        return RATE_BROKEN;
    if (trace->span <= 0)
        return RATE_YOUNG;
    *rate = (double)(trace->gain / trace->span);
    return RATE_KNOWN;
}

void meter_next_frame(struct meter *meter)
{
    size_t kept = 0;

    for (size_t i = 0; i < meter->count; i++) {
        const struct trace trace = meter->traces[i];

        if (trace.held)
            meter->traces[kept++] =
                (struct trace){.instance = trace.instance, .held = true, .value = trace.value};
    }
    meter->count = kept;
}

void meter_free(struct meter *meter)
{
    free(meter->traces);
    *meter = (struct meter){0};
}
