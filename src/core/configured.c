
#include "core/configured.h"

#include <errno.h>

#include <pcp/pmapi.h>

#include "base/deadline.h"
#include "core/enabled.h"
#include "core/entry.h"
#include "event/catalog.h"
#include "host/cpus.h"

static struct {
    bool active;
    size_t next;    /* entry to enable */
    size_t defined; /* the entries before it have been through catalog_prepare() */
} progress;

/* The config's entries whose provider could not tell their names yet. */
static struct list postponed;
static void enable_postponed(void);
static struct timer postponed_timer = {.fire = enable_postponed};

static int check_cpus(const struct config *config, struct reason *why)
{
    struct cpuset online;

    if (!config->cpus_given || cpus_online(&online) < 0)
        return 0;
    cpuset_intersect(&online, &config->cpus);
    if (cpuset_count(&online) > 0)
        return 0;
    return reason_set(why, -EINVAL,
                      "%s:%d: cpus names no CPU that is online, so nothing would count",
                      config->path, config->cpus_line);
}

int configured_check(const struct config *config, size_t *next, struct reason *why)
{
    int error = check_cpus(config, why);

    while (error == 0 && *next < config->enable.count) {
        const struct config_entry *entry = config->enable.items[(*next)++];
        enum scope scope = SCOPE_HOST;
        struct list events = {0};
        struct reason wrong;

        error =
            catalog_parse(entry_take_scope(entry->text, &scope), CATALOG_CHECK, &events, &wrong);
        if (error < 0 && error != PM_ERR_AGAIN)
            return reason_set(why, error, "%s:%d: %s", entry->path, entry->line, wrong.text);
        error = deadline_passed();
    }
    return error;
}

/* Returns the entry up to which it has come. */
static size_t define_from(const struct config *config, size_t first)
{
    struct list specs = {0};

    for (size_t i = first; i < config->enable.count; i++) {
        const struct config_entry *entry = config->enable.items[i];
        enum scope scope = SCOPE_HOST;

        list_append(&specs, (void *)entry_take_scope(entry->text, &scope));
    }
    first += catalog_prepare(&specs);
    list_clear(&specs);
    return first;
}

void configured_each_uncountable(const struct config *config, configured_visitor *visit)
{
    for (size_t i = 0; i < config->enable.count; i++) {
        const struct config_entry *entry = config->enable.items[i];
        enum scope scope = SCOPE_HOST;
        struct list events = {0};
        struct reason why;

        (void)catalog_parse(entry_take_scope(entry->text, &scope), CATALOG_DEFINE, &events, &why);
        for (size_t e = 0; e < events.count; e++) {
            const struct event *event = events.items[e];
            struct reason named;

            if (scoped_check(scope, event, &why) < 0) {
                (void)reason_set(&named, 0, "%s: %s", event->name, why.text);
                visit(entry, named.text);
            }
        }
        list_clear(&events);
    }
}

static void enable_entry(const struct config_entry *entry, bool probe)
{
    struct list fresh = {0};
    struct reason why;
    int error = entry_enable(entry->text, ENABLED_BY_CONFIG, probe, &fresh, &why);

    if (error == PM_ERR_AGAIN) {
        list_append(&postponed, (void *)entry);
        timer_set_by(&postponed_timer, clock_now() + 250 * MILLISECOND);
    } else if (error < 0) {
        log_warning("%s:%d: %s: %s", entry->path, entry->line, entry->text, why.text);
    }
    list_clear(&fresh);
}

static void enable_postponed(void)
{
    struct list entries = postponed;

    postponed = (struct list){0};
    core.requests++;
    for (size_t i = 0; i < entries.count; i++)
        enable_entry(entries.items[i], false);
    list_clear(&entries);
}

void configured_finish(void)
{
    list_clear(&postponed);
    timer_set(&postponed_timer, NEVER);
}

void configured_begin(void)
{
    configured_finish();
    enabled_replace(ENABLED_BY_CONFIG, ENABLED_BY_OLD_CONFIG);
    progress.active = true;
    progress.next = progress.defined = 0;
    core_wake();
}

bool configured_continue(bool probe)
{
    const struct config *config = env.config;

    if (!progress.active)
        return true;
    core.requests++;
    while (progress.next < config->enable.count && !deadline_passed()) {
        const struct config_entry *entry = config->enable.items[progress.next];

        if (progress.next == progress.defined)
            progress.defined = define_from(config, progress.next);
        enable_entry(entry, probe);
        progress.next++;
    }
    if (progress.next < config->enable.count)
        return false;
    /* What the file no longer lists stops, unless a client's lease still holds it. */
    progress.active = false;
    enabled_replace(ENABLED_BY_OLD_CONFIG, 0);
    counters_expire();
    return true;
}
