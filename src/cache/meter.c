#include "cache/meter.h"

#include "base/clock.h"

#define STARVED_AFTER SECOND
#define LATE_AFTER (500 * MILLISECOND)
/* A shorter turn is mostly the interrupt that read it, and scaling that up makes a spike. */
#define LEAST_SAMPLE (200 * MICROSECOND)

enum {
    LARGEST_SCALE = 500 /* beyond this an estimate is a guess */
};

static uint64_t scale(uint64_t count, uint64_t numerator, uint64_t denominator)
{
#ifdef __SIZEOF_INT128__
    return (uint64_t)(__extension__((unsigned __int128)count * numerator / denominator));
#else
    return (uint64_t)((long double)count * numerator / denominator);
#endif
}

static void forget_sample(struct meter *meter)
{
    meter->missed = meter->sample_count = meter->sample_time = 0;
}

void meter_add(struct meter *meter, uint64_t count, uint64_t enabled, uint64_t running)
{
    meter->total += count;
    meter->enabled += enabled;
    meter->running += running;
    if (meter->starved) {
        if (running > 0)
            meter_break(meter);
        return;
    }
    if (enabled > running)
        meter->missed += enabled - running;
    if (meter->missed == 0)
        return;

    meter->sample_count += count;
    meter->sample_time += running;

    bool too_thin = meter->missed / LARGEST_SCALE > meter->sample_time;

    if (too_thin && meter->missed >= STARVED_AFTER) {
        meter_break(meter);
        meter->starved = true;
    } else if (!too_thin && meter->sample_time >= LEAST_SAMPLE) {
        meter->total += scale(meter->sample_count, meter->missed, meter->sample_time);
        forget_sample(meter);
    }
}

void meter_break(struct meter *meter)
{
    forget_sample(meter);
    meter->starved = false;
    meter->gaps++;
}

bool meter_is_late(const struct meter *meter)
{
    return meter->missed >= LATE_AFTER;
}

bool ratchet_update(struct ratchet *ratchet, int64_t difference, uint64_t now)
{
    if (difference >= ratchet->value) {
        *ratchet = (struct ratchet){.value = difference};
        return true;
    }

    uint64_t deficit = (uint64_t)ratchet->value - (uint64_t)difference;

    if (deficit < ratchet->deficit)
        ratchet->falls = 0;
    else if (deficit > ratchet->deficit && ratchet->falls++ == 0)
        ratchet->falling_since = now;
    ratchet->deficit = deficit;
    return ratchet->falls < 2 || now - ratchet->falling_since < SECOND;
}
