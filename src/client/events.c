#include "client/events.h"

#include "base/memory.h"
#include "client/failure.h"
#include "client/words.h"
#include "event/generic.h"

static void split_metric(struct list *words, const char *name, const char *separators)
{
    char *text = context_string(name, NULL);

    if (text == NULL)
        die("cannot read %s from pmcd", name);
    words_split(words, text, separators);
    free(text);
}

void events_load(struct events *events)
{
    struct list lines = {0};

    *events = (struct events){0};
    generic_start();
    if (context_is_archive()) {
        static const char *const scopes[] = {"percpu",    "cgroup",     "proc",  "perprocess",
                                             "perthread", "percommand", "system"};

        for (size_t i = 0; i < COUNT_OF(scopes); i++)
            events_walk(&events->countable, scopes[i], NULL);
        return;
    }
    split_metric(&events->countable, "papi.available.events", " ");
    split_metric(&events->tables, "papi.available.tables", " ");
    split_metric(&lines, "papi.available.missing", "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        const char *tab = strchr(line, '\t');

        if (tab == NULL)
            continue;
        list_append(&events->missing, mem_strndup(line, (size_t)(tab - line)));
        list_append(&events->reasons, mem_strdup(tab + 1));
    }
    list_free_items(&lines);
}

void events_free(struct events *events)
{
    list_free_items(&events->countable);
    list_free_items(&events->missing);
    list_free_items(&events->reasons);
    list_free_items(&events->tables);
    generic_finish();
}

static void add_walked(const char *metric, void *names)
{
    enum mode mode;

    list_append(names, spelling_strip(metric, &mode));
}

void events_walk(struct list *names, const char *scope, const char *table)
{
    char *top =
        table == NULL ? mem_printf("papi.%s", scope) : mem_printf("papi.%s.%s", scope, table);
    int status = pmTraversePMNS_r(top, add_walked, names);

    if (status < 0 && status != PM_ERR_NAME)
        die("cannot list %s: %s", top, pmErrStr(status));
    free(top);
}

static char *find_native(const struct events *events, const char *entry)
{
    struct list guesses = {0};
    char *found = NULL;

    spelling_guesses(&guesses, entry, &events->tables);
    for (size_t i = 0; i < guesses.count && found == NULL; i++) {
        const char *name = guesses.items[i];
        struct metric metric;

        if (context_is_archive())
            name = spelling_known(name, &events->countable);
        else if (event_metric("system", MODE_ALL, name, &metric) < 0)
            name = NULL;
        if (name != NULL)
            found = mem_strdup(name);
    }
    list_free_items(&guesses);
    return found;
}

static char *find_known(const struct events *events, const char *entry)
{
    const char *known = spelling_known(entry, &events->countable);

    if (known == NULL)
        known = spelling_known(entry, &events->missing);
    return known != NULL ? mem_strdup(known) : NULL;
}

/* In the order of a store, so that "itlb-misses" is the CPU's own event if it has one. */
char *events_find(const struct events *events, const char *entry, enum mode *mode)
{
    char *bare = spelling_strip(entry, mode);
    char *name = find_known(events, bare);

    if (name == NULL)
        name = find_native(events, bare);
    if (name == NULL && generic_match_cache(bare) != NULL)
        name = find_known(events, generic_match_cache(bare));
    free(bare);
    return name;
}

char *events_require(const struct events *events, const char *entry, enum mode *mode)
{
    char *name = events_find(events, entry, mode);

    if (name != NULL)
        return name;
    if (context_is_archive())
        die("the archive holds no event \"%s\" for CPUs, cgroups or processes", entry);
    if (strpbrk(entry, "=:/{") != NULL)
        die("no event is called \"%s\"; one with qualifiers needs a name first: store NAME=SPEC "
            "to papi.control.enable, then ask for custom.NAME",
            entry);
    die("no event is called \"%s\"; `pcp papi list PATTERN` finds events", entry);
}

int event_metric(const char *scope, enum mode mode, const char *event, struct metric *metric)
{
    char *name = mem_printf("papi.%s.%s%s", scope, mode_prefix(mode), event);
    int status = metric_find(name, metric);

    free(name);
    return status;
}

bool scope_is_of_tasks(const char *scope)
{
    return strcmp(scope, "percpu") != 0 && strcmp(scope, "system") != 0 &&
           strcmp(scope, "pernode") != 0 && strcmp(scope, "uncore") != 0;
}

char *event_instance(const char *scope, enum mode mode, const char *event)
{
    return mem_printf("%s.%s%s", scope_is_of_tasks(scope) ? scope : "system", mode_prefix(mode),
                      event);
}

char *reason_or_error(char *reason, int error)
{
    if (reason != NULL && *reason != '\0')
        return reason;
    free(reason);
    if (error == PM_ERR_VALUE)
        return mem_printf("counting was interrupted");
    return mem_strdup(pmErrStr(error));
}

char *event_reason(const char *instance, int error)
{
    /* In an archive a fetch would move the position. */
    return reason_or_error(
        context_is_archive() ? NULL : context_string("papi.event.reason", instance), error);
}
