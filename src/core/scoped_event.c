
#include "core/scoped_event.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "core/target.h"
#include "event/catalog.h"
#include "event/temporary.h"

enum {
    REFUSALS_KEPT = 4096 /* more than a walk of the whole tree makes */
};

static struct map by_event[SCOPE_COUNT];
static struct list events;
static size_t left_by_trim;

const char *scope_name(enum scope scope)
{
    static const char *const names[SCOPE_COUNT] = {"system",     "cgroup",    "proc",
                                                   "perprocess", "perthread", "percommand"};

    return names[scope];
}

char *scoped_name(enum scope scope, const struct event *event)
{
    return mem_printf("%s.%s", scope_name(scope), event->name);
}

struct scoped_event *scoped_find(enum scope scope, const struct event *event)
{
    return map_get(&by_event[scope], (uintptr_t)event);
}

struct scoped_event *scoped_of(enum scope scope, const struct event *event)
{
    struct scoped_event *scoped = scoped_find(scope, event);

    if (scoped != NULL)
        return scoped;
    scoped = mem_alloc(1, sizeof(*scoped));
    scoped->scope = scope;
    scoped->event = event;
    scoped->braces = temporary_by_id(event->id) != NULL ? temporary_by_id(event->id)->braces : 0;
    catalog_hold(event, 1);
    scoped->name = scoped_name(scope, event);
    map_put(&by_event[scope], (uintptr_t)event, scoped);
    list_append(&events, scoped);
    return scoped;
}

const struct list *scoped_events(void)
{
    return &events;
}

static void free_scoped(struct scoped_event *scoped)
{
    map_remove(&by_event[scoped->scope], (uintptr_t)scoped->event);
    catalog_hold(scoped->event, -1);
    map_free_values(&scoped->past_by_user);
    list_clear(&scoped->counters);
    free(scoped->name);
    free(scoped->reason);
    free(scoped);
}

void scoped_forget(struct scoped_event *scoped)
{
    list_remove(&events, scoped);
    free_scoped(scoped);
}

static bool is_spare(const struct scoped_event *scoped)
{
    return scoped->counters.count == 0 && !scoped->enabled && scoped->past.starts == 0;
}

void scoped_events_trim(bool even_if_few)
{
    size_t spare = 0;
    size_t kept = 0;

    if (!even_if_few && events.count <= left_by_trim + REFUSALS_KEPT)
        return;

    uint64_t now = clock_now();

    for (size_t i = 0; i < events.count; i++)
        spare += is_spare(events.items[i]);
    for (size_t i = 0; i < events.count; i++) {
        struct scoped_event *scoped = events.items[i];

        if (is_spare(scoped) &&
            (spare-- > REFUSALS_KEPT || scoped->asked_at == 0 || now - scoped->asked_at > LATELY))
            free_scoped(scoped);
        else
            events.items[kept++] = scoped;
    }
    left_by_trim = events.count = kept;
}

void scoped_events_finish(void)
{
    for (size_t i = 0; i < events.count; i++)
        free_scoped(events.items[i]);
    list_clear(&events);
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        map_clear(&by_event[scope]);
    left_by_trim = 0;
}

void history_add(struct history *sum, const struct history *more)
{
    sum->starts += more->starts;
    sum->time_enabled += more->time_enabled;
    sum->time_running += more->time_running;
}

void scoped_take_past(struct counter *counter)
{
    struct map *users = &counter->scoped->past_by_user;
    uid_t uid = target_owner(counter->target);
    uint64_t key = (uint64_t)uid + 1;

    history_add(&counter->scoped->past, &counter->past);
    if (uid != NO_USER) {
        if (map_get(users, key) == NULL)
            map_put(users, key, mem_alloc(1, sizeof(struct history)));
        history_add(map_get(users, key), &counter->past);
    }
    counter->past = (struct history){0};
}

int scoped_refuse(struct scoped_event *scoped, int error, const char *reason)
{
    scoped->error = error;
    if (scoped->reason != NULL && strcmp(scoped->reason, reason) == 0)
        return error;
    free(scoped->reason);
    scoped->reason = mem_strdup(reason);
    return error;
}

int scoped_check(enum scope scope, const struct event *event, struct reason *why)
{
    int error = 0;

    if (event->error < 0)
        return reason_set(why, event->error, "%s", event->reason);
    for (size_t i = 0; sources[i] != NULL; i++) {
        int serves = sources[i]->serves(event, scope, why);

        if (serves > 0)
            return 0;
        error = serves < 0 ? serves : error;
    }
    return error < 0 ? error : reason_set(why, -EOPNOTSUPP, "no source counts it");
}
