#include "event/draft.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "event/cores.h"
#include "host/sysfs.h"

void draft_start(struct draft *draft, enum event_class class)
{
    *draft = (struct draft){
        .event = {.class = class, .divisor = 1},
    };
}

void draft_free(struct draft *draft)
{
    list_free_items(&draft->terms);
    free(draft->summary.text);
    free(draft->details.text);
    draft_start(draft, draft->event.class);
}

static void note_kind(struct draft *draft, enum pmu_kind kind, const char *family)
{
    if (kind == PMU_UNCORE) {
        draft->event.uncore = true;
        draft->event.family = family;
    }
    if (kind == PMU_UNCORE || kind == PMU_PER_CPU)
        draft->no_user = draft->no_kernel = "its PMU does not tell the modes apart";
    else if (kind == PMU_TRACEPOINT)
        draft->no_user = "tracepoints fire in the kernel";
}

void draft_keep_to(struct draft *draft, const struct cpuset *cpus)
{
    if (!draft->has_cpus) {
        draft->has_cpus = true;
        draft->cpus = *cpus;
        return;
    }
    cpuset_intersect(&draft->cpus, cpus);
    if (cpuset_count(&draft->cpus) == 0)
        draft_refuse(draft, "none of those CPUs has its PMU");
}

/* A PMU lists only its online CPUs, so it gets all that no other lists: they may come back. */
static void keep_to_core(struct draft *draft, const char *name)
{
    const struct list *cores = devices_cores();
    struct cpuset cpus;
    bool found = false;

    if (cores->count < 2 || sysfs_read_cpus(&cpus, "/sys/devices/system/cpu/possible") < 0)
        return;
    for (size_t i = 0; i < cores->count; i++) {
        const struct device *core = cores->items[i];
        struct cpuset others;

        if (strcmp(core->pmu.family, name) == 0 || strcmp(core->pmu.name, name) == 0) {
            found = true;
        } else if (pmu_cpus(&core->pmu, &others) == 0) {
            CPUSET_EACH (cpu, &others)
                cpuset_remove(&cpus, cpu);
        }
    }
    if (found)
        draft_keep_to(draft, &cpus);
}

void draft_set_kind(struct draft *draft, enum pmu_kind kind, const char *family)
{
    note_kind(draft, kind, family);
    if (kind == PMU_CORE)
        keep_to_core(draft, family);
}

static void note_software(struct draft *draft, uint64_t config)
{
    if (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK) {
        draft->event.clock = true;
        draft->no_user = draft->no_kernel = "the kernel's clocks run in both modes alike";
    } else if (config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
               config == PERF_COUNT_SW_CGROUP_SWITCHES || config == PERF_COUNT_SW_CPU_MIGRATIONS) {
        draft->no_user = "it only happens in the kernel";
    }
}

void draft_add(struct draft *draft, struct device *device, const struct encoding *encoding,
               int64_t weight, const char *pfm_name)
{
    for (size_t i = 0; i < draft->terms.count; i++) {
        struct draft_term *term = draft->terms.items[i];

        if (term->device == device && encoding_equal(&term->encoding, encoding)) {
            term->weight += weight;
            return;
        }
    }

    size_t length = pfm_name != NULL ? strlen(pfm_name) : 0;
    struct draft_term *term = mem_alloc(1, sizeof(*term) + length + 1);

    term->device = device;
    term->encoding = *encoding;
    term->weight = weight;
    if (pfm_name != NULL)
        memcpy(term->pfm_name, pfm_name, length + 1);
    list_append(&draft->terms, term);
    note_kind(draft, device->pmu.kind, device->pmu.family);
    if (device->pmu.kind == PMU_SOFTWARE)
        note_software(draft, encoding->config);
}

void draft_add_each(struct draft *draft, const struct list *devices,
                    const struct encoding *encoding, int64_t weight, const char *pfm_name)
{
    struct encoding own = *encoding;

    for (size_t i = 0; i < devices->count; i++) {
        struct device *device = devices->items[i];

        own.type = device->type;
        draft_add(draft, device, &own, weight, pfm_name);
    }
}

void draft_drop(struct draft *draft, const struct device *device)
{
    for (size_t i = draft->terms.count; i-- > 0;) {
        struct draft_term *term = draft->terms.items[i];

        if (term->device == device) {
            free(term);
            list_remove_at(&draft->terms, i);
        }
    }
}

void draft_refuse(struct draft *draft, const char *format, ...)
{
    char text[sizeof(draft->why.text)];
    va_list args;

    if (draft->event.error < 0)
        return;
    va_start(args, format);
    (void)vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    draft->event.error = reason_set(&draft->why, -EOPNOTSUPP, "%s", text);
}

void draft_need_cores(struct draft *draft)
{
    if (draft->event.error == 0)
        draft->event.error = cores_check(&draft->why);
}

uint32_t mode_exclusions(enum mode mode)
{
    if (mode == MODE_ALL)
        return 0;
    return EXCLUDE_HV | (mode == MODE_USER ? EXCLUDE_KERNEL : EXCLUDE_USER);
}

void draft_exclude(struct draft *draft, uint32_t exclude)
{
    if ((exclude & EXCLUDE_KERNEL) != 0 && draft->no_user != NULL)
        draft_refuse(draft, "user mode means nothing for this event: %s", draft->no_user);
    if ((exclude & EXCLUDE_USER) != 0 && draft->no_kernel != NULL)
        draft_refuse(draft, "kernel mode means nothing for this event: %s", draft->no_kernel);
    draft->event.user_only |= (exclude & EXCLUDE_KERNEL) != 0;
    if ((exclude & (EXCLUDE_USER | EXCLUDE_KERNEL)) != 0)
        draft->no_user = draft->no_kernel = "its definition already chooses a mode";
    for (size_t i = 0; i < draft->terms.count; i++) {
        struct draft_term *term = draft->terms.items[i];

        /* The kernel would take the flag and count the host's share all the same. */
        if ((exclude & EXCLUDE_HOST) != 0 && term->device->pmu.kind != PMU_CORE)
            draft_refuse(draft, "only a core PMU can count guests apart from the host");
        term->encoding.exclude |= exclude;
    }
}

bool draft_equal(const struct draft *a, const struct draft *b)
{
    if (a->terms.count == 0 || a->terms.count != b->terms.count ||
        memcmp(&a->cpus, &b->cpus, sizeof(a->cpus)) != 0 || a->event.divisor != b->event.divisor ||
        a->event.unit != b->event.unit || a->event.scale != b->event.scale ||
        a->event.snapshot != b->event.snapshot)
        return false;
    for (size_t i = 0; i < a->terms.count; i++) {
        const struct draft_term *left = a->terms.items[i];
        const struct draft_term *right = b->terms.items[i];

        if (left->weight != right->weight || !encoding_equal(&left->encoding, &right->encoding))
            return false;
    }
    return true;
}
