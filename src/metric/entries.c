#include "metric/entries.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "event/ids.h"
#include "event/lookup.h"
#include "event/names.h"
#include "event/vendor.h"
#include "metric/user_file.h"

#define INTEL(name) "100 * tma_" name
/* AMD's shares are of all slots; ours leave out those that the core's other thread took. */
#define AMD(name) "100 * " name " * total_dispatch_slots / pipeline.slots"

/* Top-down level 2 is no sum of events on most CPUs, so it goes by the vendors' own formulas. */
static const struct {
    const char *name;
    const char *title;
    const char *choices[4];
} level_two[] = {
    {"fetch_latency",
     "in which the front end waited for instructions",
     {INTEL("fetch_latency"), INTEL("ifetch_latency"), AMD("frontend_bound_latency"),
      AMD("frontend_bound_by_latency")}},
    {"fetch_bandwidth",
     "for which the front end delivered too few instructions",
     {INTEL("fetch_bandwidth"), INTEL("ifetch_bandwidth"), AMD("frontend_bound_bandwidth"),
      AMD("frontend_bound_by_bandwidth")}},
    {"branch_mispredicts",
     "lost to mispredicted branches",
     {INTEL("branch_mispredicts"), AMD("bad_speculation_mispredicts"),
      AMD("bad_speculation_from_mispredicts")}},
    {"machine_clears",
     "lost to other restarts of the pipeline",
     {INTEL("machine_clears"), AMD("bad_speculation_pipeline_restarts"),
      AMD("bad_speculation_from_pipeline_restarts")}},
    {"memory_bound",
     "in which the back end waited for caches or memory",
     {INTEL("memory_bound"), AMD("backend_bound_memory"), AMD("backend_bound_by_memory")}},
    /* An Atom's tma_core_bound is something else, and it has no tma_memory_bound. */
    {"core_bound",
     "in which the back end waited for anything else",
     {INTEL("core_bound") " + 0 * tma_memory_bound", AMD("backend_bound_cpu"),
      AMD("backend_bound_by_cpu")}},
    {"light_operations",
     "that retired simple instructions",
     {INTEL("light_operations"), AMD("retiring_fastpath"), AMD("retiring_from_fastpath")}},
    {"heavy_operations",
     "that retired instructions of several operations, or microcode",
     {INTEL("heavy_operations"), AMD("retiring_microcode"), AMD("retiring_from_microcode")}},
};

/* Where the pipeline's events count whole cores, the vendor has a formula for one thread. */
static const char *const level_one[][2] = {
    {"topdown.retiring_percent", INTEL("retiring")},
    {"topdown.bad_speculation_percent", INTEL("bad_speculation")},
    {"topdown.frontend_percent", INTEL("frontend_bound")},
    {"topdown.backend_percent", INTEL("backend_bound")},
};

struct metric_entry *metric_entry_of(const struct metric_entries *entries,
                                     const struct metric_def *def)
{
    return def != NULL ? map_get(&entries->by_def, (uintptr_t)def) : NULL;
}

void metric_entry_refuse(const struct metric_entries *entries, struct metric_entry *entry,
                         const char *reason)
{
    expr_free(entry->def->formula);
    entry->def->formula = NULL;
    free(entry->def->reason);
    entry->def->reason = entry->line > 0
                             ? mem_printf("%s:%d: %s%s", entries->user_file, entry->line, reason,
                                          entry->advice != NULL ? entry->advice : "")
                             : mem_strdup(reason);
}

static struct metric_entry *add_entry(struct metric_entries *entries, struct metric_def *def,
                                      enum metric_origin origin, const char *core)
{
    struct metric_entry *entry = mem_alloc(1, sizeof(*entry));

    *entry = (struct metric_entry){.def = def, .origin = origin, .core = mem_strdup(core)};
    list_append(&entries->all, entry);
    map_put(&entries->by_def, (uintptr_t)def, entry);
    return entry;
}

static int add_choice(struct metric_entry *entry, const char *text, struct reason *why)
{
    struct expr *formula = expr_parse(text, why);

    if (formula != NULL)
        list_append(&entry->choices, formula);
    return formula != NULL ? 0 : -EINVAL;
}

static bool counts_whole_cores(void)
{
    struct draft draft;

    lookup_draft("pipeline.slots", &draft);

    bool whole_cores = draft.event.whole_cores;

    draft_free(&draft);
    return whole_cores;
}

static void add_portable(struct metric_entries *entries)
{
    bool whole_cores = counts_whole_cores();

    metric_defs_add_portable(&entries->defs);
    for (size_t i = 0; i < entries->defs.all.count; i++) {
        struct metric_def *def = entries->defs.all.items[i];
        struct metric_entry *entry = add_entry(entries, def, ORIGIN_AGENT, "");

        for (size_t k = 0; whole_cores && k < COUNT_OF(level_one); k++) {
            if (strcmp(def->name, level_one[k][0]) == 0)
                (void)add_choice(entry, level_one[k][1], NULL);
        }
        list_append(&entry->choices, def->formula);
        def->formula = NULL;
    }
}

static void add_level_two(struct metric_entries *entries)
{
    struct reason lack;
    bool has_tables = vendor_load(&lack) == 0;

    for (size_t i = 0; i < COUNT_OF(level_two); i++) {
        char *name = mem_printf("topdown2.%s_percent", level_two[i].name);
        char *title = mem_printf("percentage of pipeline slots %s", level_two[i].title);
        struct metric_entry *entry =
            add_entry(entries, metric_defs_add(&entries->defs, name, "topdown2", "%", title),
                      ORIGIN_AGENT, "");

        for (size_t k = 0; k < COUNT_OF(level_two[i].choices) && level_two[i].choices[k] != NULL;
             k++)
            (void)add_choice(entry, level_two[i].choices[k], NULL);
        entry->if_none = devices_cores()->count > 1
                             ? "each kind of core has its own: see the vendor's group TopdownL2"
                             : "the vendor has no formula for it that this host can count";
        if (!has_tables)
            metric_entry_refuse(entries, entry, lack.text);
        free(title);
        free(name);
    }
}

/* On a hybrid CPU "tma_retiring" is the group of cpu_core.tma_retiring and its like. */
static void add_vendors(struct metric_entries *entries, const struct vendor_item *item)
{
    const char *core = vendor_item_is_core(item) ? item->pmu : "";
    char *bare = name_make_legal_path(item->name);
    char *name = mem_printf("%s%s%s", core, *core != '\0' ? "." : "", bare);
    char *groups = mem_printf("%s%s%s", item->line->details,
                              *core != '\0' && *item->line->details != '\0' ? " " : "",
                              *core != '\0' ? bare : "");
    struct metric_def *def =
        metric_defs_add(&entries->defs, name, groups, item->line->unit, item->line->summary);
    struct reason why;

    if (def != NULL) {
        struct metric_entry *entry = add_entry(entries, def, ORIGIN_VENDOR, core);

        if (add_choice(entry, item->line->text, &why) < 0)
            metric_entry_refuse(entries, entry, why.text);
    }
    free(groups);
    free(bare);
    free(name);
}

/* Of the events, only presets go by a name without a dot. */
static bool is_reserved(const char *name)
{
    for (uint32_t id = FIRST_PRESET_ID; preset_name(id) != NULL; id++) {
        if (strcmp(name, preset_name(id)) == 0)
            return true;
    }
    return strcmp(name, DURATION_TIME) == 0;
}

static bool has_bare_dash(const char *formula)
{
    for (const char *dash = strchr(formula, '-'); dash != NULL; dash = strchr(dash + 1, '-')) {
        if (dash > formula && isalnum((unsigned char)dash[-1]) && isalpha((unsigned char)dash[1]))
            return true;
    }
    return false;
}

static int add_users(const struct user_metric *metric, void *context, struct reason *why)
{
    struct metric_entries *entries = context;
    bool taken = is_reserved(metric->name);
    char *groups = mem_printf("own%s%s", *metric->groups != '\0' ? " " : "", metric->groups);
    struct metric_def *def =
        taken ? NULL
              : metric_defs_add(&entries->defs, metric->name, groups, metric->unit,
                                *metric->title != '\0' ? metric->title : metric->formula);
    struct reason fault;

    free(groups);
    if (def == NULL)
        return reason_set(why, -EEXIST, "there is %s %s already; choose another name",
                          taken ? "an event" : "a metric", metric->name);

    struct metric_entry *entry = add_entry(entries, def, ORIGIN_USER, "");

    entry->line = metric->line;
    if (has_bare_dash(metric->formula))
        entry->advice = " (a dash in a name is written \\-)";
    if (add_choice(entry, metric->formula, &fault) < 0) {
        if (strstr(fault.text, "formula ends") != NULL)
            entry->advice = "; if it has a #, put it in quotes";
        metric_entry_refuse(entries, entry, fault.text);
    }
    return 0;
}

void metric_entries_gather(struct metric_entries *entries, const char *user_file)
{
    struct reason why;

    entries->user_file = user_file;
    add_portable(entries);
    add_level_two(entries);
    for (size_t i = 0; i < vendor_metrics()->count; i++)
        add_vendors(entries, vendor_metrics()->items[i]);
    if (user_file_read(user_file, add_users, entries, &why) == 0)
        return;

    /* So that whoever looks for the metrics that are missing finds the cause. */
    struct metric_def *def =
        metric_defs_add(&entries->defs, USER_FILE, "own", "", "the rest of the file");

    if (def != NULL)
        metric_entry_refuse(entries, add_entry(entries, def, ORIGIN_USER, ""), why.text);
}

void metric_entries_free(struct metric_entries *entries)
{
    for (size_t i = 0; i < entries->all.count; i++) {
        struct metric_entry *entry = entries->all.items[i];

        for (size_t k = 0; k < entry->choices.count; k++)
            expr_free(entry->choices.items[k]);
        list_clear(&entry->choices);
        list_free_items(&entry->events[0]);
        list_free_items(&entry->events[1]);
        expr_free(entry->constant);
        free(entry->core);
    }
    list_free_items(&entries->all);
    map_clear(&entries->by_def);
    metric_defs_free(&entries->defs);
}
