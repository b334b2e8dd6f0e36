/*
 * What a core PMU really has: how many counters, which of them are fixed, and on Arm which
 * events.  The kernel is asked, as tables are wrong under a hypervisor or with SMT.
 */
#ifndef CATALOG_CORES_H
#define CATALOG_CORES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/log.h"
#include "catalog/devices.h"

enum fixed_counter {
    FIXED_NONE,
    FIXED_INSTRUCTIONS,
    FIXED_CYCLES,
    FIXED_REF_CYCLES,
    FIXED_SLOTS,
    FIXED_FIRST_TOPDOWN, /* and the seven after it */
};

enum {
    SLOTS_CONFIG = 0x400
};

/* Fills in the device, once the kernel lets it.  0, or the negative errno of its refusal. */
int core_measure(struct device *core);
/* 0 if some core PMU counts; or the agent's error, and why. */
int cores_check(struct reason *why);

/* A generic hardware or cache event, addressed to one kind of core on hybrid hosts. */
struct counter core_generic(const struct device *core, uint32_t type, uint64_t config);
/* An enum fixed_counter, or a top-down metric after it. */
uint8_t core_fixed_counter(const struct device *core, const struct counter *counter);
/* False for an event that the kernel would open, but that would count nothing. */
bool core_implements(const struct device *core, const struct counter *counter);

#endif
