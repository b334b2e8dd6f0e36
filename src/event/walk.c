/* catalog_walk(): which names are listed, and in what order. */
#include <pcp/pmapi.h>

#include "event/catalog.h"

#include "event/cores.h"
#include "event/generic.h"
#include "event/idmap.h"
#include "event/ids.h"
#include "event/names.h"
#include "event/provider.h"
#include "event/seal.h"
#include "event/tables.h"
#include "event/tracepoints.h"

struct walk {
    const char *prefix;
    catalog_visitor *visit;
    void *context;
};

static bool is_wanted(const struct walk *walk, const char *name)
{
    return *walk->prefix == '\0' || name_within(name, walk->prefix);
}

static void visit_id(const struct walk *walk, uint32_t id)
{
    const char *name = catalog_name(id);

    if (name == NULL || generic_listed_id(id) != id || !is_wanted(walk, name))
        return;

    const struct event *event = catalog_event(id, MODE_ALL);
    struct listing listing = {name,        event->class,  event->uncore,
                              event->user, event->kernel, event->partial};

    if (event->error == 0 || event->error == PM_ERR_AGAIN)
        walk->visit(&listing, walk->context);
}

static void visit_ids(const struct walk *walk, uint32_t first, uint32_t limit)
{
    for (uint32_t id = first; id < limit; id++)
        visit_id(walk, id);
}

static bool counts_here(struct table *table)
{
    if (table_is_mixed(table))
        return table_load(table, NULL) == 0;
    return table_devices(table)->count > 0 && (table->kind != PMU_CORE || cores_check(NULL) == 0) &&
           table_load(table, NULL) == 0;
}

/* Returns how many it visited. */
static size_t visit_table(const struct walk *walk, struct table *table, size_t most)
{
    bool modes = table->kind == PMU_CORE;
    struct listing listing = {NULL,  EVENT_NATIVE, table->kind == PMU_UNCORE,
                              modes, modes,        modes && devices_cores()->count > 1};
    size_t count = 0;

    for (size_t i = 0; i < table->natives.count && count < most; i++) {
        struct native *native = table->natives.items[i];

        if (is_wanted(walk, native->name) &&
            (table_is_mixed(table) ? table->reader->describe(native, &listing)
                                   : table_lists(table, native))) {
            listing.name = native->name;
            walk->visit(&listing, walk->context);
            count++;
        }
    }
    return count;
}

static void visit_tables(const struct walk *walk, size_t budget)
{
    for (size_t i = 0; i < tables_all()->count && budget > 0; i++) {
        struct table *table = tables_all()->items[i];
        size_t cost = table->kind == PMU_UNCORE ? 2 : 1;

        if (!table_is_mixed(table) && counts_here(table) &&
            (table->kind == PMU_CORE || table->natives.count * cost <= budget))
            budget -= cost * visit_table(walk, table, budget / cost);
    }
}

static void visit_tracepoints(const struct walk *walk)
{
    for (size_t i = 0; i < tracepoints_all()->count; i++) {
        const struct tracepoint *tracepoint = tracepoints_all()->items[i];

        if (is_wanted(walk, tracepoint->name))
            walk->visit(&(struct listing){tracepoint->name, EVENT_NATIVE, .kernel = true},
                        walk->context);
    }
}

void catalog_walk(const char *prefix, size_t native_budget, catalog_visitor *visit, void *context)
{
    const struct walk walk = {prefix, visit, context};
    struct table *table = tables_find(prefix);

    if (provider_of(prefix) != NULL) {
        provider_of(prefix)->walk(prefix, visit, context);
        return;
    }
    if (name_within(prefix, TRACEPOINT_PREFIX))
        visit_tracepoints(&walk);
    if (table == NULL) {
        visit_ids(&walk, FIRST_PRESET_ID, FIRST_PORTABLE_ID);
        visit_ids(&walk, FIRST_GENERIC_ID, FIRST_TEMPORARY_ID);
        visit_ids(&walk, FIRST_PORTABLE_ID, FIRST_GENERIC_ID);
    }
    if (*prefix == '\0' || name_within(prefix, CUSTOM_PREFIX)) {
        for (size_t i = 0; i < idmap_customs()->count; i++)
            visit_id(&walk, ((const struct mapped *)idmap_customs()->items[i])->id);
    }
    /* Names that can have no id would only give every client a screen of errors. */
    if ((table == NULL && *prefix != '\0') || idmap_load(NULL) < 0 || seal_check_kernel(NULL) < 0)
        return;
    if (table == NULL)
        visit_tables(&walk, native_budget);
    else if (counts_here(table))
        visit_table(&walk, table, SIZE_MAX);
}
