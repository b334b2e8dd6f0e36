#include "core/entry.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include <pcp/pmapi.h>

#include "base/memory.h"
#include "core/enabled.h"
#include "core/hold.h"
#include "core/lease.h"
#include "core/process_target.h"
#include "event/catalog.h"

const char *entry_take_scope(const char *entry, enum scope *scope)
{
    static const struct {
        const char *prefix;
        enum scope scope;
    } scopes[] = {{"system.", SCOPE_HOST},           {"percpu.", SCOPE_HOST},
                  {"pernode.", SCOPE_HOST},          {"uncore.", SCOPE_HOST},
                  {"cgroup.", SCOPE_CGROUP},         {"proc.", SCOPE_PROCESS},
                  {"perprocess.", SCOPE_PERPROCESS}, {"perthread.", SCOPE_PERTHREAD},
                  {"percommand.", SCOPE_PERCOMMAND}};
    const char *rest = strncasecmp(entry, "papi.", 5) == 0 ? entry + 5 : entry;

    *scope = SCOPE_HOST;
    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        if (strncasecmp(rest, scopes[i].prefix, strlen(scopes[i].prefix)) == 0) {
            *scope = scopes[i].scope;
            return rest + strlen(scopes[i].prefix);
        }
    }
    return entry;
}

uint32_t entry_new_braces(void)
{
    static uint32_t count;

    return ++count;
}

int entry_enable_event(struct scoped_event *scoped, enum enabler enabler, struct reason *why)
{
    static uint64_t refreshed_in; /* the request that last looked for processes */
    const struct list *targets = &env.targets[scoped->scope];
    int error = scoped_check(scoped->scope, scoped->event, why);
    /* The kernel may yet allow it, so it is enabled all the same, and its counters keep trying. */
    int lasting =
        error == PM_ERR_AGAIN || error == PM_ERR_PERMISSION || error == -EMFILE ? 0 : error;

    scoped->asked_at = clock_now();
    scoped->error = 0;
    if (lasting == 0 && scoped->scope == SCOPE_CGROUP)
        lasting = cgroups_refresh(why);
    if (lasting < 0)
        return scoped_refuse(scoped, lasting, why->text);
    error = error == PM_ERR_AGAIN ? 0 : error;
    enabled_set(scoped, scoped->enabled | enabler);
    if (scoped->scope == SCOPE_PROCESS && refreshed_in != core.requests + 1) {
        refreshed_in = core.requests + 1;
        process_targets_refresh();
    }
    for (size_t i = 0; i < targets->count; i++) {
        struct target *target = targets->items[i];
        struct reason this_why;
        int status = target->ended ? 0 : enabled_start(target, scoped, &this_why);

        if (status < 0 && error == 0 && !holds_in_force(NULL))
            error = reason_set(why, status, "%s", this_why.text);
    }
    core_wake();
    return error;
}

void entry_take_back(struct scoped_event *scoped, int error, const char *reason)
{
    (void)scoped_refuse(scoped, error, reason);
    enabled_set(scoped, 0);
    for (size_t i = scoped->counters.count; i-- > 0;) {
        struct counter *counter = scoped->counters.items[i];

        if (counter->lease_count == 0)
            counter_remove(counter);
        else
            lease_schedule(counter);
    }
}

int entry_enable(const char *entry, enum enabler enabler, bool probe, struct list *fresh,
                 struct reason *why)
{
    enum scope scope = SCOPE_HOST;
    struct list events = {0};
    size_t first = fresh->count;
    int error = catalog_parse(entry_take_scope(entry, &scope),
                              CATALOG_DEFINE | (probe ? 0 : CATALOG_UNPROBED), &events, why);
    uint32_t braces = events.count > 1 && strchr(entry, '{') != NULL ? entry_new_braces() : 0;

    for (size_t i = 0; i < events.count && (error == 0 || enabler == ENABLED_BY_CONFIG); i++) {
        struct scoped_event *scoped = scoped_of(scope, events.items[i]);

        if (!scoped->enabled)
            list_append(fresh, scoped);
        scoped->braces = braces != 0 ? braces : scoped->braces;

        int status = entry_enable_event(scoped, enabler, why);

        error = status < 0 ? status : error;
        for (size_t k = 0; k < scoped->counters.count; k++)
            counter_join_request(scoped->counters.items[k], true);
    }
    while (error < 0 && enabler == ENABLED_BY_STORE && fresh->count > first)
        entry_take_back(fresh->items[--fresh->count], error, why->text);
    list_clear(&events);
    return error;
}
