#include "event/vendor_events.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include <pcp/pmapi.h>

#include "base/memory.h"
#include "base/metric_defs.h"
#include "event/pfm_tables.h"
#include "event/sysfs_tables.h"
#include "event/terms.h"
#include "host/sysfs.h"

/* Where the PMU has that term, these count nothing until it or another filter is set. */
static const struct {
    const char *events;
    const char *term;
    const char *take_all; /* the filter that lets all through, where one is documented */
} filtered[] = {
    {"offcore_response", "offcore_rsp", NULL},
    {"unc_c*_llc_lookup.*", "filter_state", NULL},
    {"unc_c*_tor_*", "filter_all_op",
     "filter_rem,filter_loc,filter_all_op,filter_nm,filter_not_nm"},
    {"unc_c_tor_*opcode*", "filter_opc", NULL},
    {"unc_c_*nid*", "filter_nid", NULL},
    {"unc_c_rxr_*_retry2.target", "filter_nid", NULL},
    {"unc_p_freq_band?_cycles", "filter_band0", NULL},
};

/* The kernel's copies of these lists have lost bits that libpfm4 has: see qa/catalog/settled. */
static const struct {
    const char *tables;
    const char *events;
} faulty[] = {
    {"x86/@(jaketown|ivytown|haswellx|broadwellx|broadwellde)", "unc_[qp]_*"},
    {"x86/*", "unc_p_power_state_occupancy.*"},
    {"x86/bonnell", "@(uops_retired.stall*|l1d_cache.ld|l1d_cache.st)"},
    {"powerpc/power8", "pm_@(l1miss_lat|rc_lifetime)_exc_*"},
};

static struct table *table;

/* Each component made legal, in small letters.  To free(). */
static char *spell(const char *name)
{
    char *legal = name_make_legal_path(name);
    char *small = name_in_small_letters(legal);

    free(legal);
    return small;
}

/* Adds all that lies above the name to an index of pointers to names. */
static void note_parents(const char *name, struct list *kept, struct map *parents)
{
    for (const char *dot = strchr(name, '.'); dot != NULL; dot = strchr(dot + 1, '.')) {
        char **parent = mem_alloc(1, sizeof(*parent));

        *parent = mem_strndup(name, (size_t)(dot - name));
        list_append(kept, *parent);
        list_append(kept, parent);
        name_index_put(parents, parent);
    }
}

static int load(struct table *own, struct reason *why)
{
    if (vendor_load(why) < 0)
        return PM_ERR_NAME;

    const struct list *events = vendor_events();
    struct list names = {0};
    struct list kept = {0};
    struct map parents = {0};

    for (size_t i = 0; i < events->count; i++) {
        list_append(&names, spell(((const struct vendor_item *)events->items[i])->name));
        note_parents(names.items[i], &kept, &parents);
    }
    for (size_t i = 0; i < events->count; i++) {
        const char *name = names.items[i];

        if (*name != '\0')
            (void)table_add(own, name, name_index_get(&parents, name) != NULL ? "default" : NULL,
                            ((const struct vendor_item *)events->items[i])->name);
    }
    map_clear(&parents);
    list_free_items(&kept);
    list_free_items(&names);
    return 0;
}

static void place(struct table *own)
{
    for (size_t i = 0;
         i < devices_cores()->count && (i > 0 ? own->devices.count : vendor_is_here()); i++)
        list_append(&own->devices, devices_cores()->items[i]);
}

static bool is_faulty(const struct vendor_item *item)
{
    for (size_t i = 0; i < COUNT_OF(faulty); i++) {
        if (fnmatch(faulty[i].tables, item->table, FNM_EXTMATCH) == 0 &&
            fnmatch(faulty[i].events, item->name, FNM_EXTMATCH) == 0)
            return true;
    }
    return false;
}

/* Takes the code that libpfm4 has under the same name, if it has one. */
static void correct(const struct vendor_item *item, const struct device *device,
                    struct encoding *encoding, struct draft *draft)
{
    for (size_t i = 0; i < tables_all()->count; i++) {
        struct table *other = tables_all()->items[i];

        if (!pfm_table_is_present(other) || !list_contains(table_devices(other), device) ||
            table_load(other, NULL) < 0)
            continue;
        for (size_t n = 0; n < other->natives.count; n++) {
            const struct native *native = other->natives.items[n];
            struct draft right;

            if (!name_matches(item->name, native->source))
                continue;
            table_draft(other, native, &right);

            const struct draft_term *term = right.terms.count > 0 ? right.terms.items[0] : NULL;

            if (right.event.error == 0 && term != NULL &&
                term->encoding.config != encoding->config) {
                encoding->config = term->encoding.config;
                buffer_printf(&draft->details, "\nThe table's code is wrong: this is that of %s.",
                              native->name);
            }
            draft_free(&right);
            return;
        }
    }
}

static void check_filter(const struct vendor_item *item, const struct device *device,
                         struct encoding *encoding, struct draft *draft)
{
    for (size_t i = 0; i < COUNT_OF(filtered) && draft->event.error == 0; i++) {
        if (fnmatch(filtered[i].events, item->name, 0) != 0 ||
            !sysfs_exists(DEVICES_PATH "/%s/format/%s", device->pmu.name, filtered[i].term))
            continue;
        draft->needs_filter = true;
        if (filtered[i].take_all != NULL &&
            terms_amend(device, filtered[i].take_all, encoding, NULL) == 0) {
            buffer_printf(&draft->details,
                          "\nIt would count nothing without a filter, so it has %s.",
                          filtered[i].take_all);
            return;
        }
        draft_refuse(draft,
                     "it counts nothing without a filter; give it one, as in %s/" VENDOR_PREFIX
                     ".%s,config1=N/, with the fields in %s/%s/format",
                     device->pmu.family, item->name, DEVICES_PATH, device->pmu.name);
    }
}

/* Boxes are alike, and each kind of core has an item of its own. */
static void add_item(const struct vendor_item *first, const struct vendor_item *item,
                     struct draft *draft)
{
    struct list devices = {0};
    struct encoding encoding;
    struct reason why;

    for (size_t i = 0; i < devices_count(); i++) {
        if (vendor_item_on(first, devices_at(i)) == item)
            list_append(&devices, devices_at(i));
    }
    if (devices.count == 0)
        return;

    const struct device *device = devices.items[0];

    buffer_printf(&draft->details, "\nThe table %s has it as %s/%s/.", item->table,
                  device->pmu.family, item->line->text);
    if (terms_encode_plain(device, item->line->text, &encoding, &why) < 0) {
        draft_refuse(draft, "this kernel cannot take the vendor's code: %s", why.text);
    } else {
        if (is_faulty(item))
            correct(item, device, &encoding, draft);
        if (encoding.config1 == 0)
            check_filter(item, device, &encoding, draft);
        draft_add_each(draft, &devices, &encoding, 1, NULL);
    }
    list_clear(&devices);
}

static void draft_native(struct table *own, const struct native *native, struct draft *draft)
{
    const struct vendor_item *first = vendor_event(native->source);
    const char *unit = NULL;

    if (first == NULL) {
        draft_refuse(draft, "the vendor tables have changed: send the agent SIGHUP");
        return;
    }

    double scale = metric_factor(first->line->unit, &unit);

    buffer_printf(&draft->summary, "%s", first->line->summary);
    if (draft->summary.length > 0 && draft->summary.text[draft->summary.length - 1] == '.')
        draft->summary.text[--draft->summary.length] = '\0';
    if (first->line->details[0] != '\0')
        buffer_printf(&draft->details, "\n%s", first->line->details);
    buffer_printf(&draft->details, "\nperf's event %s.", first->name);
    if (scale != 1) {
        draft->event.scale = scale;
        buffer_printf(&draft->details, "\nEach count is multiplied by %g.", scale);
    }
    sysfs_set_unit(unit, draft);
    if (vendor_item_is_core(first))
        draft_need_cores(draft);
    else
        draft_set_kind(draft, PMU_UNCORE, own->name);
    for (const struct vendor_item *item = first; item != NULL; item = item->next)
        add_item(first, item, draft);
    if (draft->terms.count == 0)
        draft_refuse(draft, "this host has no PMU %s; papi.available.pmus lists those it has",
                     first->pmu);
}

/* From the PMUs alone, since thousands of drafts would take too long. */
static bool describe(const struct native *native, struct listing *listing)
{
    const struct vendor_item *first = vendor_event(native->source);
    size_t count = 0;

    for (size_t i = 0; first != NULL && i < devices_count(); i++)
        count += vendor_item_on(first, devices_at(i)) != NULL;
    if (count == 0)
        return false;
    listing->uncore = !vendor_item_is_core(first);
    listing->user = listing->kernel = !listing->uncore;
    listing->partial = !listing->uncore && count < devices_cores()->count;
    return true;
}

void vendor_events_add(void)
{
    static const struct table_reader reader = {load, place, draft_native, describe};

    table = tables_add(VENDOR_PREFIX, PMU_UNCORE, &reader);
}

void vendor_events_forget(void)
{
    table_unload(table);
    list_clear(&table->devices);
    table->placed = false;
}

const char *vendor_events_match(const char *typed, const struct device *device)
{
    const char *bare = name_after(typed, VENDOR_PREFIX ".");

    if (table_load(table, NULL) < 0)
        return NULL;

    char *spelling = spell(bare != NULL ? bare : typed);
    char *name = mem_printf(VENDOR_PREFIX ".%s.default", spelling);
    const struct native *native = name_index_get(&table->index, name);

    *strrchr(name, '.') = '\0';
    if (native == NULL)
        native = name_index_get(&table->index, name);
    free(spelling);
    free(name);

    /* spell() has turned all else into underscores. */
    bool plain = typed[strcspn(typed, "=,/ ")] == '\0';

    if (native == NULL || !plain ||
        (device != NULL && vendor_item_on(vendor_event(native->source), device) == NULL))
        return NULL;
    return native->name;
}

void vendor_events_offer(struct nearest *nearest)
{
    const struct list *events = vendor_events();

    for (size_t i = 0; i < events->count; i++) {
        const char *name = ((const struct vendor_item *)events->items[i])->name;

        nearest_offer(nearest, name, name);
    }
}
