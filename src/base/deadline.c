#include "base/deadline.h"

#include "base/clock.h"

#define OVERTIME (250 * MILLISECOND)

static uint64_t deadline = NEVER;

void deadline_set(uint64_t when)
{
    deadline = when;
}

uint64_t deadline_time(void)
{
    return deadline;
}

bool deadline_passed(void)
{
    return clock_now() >= deadline;
}

bool deadline_long_passed(void)
{
    return deadline != NEVER && clock_coarse() >= deadline + OVERTIME;
}
