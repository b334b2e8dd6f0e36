/* The kernel's PMUs, as sysfs shows them: their kinds, their families and their CPUs. */
#ifndef CATALOG_DEVICES_H
#define CATALOG_DEVICES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/list.h"
#include "catalog/event.h"

#define DEVICES_PATH "/sys/bus/event_source/devices"

struct device {
    struct pmu pmu; /* first, so that a pmu leads back to its device */
    uint32_t type;  /* for perf_event_attr */
    bool own_cpus;  /* a core PMU with a list of its CPUs */

    /* Of core PMUs; cores.c finds them out. */
    bool measured;
    uint32_t fixed_counters; /* a bit for each value of a term's `fixed` */
    bool arm;
    bool arm_lists_events;
    uint64_t arm_events[2]; /* the common events from 0 and from 0x4000 that it implements */
};

void devices_start(void);
void devices_finish(void);

size_t devices_count(void);
struct device *devices_at(size_t index);
struct device *devices_software(void);
struct device *devices_tracepoint(void);
/* Of struct device, in the order of their first CPUs; more than one on hybrid hosts. */
const struct list *devices_cores(void);
/* PERF_TYPE_RAW gives the first core PMU.  NULL if there is none. */
struct device *devices_of_type(uint32_t type);
/* Appends the boxes of a family. */
void devices_of_family(const char *family, struct list *boxes);
/* An online CPU that it can be opened on, or -1. */
int device_cpu(const struct device *device);

/* "uncore_imc" for "uncore_imc_3", "hisi_sccl_ddrc" for "hisi_sccl1_ddrc0".  To free(). */
char *device_family_name(const char *name);

#endif
