#include "client/verify/check.h"

#include <math.h>
#include <stdio.h>

/* With more, twice this share and the tolerance could hide an event that counts double. */
static const double MOST_BACKGROUND = 0.25;

void check_skip(struct check *check, const char *reason)
{
    check->verdict = VERDICT_SKIPPED;
    snprintf(check->reason, sizeof check->reason, "%s", reason);
}

static const char *blame(const struct check *check)
{
    long double margin = check->tolerance * check->expected;

    if (check->by_perf < 0)
        return "";
    if (fabsl(check->by_perf - check->expected) <= margin)
        return "; perf stat has the known count, so this is a bug of the agent";
    return fabsl(check->by_perf - check->measured) <= margin
               ? "; perf stat reads the same, so the cause is in the CPU, hypervisor or kernel"
               : "; perf stat is wrong too, in another way";
}

void check_judge(struct check *check)
{
    long double margin = check->tolerance * check->expected;
    bool too_low = check->measured < check->expected - margin;

    *check->reason = '\0';
    check->verdict = VERDICT_FAILED;
    if (check->measured == 0)
        snprintf(check->reason, sizeof check->reason,
                 "the event opens and counts zero, as under a hypervisor's filter%s", blame(check));
    else if (!too_low && check->background > MOST_BACKGROUND * check->expected)
        check_skip(check, "other programs cause too much of this event to tell the work from them");
    else if (too_low || check->measured > check->expected + margin + 2 * check->background)
        snprintf(check->reason, sizeof check->reason,
                 "it is %.2Lf times the known count, and %g%% off is allowed%s",
                 check->measured / check->expected, 100 * check->tolerance, blame(check));
    else
        check->verdict = VERDICT_OK;
}
