#include "event/quirks.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>

#include "event/arm.h"
#include "event/cores.h"
#include "host/sysfs.h"

enum {
    ZEN_OP_QUEUE_EMPTY = 0xa9,
    INTEL_ANY_THREAD = 1 << 21,
};

static const char *const why_host_only[] = {
    [HOST_ONLY_NO] = "",
    [HOST_ONLY_FOR_DRIVER] = "the PMU's driver requires exclude_guest",
    [HOST_ONLY_FOR_KVM] = ("KVM has enable_mediated_pmu set, and could start no virtual machine "
                           "beside an event that counts them"),
};

static bool is_hardware(const struct encoding *encoding, uint32_t config)
{
    return encoding->type == PERF_TYPE_HARDWARE && (uint32_t)encoding->config == config;
}

static bool is_loads_of(const struct encoding *encoding, uint32_t cache)
{
    return encoding->type == PERF_TYPE_HW_CACHE && (uint32_t)encoding->config == cache;
}

/*
 * Intel has no event 0.  The kernel uses some of its umasks as names for fixed counters, and
 * programs any other as it stands.  0x200, which Intel's lists have for cycles, is such an other.
 */
static bool is_unknown_fixed_code(const struct device *core, const struct encoding *encoding)
{
    uint64_t umask = encoding->config >> 8 & 0xff;
    bool is_atom_topdown = umask >= 5 && umask <= 7;
    bool came_with_slots = umask == 1 || umask == 4 || umask >= 0x80;

    return core->design == DESIGN_INTEL && !encoding_is_generic(encoding) &&
           (encoding->config & 0xff) == 0 &&
           (umask == 2 ||
            (is_atom_topdown &&
             !sysfs_exists(DEVICES_PATH "/%s/events/topdown-fe-bound", core->pmu.name)) ||
            (came_with_slots && !core_has_fixed(core, FIXED_SLOTS)));
}

/* The codes of the big cores, the Atoms and Nehalem, each with its threshold (intel/ds.c). */
static bool is_load_latency(const struct device *core, const struct encoding *encoding)
{
    uint64_t code = encoding->config & 0xffff;

    return core->design == DESIGN_INTEL && !encoding_is_generic(encoding) &&
           encoding->config1 != 0 && (code == 0x01cd || code == 0x05d0 || code == 0x100b);
}

static uint64_t raw_code_of(const struct device *core, const struct encoding *generic)
{
    if (core->design == DESIGN_ARM)
        return arm_code_of(core, generic);
    return generic->type == PERF_TYPE_HARDWARE ? core_fixed_code(core, (uint32_t)generic->config)
                                               : 0;
}

static const char *objection(const struct device *device, const struct encoding *encoding)
{
    if (device->absent)
        return "its PMU has gone; load the module again, and send the agent SIGHUP";
    /* drivers/perf/alibaba_uncore_drw_pmu.c: even a probe would spoil another program's counts. */
    if (strcmp(device->pmu.family, "ali_drw") == 0)
        return "the ali_drw driver clears all of a PMU's counters at each open and halts them all "
               "when one stops, so values would jump or stand still";
    if (is_load_latency(device, encoding))
        return "load latencies can only be sampled, as by `perf mem`: the event would count zero";
    /* The two are the divisors of miss ratios. */
    if (device->zen > 0 && is_loads_of(encoding, PERF_COUNT_HW_CACHE_DTLB))
        return "on AMD Zen the kernel counts misses of the first-level TLB for it, not loads; "
               "those are the event rff45";
    if (device->design == DESIGN_POWER && is_loads_of(encoding, PERF_COUNT_HW_CACHE_LL))
        return "on POWER the kernel counts only the loads that hit for it; those are the event "
               "PM_DATA_FROM_L3";
    if (device->zen > 1 && is_hardware(encoding, PERF_COUNT_HW_STALLED_CYCLES_BACKEND))
        return "AMD has no such event from Zen 2 on; older kernels count Zen 1's code for it";
    return NULL;
}

int quirks_check(const struct device *device, const struct encoding *encoding, struct reason *why)
{
    if (objection(device, encoding) != NULL)
        return reason_set(why, -EOPNOTSUPP, "%s", objection(device, encoding));
    if (device->host_only != HOST_ONLY_NO && (encoding->exclude & EXCLUDE_HOST) != 0)
        return reason_set(why, -EOPNOTSUPP, "guests cannot be counted here: %s",
                          why_host_only[device->host_only]);
    if (!arm_implements(device, encoding) || is_unknown_fixed_code(device, encoding))
        return reason_set(why, -EOPNOTSUPP,
                          "this CPU does not implement the event, so it would count zero; "
                          "%s/%s/events lists what it has",
                          DEVICES_PATH, device->pmu.name);
    return 0;
}

/* Once, however many terms it is true of. */
static void note(struct draft *draft, const char *text, const char *reason)
{
    if (draft->details.text == NULL || strstr(draft->details.text, text) == NULL)
        buffer_printf(&draft->details, "\n%s: %s.", text, reason);
}

int quirks_apply(struct draft *draft, struct draft_term *term)
{
    const struct device *device = term->device;
    struct encoding *encoding = &term->encoding;
    uint64_t code = 0;
    int error = quirks_check(device, encoding, &draft->why);

    if (error < 0)
        return error;
    /* A plain generic event would do on a CPU, but follows a task on one kind of core only. */
    if (device->no_extended_types && encoding_is_generic(encoding))
        code = raw_code_of(device, encoding);
    /* A kernel with a back-end event for these has the front-end code of Zen 1 too. */
    if (device->zen > 1 && is_hardware(encoding, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND) &&
        sysfs_exists(DEVICES_PATH "/%s/events/stalled-cycles-backend", device->pmu.name)) {
        code = ZEN_OP_QUEUE_EMPTY;
        note(draft, "Here it is opened as later kernels open it", "this one has Zen 1's code");
    }
    if (code != 0) {
        encoding->type = device->type;
        encoding->config = code;
    }
    if ((device->zen > 0 || device->design == DESIGN_INTEL) &&
        is_loads_of(encoding, PERF_COUNT_HW_CACHE_ITLB))
        note(draft, "It is no divisor for a miss ratio",
             "on x86 the kernel counts hits in the second-level TLB or instructions for it");
    if (device->host_only != HOST_ONLY_NO) {
        encoding->exclude |= EXCLUDE_GUEST;
        note(draft, "It counts the host only, without virtual machines",
             why_host_only[device->host_only]);
    }
    return 0;
}

/* The kernel keeps AnyThread from users (intel_pmu_hw_config), but it sees the agent's rights. */
bool quirks_shows_others(const struct draft_term *term)
{
    const struct device *device = term->device;

    if (device->pmu.kind != PMU_CORE)
        return device->pmu.kind != PMU_SOFTWARE;
    return device->design == DESIGN_INTEL && !encoding_is_generic(&term->encoding) &&
           (term->encoding.config & INTEL_ANY_THREAD) != 0;
}

const char *quirks_guests(void)
{
    for (size_t i = 0; i < devices_cores()->count; i++) {
        const struct device *core = devices_cores()->items[i];

        if (core->host_only != HOST_ONLY_NO)
            return why_host_only[core->host_only];
    }
    return "";
}
