#include "event/catalog.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>

#include <pcp/pmapi.h>

#include "base/clock.h"
#include "base/deadline.h"
#include "base/loop.h"
#include "base/map.h"
#include "base/memory.h"
#include "event/cores.h"
#include "event/generic.h"
#include "event/idmap.h"
#include "event/ids.h"
#include "event/lookup.h"
#include "event/pfm_tables.h"
#include "event/presets.h"
#include "event/provider.h"
#include "event/quirks.h"
#include "event/seal.h"
#include "event/spec_parse.h"
#include "event/sysfs_tables.h"
#include "event/temporary.h"
#include "event/tracepoints.h"
#include "event/vendor_events.h"

enum {
    SPARE_EVENTS = 600, /* more than the custom events that a walk lists */
    SPARE_NAMES = 4096,
};

/* The event of one id in one mode. */
struct cached {
    struct event event; /* first, so that an event leads back to its entry */
    struct list blocks;
    uint64_t retry; /* when to ask the kernel again, if its answer was not final */
    unsigned holds;
    unsigned freezes;
};

static struct map cache;
static size_t spare_events;
static unsigned generation;

static void probe_in_background(void);
static struct timer probe_timer = {.fire = probe_in_background};
static struct {
    struct catalog_summary summary;
    struct buffer tables;
    struct reason no_hardware;
    struct reason no_counting;
} facts;

void catalog_start(const char *state_directory)
{
    devices_start();
    cores_start();
    generic_start();
    lookup_start();
    vendor_events_add();
    pfm_tables_add();
    sysfs_tables_add();
    idmap_start(state_directory);
}

static struct cached *cached_of(const struct event *event)
{
    return (struct cached *)event;
}

static bool is_spare(const struct cached *cached)
{
    return cached->holds == 0 && cached->event.id >= FIRST_MAPPED_ID;
}

static void free_cached(bool all)
{
    struct map old = cache;

    cache = (struct map){0};
    for (size_t i = 0; i < old.capacity; i++) {
        struct cached *cached = old.slots[i].value;

        if (cached != NULL && (all || is_spare(cached))) {
            list_free_items(&cached->blocks);
            free(cached);
        } else if (cached != NULL) {
            map_put(&cache, old.slots[i].key, cached);
        }
    }
    map_clear(&old);
    spare_events = 0;
}

void catalog_finish(void)
{
    free_cached(true);
    timer_set(&probe_timer, NEVER);
    free(facts.tables.text);
    facts.tables = (struct buffer){0};
    providers_finish();
    seal_finish();
    idmap_finish();
    tracepoints_finish();
    presets_finish();
    tables_finish();
    vendor_finish();
    lookup_finish();
    generic_finish();
    devices_finish();
}

static void look_anew(void)
{
    generation++;
    vendor_events_forget();
    free(facts.tables.text);
    facts.tables = (struct buffer){0};
    for (size_t i = 0; i < cache.capacity; i++) {
        struct cached *cached = cache.slots[i].value;

        if (cached != NULL)
            cached->retry = 0;
    }
}

void catalog_rescan(void)
{
    if (!devices_rescan())
        return;
    pfm_tables_rescan();
    sysfs_tables_add();
    (void)vendor_unload(true);
    look_anew();
}

void catalog_set_tables(const char *directory)
{
    if (vendor_set_directory(directory))
        look_anew();
}

unsigned catalog_generation(void)
{
    return generation;
}

const char *catalog_vendor_source(void)
{
    return vendor_source();
}

const char *catalog_name(uint32_t id)
{
    const struct mapped *entry = idmap_by_id(id);

    if (entry != NULL)
        return entry->name[0] != TWIN_MARK ? entry->name : NULL;
    return temporary_by_id(id) != NULL ? temporary_by_id(id)->name : lookup_fixed_name(id);
}

static void fill(struct cached *cached, const char *name, uint32_t id, enum mode mode, bool probe)
{
    const struct provider *provider = provider_of(name);
    struct draft draft;
    bool settled = false;

    if (provider != NULL)
        provider->draft(name, probe, &draft);
    else if (temporary_by_id(id) != NULL)
        spec_draft_defined(name, temporary_by_id(id)->definition, &draft);
    else
        spec_draft(name, &draft);
    draft_exclude(&draft, mode_exclusions(mode));
    if (probe)
        settled = provider == NULL && seal_probe(&draft);
    else if (draft.event.error == 0)
        draft.event.error = reason_set(
            &draft.why, PM_ERR_AGAIN,
            "the kernel is slow to answer, and has not been asked about this event yet: ask again");
    /* A lack of descriptors says nothing new of an event that the kernel has answered for. */
    if (draft.event.error != -EMFILE || cached->event.name == NULL ||
        cached->event.error == PM_ERR_AGAIN) {
        list_free_items(&cached->blocks);
        seal_event(&draft, name, id, mode, &cached->event, &cached->blocks);
    }
    if (settled)
        cached->retry = NEVER;
    else
        cached->retry = !probe || cached->event.error == -EMFILE ? 0 : clock_now() + SECOND;
    draft_free(&draft);
}

static bool is_due(const struct cached *cached)
{
    return cached->retry != NEVER && cached->freezes == 0 && cached->retry <= clock_now() &&
           !deadline_passed();
}

static uint64_t key_of(uint32_t id, enum mode mode)
{
    return (uint64_t)id * MODE_COUNT + mode + 1;
}

static const struct event *find_event(uint32_t id, enum mode mode, bool probe)
{
    id = generic_listed_id(id);

    uint64_t key = key_of(id, mode);
    struct cached *cached = map_get(&cache, key);

    if (cached != NULL && !(probe && is_due(cached)))
        return &cached->event;

    const char *name = catalog_name(id);

    if (name != NULL && cached == NULL) {
        cached = mem_alloc(1, sizeof(*cached));
        map_put(&cache, key, cached);
        spare_events += id >= FIRST_MAPPED_ID;
    }
    if (name != NULL)
        fill(cached, name, id, mode, probe && !deadline_passed());
    return cached != NULL ? &cached->event : NULL;
}

const struct event *catalog_describe(uint32_t id, enum mode mode)
{
    return find_event(id, mode, false);
}

const struct event *catalog_event(uint32_t id, enum mode mode)
{
    return find_event(id, mode, true);
}

void catalog_probe(const struct event *event)
{
    if (is_due(cached_of(event)))
        (void)find_event(event->id, event->mode, true);
}

bool catalog_probe_fixed(void)
{
    for (uint32_t id = CATALOG_FIRST_ID; id < FIRST_TEMPORARY_ID; id++) {
        const struct event *event = catalog_describe(id, MODE_ALL);

        /* Only those never asked about: slow refusals, asked about again, would never end. */
        if (event != NULL && event->error == PM_ERR_AGAIN)
            catalog_probe(event);
        if (event != NULL && event->error == PM_ERR_AGAIN) {
            timer_set(&probe_timer, 0);
            return false;
        }
    }
    return true;
}

static void probe_in_background(void)
{
    (void)catalog_probe_fixed();
}

void catalog_hold(const struct event *event, int change)
{
    struct cached *cached = cached_of(event);

    spare_events -= is_spare(cached);
    cached->holds += (unsigned)change;
    spare_events += is_spare(cached);
}

void catalog_freeze(const struct event *event, int change)
{
    cached_of(event)->freezes += (unsigned)change;
}

void catalog_forget(uint32_t id)
{
    for (enum mode mode = MODE_ALL; mode < MODE_COUNT; mode++) {
        struct cached *cached = map_get(&cache, key_of(id, mode));

        if (cached == NULL)
            continue;
        assert(cached->holds == 0);
        map_remove(&cache, key_of(id, mode));
        list_free_items(&cached->blocks);
        free(cached);
    }
    temporary_free(id);
}

bool catalog_trim(bool all)
{
    bool freed = spare_events > SPARE_EVENTS;

    if (freed)
        free_cached(false);
    freed |= tables_trim(all ? 0 : SPARE_NAMES);
    freed |= vendor_unload(all);
    return (all && idmap_trim()) || freed;
}

size_t catalog_pmu_count(void)
{
    return devices_count();
}

const struct pmu *catalog_pmu(size_t index)
{
    return &devices_at(index)->pmu;
}

static unsigned least_counters(void)
{
    unsigned least = 0;

    for (size_t i = 0; i < devices_cores()->count; i++) {
        struct device *core = devices_cores()->items[i];

        (void)core_measure(core);

        unsigned counters = core->pmu.general + core->pmu.fixed;

        if (core->measured && (least == 0 || counters < least))
            least = counters;
    }
    return least;
}

static const char *table_names(void)
{
    if (facts.tables.text != NULL)
        return facts.tables.text;
    buffer_printf(&facts.tables, "%s", "");
    for (size_t i = 0; i < tables_all()->count; i++) {
        struct table *table = tables_all()->items[i];

        if (table_devices(table)->count > 0)
            buffer_printf(&facts.tables, "%s%s", facts.tables.length > 0 ? " " : "", table->name);
    }
    return facts.tables.text;
}

const struct catalog_summary *catalog_summary(void)
{
    facts.no_counting = facts.no_hardware = (struct reason){""};
    if (seal_check_kernel(&facts.no_counting) < 0)
        facts.no_hardware = facts.no_counting;
    else
        (void)cores_check(&facts.no_hardware);
    facts.summary = (struct catalog_summary){
        .counters = least_counters(),
        .tables = table_names(),
        .preset_source = presets_source(),
        .no_hardware = facts.no_hardware.text,
        .no_counting = facts.no_counting.text,
        .no_guests = quirks_guests(),
        .id_trouble = idmap_trouble(),
    };
    return &facts.summary;
}
