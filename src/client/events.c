#include "client/events.h"

static void split_metric(struct words *words, const char *name, const char *separators)
{
    char *text = source_string(name, NULL);

    if (text == NULL)
        die("cannot read %s from pmcd", name);
    words_split(words, text, separators);
    free(text);
}

void events_load(struct events *events)
{
    struct words lines = {0};

    *events = (struct events){0};
    if (source_is_archive()) {
        events_walk(&events->countable, "percpu", NULL);
        events_walk(&events->countable, "cgroup", NULL);
        events_walk(&events->countable, "proc", NULL);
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
        words_add(&events->missing, line, (size_t)(tab - line));
        words_add(&events->reasons, tab + 1, strlen(tab + 1));
    }
    words_free(&lines);
}

void events_free(struct events *events)
{
    words_free(&events->countable);
    words_free(&events->missing);
    words_free(&events->reasons);
    words_free(&events->tables);
}

static void add_walked(const char *metric, void *names)
{
    enum cpu_mode mode;
    char *name = spelling_strip(metric, &mode);

    words_add(names, name, strlen(name));
    free(name);
}

void events_walk(struct words *names, const char *scope, const char *table)
{
    char *top = table == NULL ? formatted("papi.%s", scope) : formatted("papi.%s.%s", scope, table);
    int status = pmTraversePMNS_r(top, add_walked, names);

    if (status < 0 && status != PM_ERR_NAME)
        die("cannot list %s: %s", top, pmErrStr(status));
    free(top);
}

static char *find_native(const struct events *events, const char *entry)
{
    struct words guesses = {0};
    char *found = NULL;

    spelling_guesses(&guesses, entry, &events->tables);
    for (size_t i = 0; i < guesses.count && found == NULL; i++) {
        const char *name = guesses.items[i];
        struct metric metric;

        if (source_is_archive())
            name = spelling_known(name, &events->countable);
        else if (event_metric("system", IN_BOTH, name, &metric) < 0)
            name = NULL;
        if (name != NULL)
            found = formatted("%s", name);
    }
    words_free(&guesses);
    return found;
}

char *events_find(const struct events *events, const char *entry, enum cpu_mode *mode)
{
    char *bare = spelling_strip(entry, mode);
    const char *known = spelling_known(bare, &events->countable);

    if (known == NULL)
        known = spelling_known(bare, &events->missing);

    char *name = known != NULL ? formatted("%s", known) : find_native(events, bare);

    free(bare);
    return name;
}

char *events_require(const struct events *events, const char *entry, enum cpu_mode *mode)
{
    char *name = events_find(events, entry, mode);

    if (name != NULL)
        return name;
    if (source_is_archive())
        die("the archive holds no event \"%s\" for CPUs, cgroups or processes", entry);
    if (strpbrk(entry, "=:/{") != NULL)
        die("no event is called \"%s\"; one with qualifiers needs a name first: store NAME=SPEC "
            "to papi.control.enable, then ask for custom.NAME",
            entry);
    die("no event is called \"%s\"; `pcp papi list PATTERN` finds events", entry);
}

int event_metric(const char *scope, enum cpu_mode mode, const char *event, struct metric *metric)
{
    char *name = formatted("papi.%s.%s%s", scope, mode_prefix(mode), event);
    int status = metric_find(name, metric);

    free(name);
    return status;
}

char *event_instance(const char *scope, enum cpu_mode mode, const char *event)
{
    return formatted("%s.%s%s", strcmp(scope, "percpu") == 0 ? "system" : scope, mode_prefix(mode),
                     event);
}

char *event_reason(const char *instance, int error)
{
    /* In an archive a fetch would move the position. */
    char *reason = source_is_archive() ? NULL : source_string("papi.event.reason", instance);

    if (reason != NULL && *reason != '\0')
        return reason;
    free(reason);
    if (error == PM_ERR_VALUE)
        return formatted("counting was interrupted");
    return formatted("%s", pmErrStr(error));
}
