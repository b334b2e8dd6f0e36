#include "core/control.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <pcp/pmapi.h>

#include "base/deadline.h"
#include "base/entries.h"
#include "base/memory.h"
#include "base/protocol.h"
#include "base/text.h"
#include "core/enabled.h"
#include "core/entry.h"
#include "core/hold.h"
#include "core/process_target.h"
#include "core/refusal.h"
#include "core/work.h"
#include "event/catalog.h"

enum {
    ENTRY_SHOWN = 120 /* bytes */
};

struct store {
    const struct session *session;
    struct list fresh; /* the events that it has enabled */
    int error;
};

typedef int entry_action(struct store *store, char *entry, struct reason *why);

static char *refusal_name(const char *entry)
{
    char *cut = mem_strndup(entry, ENTRY_SHOWN);
    char *escaped = text_instance_name(cut);
    char *name = mem_printf("store.%s", escaped);

    free(escaped);
    free(cut);
    return name;
}

int control_refuse(const struct session *session, const char *entry, int error, const char *reason)
{
    char *name = refusal_name(entry);

    core.refusals++;
    /* Anybody may try a store, but not anybody may fill the log. */
    if (session->uid == 0 || session->uid == geteuid())
        log_warning("store of \"%.*s\" refused: %s", ENTRY_SHOWN, entry, reason);
    refusal_keep(session->uid, name, error, reason);
    free(name);
    return error;
}

static void account(struct store *store, const char *entry, int status, const struct reason *why)
{
    if (status < 0) {
        (void)control_refuse(store->session, entry, status, why->text);
        store->error = store->error == 0 || status == PM_ERR_BADSTORE ? status : store->error;
    } else {
        char *name = refusal_name(entry);

        refusal_drop(store->session->uid, name);
        free(name);
    }
}

static int check_time(const struct list *entries, size_t next, struct reason *why)
{
    if (!deadline_long_passed())
        return 0;
    return reason_set(
        why, PM_ERR_AGAIN,
        "the store ran out of time before this entry and the %zu after it: store them again",
        entries->count - next - 1);
}

/* A store that overtook the config's or the saved events would be undone by them. */
static int check_turn(const struct session *session, const char *list)
{
    if (work_on_lists())
        return 0;
    return control_refuse(
        session, list, PM_ERR_AGAIN,
        "the agent is still enabling the events of its config or of its last run: store it again");
}

static int enable(struct store *store, char *entry, struct reason *why)
{
    return entry_enable(entry, ENABLED_BY_STORE, true, &store->fresh, why);
}

static void define_events(const struct list *entries)
{
    struct list specs = {0};
    enum scope scope = SCOPE_HOST;

    for (size_t i = 0; i < entries->count; i++)
        list_append(&specs, (void *)entry_take_scope(entries->items[i], &scope));
    (void)catalog_prepare(&specs);
    list_clear(&specs);
}

static int for_each_entry(struct store *store, const char *list, enum entry_syntax syntax,
                          entry_action *act)
{
    struct list entries = {0};
    struct reason why;
    int status = 0;

    if (syntax == ENTRY_EVENTS && check_turn(store->session, list) < 0)
        return PM_ERR_AGAIN;
    store->error = entries_split(list, syntax, &entries, &why);
    if (store->error < 0)
        (void)control_refuse(store->session, list, store->error, why.text);
    core.requests++;
    if (act == enable)
        define_events(&entries);
    for (size_t i = 0; i < entries.count && status != PM_ERR_AGAIN; i++) {
        status = check_time(&entries, i, &why);
        if (status == 0)
            status = act(store, entries.items[i], &why);
        account(store, entries.items[i], status, &why);
    }
    list_free_items(&entries);
    return store->error;
}

/* Why an event that has just been enabled did not get going, or 0. */
static int failure_of(const struct scoped_event *scoped, struct reason *why)
{
    for (size_t i = 0; i < scoped->counters.count && !holds_in_force(NULL); i++) {
        const struct counter *counter = scoped->counters.items[i];
        int error = counter->state == COUNTER_FAILED ? counter->error : 0;

        if (error < 0 && error != -ENOENT && error != -ESRCH && error != PM_ERR_AGAIN)
            return reason_set(why, error, "%s", counter->reason);
    }
    return 0;
}

int control_enable(const struct session *session, const char *list)
{
    struct store store = {.session = session};
    struct reason why;

    store.error = for_each_entry(&store, list, ENTRY_EVENTS, enable);
    work_for_request(WORK_FOR_STORE);
    for (size_t i = 0; i < store.fresh.count; i++) {
        struct scoped_event *scoped = store.fresh.items[i];
        int status = failure_of(scoped, &why);

        if (status < 0) {
            entry_take_back(scoped, status, why.text);
            account(&store, scoped->name, status, &why);
        }
    }
    list_clear(&store.fresh);
    return store.error;
}

static int disable(struct store *store, char *entry, struct reason *why)
{
    enum scope scope = SCOPE_HOST;
    struct list events = {0};
    int error = catalog_parse(entry_take_scope(entry, &scope), CATALOG_FIND | CATALOG_UNPROBED,
                              &events, why);

    (void)store;
    for (size_t i = 0; i < events.count; i++) {
        struct scoped_event *scoped = scoped_find(scope, events.items[i]);

        if (scoped != NULL)
            enabled_set(scoped, 0);
        while (scoped != NULL && scoped->counters.count > 0)
            counter_remove(scoped->counters.items[scoped->counters.count - 1]);
    }
    list_clear(&events);
    return error;
}

int control_disable(const struct session *session, const char *list)
{
    int error = for_each_entry(&(struct store){.session = session}, list, ENTRY_EVENTS, disable);

    enabled_resume();
    work_for_request(WORK_FOR_STORE);
    return error;
}

int control_reset(const struct session *session, const char *anything)
{
    const struct list *counters = counters_all();

    (void)anything;
    if (check_turn(session, "reset") < 0)
        return PM_ERR_AGAIN;
    enabled_replace(ENABLED_BY_STORE | ENABLED_BY_CONFIG, 0);
    while (counters->count > 0)
        counter_remove(counters->items[counters->count - 1]);
    work_for_request(WORK_FOR_STORE);
    return 0;
}

static int change_target(const struct session *session, const char *entry, bool attach,
                         struct reason *why)
{
    const char *number = entry + (entry[0] == THREAD_MARK);
    size_t digits = strspn(number, "0123456789");
    pid_t pid = digits <= 9 && number[digits] == '\0' ? (pid_t)strtol(number, NULL, 10) : 0;
    int instance = number > entry ? pid | THREAD_INSTANCE : pid;

    if (entry[0] == '/' && !(session->rights & RIGHT_CONTROL))
        return reason_set(why, PM_ERR_PERMISSION, "only root may attach and detach cgroups");
    if (entry[0] == '/')
        return attach ? cgroups_attach(entry, why) : cgroups_detach(entry, why);
    if (pid == 0)
        return reason_set(why, PM_ERR_BADSTORE,
                          "\"%s\" is neither a pid nor a cgroup's path, which begins with /",
                          entry);
    if (!(session->rights & (RIGHT_OWN_PROCESSES | RIGHT_ALL_PROCESSES)))
        return reason_set(
            why, PM_ERR_PERMISSION,
            "this client may not count processes: see [access] in the agent's config");
    return attach ? process_targets_attach(instance, session, why)
                  : process_targets_detach(instance, session, why);
}

static int attach(struct store *store, char *entry, struct reason *why)
{
    return change_target(store->session, entry, true, why);
}

static int detach(struct store *store, char *entry, struct reason *why)
{
    return change_target(store->session, entry, false, why);
}

static int change_targets(const struct session *session, const char *list, entry_action *act)
{
    int error = for_each_entry(&(struct store){.session = session}, list, ENTRY_WORDS, act);

    work_for_request(WORK_FOR_STORE);
    return error;
}

int control_attach(const struct session *session, const char *list)
{
    return change_targets(session, list, attach);
}

int control_detach(const struct session *session, const char *list)
{
    return change_targets(session, list, detach);
}

int control_suspend(const struct session *session, const char *list)
{
    struct list entries = {0};
    struct reason why;
    int error = entries_split(list, ENTRY_WORDS, &entries, &why);

    if (error == 0 && entries.count == 0)
        error = reason_set(&why, PM_ERR_BADSTORE, "it takes [NAME=]SECONDS");
    for (size_t i = 0; i < entries.count; i++) {
        int status = hold_store(entries.items[i], error == 0 ? &why : NULL);

        error = error == 0 ? status : error;
    }
    list_free_items(&entries);
    (void)enabled_follow_holds();
    work_for_request(WORK_FOR_STORE);
    return error < 0 ? control_refuse(session, list, error, why.text) : 0;
}

/* The signal is let in once this store has been answered, before the next request. */
int control_reload(const struct session *session, const char *anything)
{
    (void)anything;
    if (!env.background)
        return control_refuse(session, "reload", PM_ERR_NYI, "the DSO reads its config only once");
    return raise(SIGHUP) == 0 ? 0 : -errno;
}

int control_auto_enable(const struct session *session, uint32_t seconds)
{
    (void)session;
    core.auto_enable = seconds;
    core.auto_enable_given = true;
    counters_expire();
    work_for_request(WORK_FOR_STORE);
    return 0;
}

int control_multiplex(const struct session *session, uint32_t on)
{
    if (on > 1)
        return control_refuse(session, "multiplex", PM_ERR_BADSTORE,
                              "papi.control.multiplex is 0 or 1");
    env.multiplex = on == 1;
    enabled_fit_settings();
    work_for_request(WORK_FOR_STORE);
    return 0;
}
