#include "metric/metrics.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/deadline.h"
#include "base/file.h"
#include "base/memory.h"
#include "event/catalog.h"
#include "event/literals.h"
#include "event/vendor_events.h"
#include "metric/operands.h"
#include "metric/resolve.h"
#include "metric/user_file.h"

static char *user_file;
static char *stamp; /* of all that they were made from; NULL while there are none */
static uint64_t used_at;
static struct metric_entries entries;

static void fill(void)
{
    (void)metrics_now();
}

void metrics_start(const char *config_path)
{
    user_file = file_beside(config_path, USER_FILE);
    operands_start(fill);
}

bool metrics_trim(bool at_once)
{
    if (stamp == NULL || (!at_once && clock_now() < used_at + KEEP_UNUSED))
        return false;
    operands_forget();
    metric_entries_free(&entries);
    free(stamp);
    stamp = NULL;
    return true;
}

void metrics_finish(void)
{
    (void)metrics_trim(true);
    free(user_file);
    user_file = NULL;
}

const struct metric_entries *metrics_now(void)
{
    struct buffer now = {0};

    file_stamp(user_file, &now);
    literals_stamp(&now);
    buffer_printf(&now, "%u", catalog_generation());
    if (stamp == NULL || strcmp(stamp, now.text) != 0) {
        (void)metrics_trim(true);
        operands_forget();
        metric_entries_gather(&entries, user_file);
        metrics_resolve(&entries);
    }
    free(stamp);
    stamp = now.text;
    used_at = clock_now();
    return &entries;
}

static void add_events(const struct metric_defs *defs, const struct metric_def *def, bool for_host,
                       struct list *events)
{
    struct expr *expanded = metric_defs_expand(defs, def, for_host, NULL);

    if (expanded != NULL)
        metric_events(expanded, events);
    expr_free(expanded);
}

const struct list *metrics_events(struct metric_entry *entry, bool for_host)
{
    if (!entry->has_events[for_host])
        add_events(&entries.defs, entry->def, for_host, &entry->events[for_host]);
    entry->has_events[for_host] = true;
    return &entry->events[for_host];
}

static bool is_within(const struct list *events, const struct list *names)
{
    for (size_t i = 0; i < events->count; i++) {
        if (list_find_text(names, events->items[i]) == names->count)
            return false;
    }
    return events->count > 0;
}

static void visit_portable(const struct list *names, metrics_visitor *visit, void *context)
{
    struct metric_defs defs = {0};

    metric_defs_add_portable(&defs);
    for (size_t i = 0; i < defs.all.count; i++) {
        const struct metric_def *def = defs.all.items[i];
        struct list events = {0};

        add_events(&defs, def, true, &events);
        if (is_within(&events, names))
            visit(&events, context);
        list_free_items(&events);
    }
    metric_defs_free(&defs);
}

static void visit_entries(const struct list *names, bool for_host, metrics_visitor *visit,
                          void *context)
{
    for (size_t i = 0; i < entries.all.count && !deadline_long_passed(); i++) {
        const struct list *events = metrics_events(entries.all.items[i], for_host);

        if (is_within(events, names))
            visit(events, context);
    }
}

void metrics_within(const struct list *names, bool host_too, metrics_visitor *visit, void *context)
{
    /* Whoever has a formula of the administrator's has just asked for it. */
    bool all = stamp != NULL;

    for (size_t i = 0; i < names->count && !all; i++)
        all = strstr(names->items[i], VENDOR_PREFIX ".") != NULL ||
              strstr(names->items[i], OPERAND_PREFIX ".") != NULL;
    visit_portable(names, visit, context);
    if (!all)
        return;
    (void)metrics_now();
    visit_entries(names, false, visit, context);
    if (host_too)
        visit_entries(names, true, visit, context);
}
