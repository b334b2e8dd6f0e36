#include "event/seal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <pcp/pmapi.h>

#include "base/deadline.h"
#include "base/memory.h"
#include "event/cores.h"
#include "event/pfm.h"
#include "event/provider.h"
#include "event/quirks.h"
#include "host/sysfs.h"

enum {
    UNCORE_FIXED_CONFIG = 0xff
};

static bool kernel_counts;
static int kernel_error; /* its last answer, if it does not */

static void *keep(struct list *blocks, void *block)
{
    list_append(blocks, block);
    return block;
}

static bool is_transient(int error)
{
    return error == -EMFILE || error == -ENFILE || error == -ENOMEM || error == -EBUSY ||
           error == -EINTR || error == -EAGAIN || error == -ENOSPC;
}

/* While there are none, what sysfs or libpfm4 seemed to lack may only have been unreadable. */
static bool has_descriptors(void)
{
    int fd = open("/", O_PATH | O_CLOEXEC);

    if (fd < 0)
        return !is_transient(-errno);
    (void)close(fd);
    return true;
}

int seal_check_kernel(struct reason *why)
{
    const struct encoding clock = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK};

    if (!kernel_counts && (kernel_error == 0 || !deadline_passed())) {
        int cpu = device_cpu(devices_software());

        kernel_counts = perf_probe(&clock, 1, cpu < 0 ? 0 : cpu, &kernel_error) == 1;
    }
    return kernel_counts || is_transient(kernel_error) ? 0 : perf_explain(kernel_error, why);
}

static uint8_t fixed_counter_of(const struct draft_term *term)
{
    const struct pmu *pmu = &term->device->pmu;

    if (pmu->kind == PMU_CORE)
        return core_fixed_counter(term->device, &term->encoding);
    return pmu->fixed > 0 && term->encoding.config == UNCORE_FIXED_CONFIG;
}

/* The kernel takes a top-down metric only in a group that slots leads. */
static bool needs_slots(const struct draft_term *term, struct encoding *slots)
{
    *slots = (struct encoding){
        .type = term->device->type, .config = SLOTS_CONFIG, .exclude = term->encoding.exclude};
    return fixed_counter_of(term) >= FIXED_FIRST_TOPDOWN;
}

/* 0, or the kernel's negative errno. */
static int probe_term(const struct draft_term *term)
{
    struct encoding group[2] = {[1] = term->encoding};
    size_t count = needs_slots(term, &group[0]) ? 2 : 1;
    int cpu = device_cpu(term->device);
    int error = 0;

    if (cpu < 0)
        return -EAGAIN; /* all its CPUs are offline for now */
    return perf_probe(&group[2 - count], count, cpu, &error) == count ? 0 : error;
}

/* 0 or the agent's error, with the draft's `why`. */
static int probe_device(struct draft *draft, struct device *device, bool *settled)
{
    if (device->pmu.kind == PMU_CORE)
        (void)core_measure(device);
    for (size_t i = 0; i < draft->terms.count; i++) {
        const struct draft_term *term = draft->terms.items[i];

        if (term->device != device)
            continue;
        if (quirks_apply(draft, draft->terms.items[i]) < 0)
            return -EOPNOTSUPP;

        /* Closing a tracepoint takes the kernel some 60 ms. */
        int error = device->pmu.kind == PMU_TRACEPOINT ? 0 : probe_term(term);

        if (is_transient(error))
            *settled = false;
        else if (error < 0)
            return perf_explain(error, &draft->why);
    }
    return 0;
}

static size_t count_terms(const struct draft *draft, const struct device *device)
{
    size_t count = 0;

    for (size_t i = 0; i < draft->terms.count; i++)
        count += ((const struct draft_term *)draft->terms.items[i])->device == device;
    return count;
}

static bool in_range(const struct draft *draft, const struct cpuset *cpus)
{
    struct cpuset common = draft->cpus;

    cpuset_intersect(&common, cpus);
    return cpuset_count(&common) > 0;
}

static void check_range(struct draft *draft)
{
    struct cpuset possible;

    if (draft->has_cpus && sysfs_read_cpus(&possible, "/sys/devices/system/cpu/possible") >= 0 &&
        !in_range(draft, &possible))
        draft_refuse(draft, "this host has no cpu%d", cpuset_next(&draft->cpus, -1));
}

static void check_kinds(struct draft *draft)
{
    const struct list *cores = devices_cores();

    for (size_t i = 0; i < cores->count; i++) {
        const struct device *core = cores->items[i];
        struct cpuset cpus;

        if (count_terms(draft, core) > 0 ||
            (draft->has_cpus && pmu_cpus(&core->pmu, &cpus) == 0 && !in_range(draft, &cpus)))
            continue;
        draft->event.partial = true;
        reason_set(&draft->why, 0,
                   "the %s cores (%s) cannot count this event, so it has no totals; "
                   "see papi.percpu for the others",
                   core->pmu.core_type, core->pmu.name);
    }
}

static void probe_parts(struct draft *draft, bool *settled)
{
    struct device *first = ((struct draft_term *)draft->terms.items[0])->device;
    int error = 0;

    if (first->pmu.kind != PMU_CORE) {
        /* One box speaks for its family. */
        draft->event.error = probe_device(draft, first, settled);
        return;
    }
    for (size_t i = 0; i < devices_cores()->count; i++) {
        struct device *core = devices_cores()->items[i];
        int refusal = probe_device(draft, core, settled);

        /* Not being allowed says nothing of what this kind of core has, and may pass. */
        if (refusal < 0 && refusal != -EOPNOTSUPP) {
            draft->event.error = refusal;
            return;
        }
        if (refusal < 0) {
            error = refusal;
            draft_drop(draft, core);
        }
    }
    if (draft->terms.count == 0)
        draft->event.error = error;
    else
        check_kinds(draft);
}

bool seal_probe(struct draft *draft)
{
    struct reason why;
    int refusal = seal_check_kernel(&why);
    bool settled = true;

    if (refusal < 0) {
        draft->event.error = refusal;
        draft->why = why;
        return false;
    }
    check_range(draft);
    if (draft->terms.count == 0)
        draft_refuse(draft, "%s", draft->why.text);
    if (draft->event.error == 0)
        probe_parts(draft, &settled);
    else if (!has_descriptors())
        draft->event.error = perf_explain(-EMFILE, &draft->why);
    return settled && (draft->event.error == 0 || draft->event.error == -EOPNOTSUPP);
}

static struct part seal_part(const struct draft *draft, const struct device *device,
                             struct list *blocks)
{
    struct term *terms = keep(blocks, mem_alloc(count_terms(draft, device) + 1, sizeof(*terms)));
    struct term leader = {.fixed = FIXED_SLOTS};
    size_t count = 1; /* the first place is for slots */

    for (size_t i = 0; i < draft->terms.count; i++) {
        const struct draft_term *source = draft->terms.items[i];
        struct encoding slots;

        if (source->device != device)
            continue;

        struct term term = {source->encoding, source->weight, fixed_counter_of(source), false};

        if (term.fixed == FIXED_SLOTS) {
            leader = term;
            leader.leads = true;
        } else if (needs_slots(source, &slots)) {
            leader.encoding = slots;
            leader.leads = true;
            terms[count++] = term;
        } else {
            char *papi_name = pfm_papi_name(source->pfm_name, &source->encoding);

            term.encoding.papi_name = papi_name != NULL ? keep(blocks, papi_name) : NULL;
            core_note_raw(device, &term.encoding);
            terms[count++] = term;
        }
    }
    terms[0] = leader;
    return leader.leads ? (struct part){&device->pmu, terms, count}
                        : (struct part){&device->pmu, terms + 1, count - 1};
}

static void seal_parts(const struct draft *draft, struct event *event, struct list *blocks)
{
    struct part *parts = keep(blocks, mem_alloc(draft->terms.count, sizeof(*parts)));

    for (size_t i = 0; i < devices_count(); i++) {
        if (count_terms(draft, devices_at(i)) > 0)
            parts[event->part_count++] = seal_part(draft, devices_at(i), blocks);
    }
    event->parts = parts;
}

static void describe_encoding(const struct draft *draft, struct buffer *help)
{
    for (size_t i = 0; i < draft->terms.count; i++) {
        const struct draft_term *term = draft->terms.items[i];
        const struct draft_term *first = draft->terms.items[0];
        const struct encoding *encoding = &term->encoding;

        if (draft->event.uncore && term->device != first->device)
            continue;
        buffer_printf(help, "\nEncoding on %s: type=%" PRIu32 " config=0x%" PRIx64,
                      term->device->pmu.name, encoding->type, encoding->config);
        if (encoding->config1 != 0)
            buffer_printf(help, " config1=0x%" PRIx64, encoding->config1);
        if (encoding->config2 != 0)
            buffer_printf(help, " config2=0x%" PRIx64, encoding->config2);
    }
}

void seal_event(const struct draft *draft, const char *name, uint32_t id, enum mode mode,
                struct event *event, struct list *blocks)
{
    const char *summary = draft->summary.length > 0 ? draft->summary.text : name;
    struct buffer help = {0};

    *event = draft->event;
    event->name = keep(
        blocks, mem_printf("%s%.*s", mode_prefix(mode), (int)strcspn(name, PROVIDER_MARK), name));
    event->id = id;
    event->mode = mode;
    event->shows_others = event->uncore;
    for (size_t i = 0; i < draft->terms.count; i++)
        event->shows_others |= quirks_shows_others(draft->terms.items[i]);
    event->user = draft->no_user == NULL;
    event->kernel = draft->no_kernel == NULL;
    event->summary = keep(blocks, mem_strndup(summary, strcspn(summary, "\n")));
    buffer_printf(&help, "%s%s", summary, draft->details.length > 0 ? draft->details.text : "");
    describe_encoding(draft, &help);
    event->help = keep(blocks, mem_strdup(help.text));
    free(help.text);
    if (draft->has_cpus)
        event->cpus = keep(
            blocks, memcpy(mem_alloc(1, sizeof(draft->cpus)), &draft->cpus, sizeof(draft->cpus)));
    if (event->unit == UNIT_OTHER && draft->unit_name[0] != '\0')
        event->unit_name = keep(blocks, mem_strdup(draft->unit_name));
    event->reason =
        event->error < 0 || event->partial ? keep(blocks, mem_strdup(draft->why.text)) : "";
    if (event->error == 0 && draft->terms.count > 0)
        seal_parts(draft, event, blocks);
}

void seal_finish(void)
{
    kernel_counts = false;
    kernel_error = 0;
}
