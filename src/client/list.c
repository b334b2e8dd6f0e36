/* pcp papi list: finds events, metrics and groups by name or description.  It starts no counter. */
#include <assert.h>

#include "base/memory.h"
#include "client/events.h"
#include "client/failure.h"
#include "client/list_metrics.h"
#include "client/print.h"
#include "client/subcommands.h"
#include "client/words.h"
#include "base/protocol.h"

enum style {
    STYLE_TABLE,
    STYLE_LONG,
    STYLE_NAMES
};

struct search {
    const char *pattern;
    char *spelled; /* the event that the pattern stands for as a whole, or NULL */
    enum style style;
    struct events events;
    struct metrics metrics;
    struct list operands; /* of the portable metrics that match */
    struct list hits;
    struct list notes;
    size_t found;
};

struct hit {
    const char *name;
    char *summary;
    char *help;
    const char *reason; /* NULL if it counts here */
};

enum {
    BATCH = 256,
};

/* Presets, then generic events, then the rest. */
static int rank(const char *name)
{
    if (strchr(name, '.') == NULL)
        return 0;
    return strncmp(name, "perf.", strlen("perf.")) == 0 ? 1 : 2;
}

static int by_rank_and_name(const void *left, const void *right)
{
    const char *one = *(void *const *)left;
    const char *other = *(void *const *)right;

    return rank(one) != rank(other) ? rank(one) - rank(other) : strcmp(one, other);
}

static void add_all(struct list *names, const struct list *more)
{
    for (size_t i = 0; i < more->count; i++)
        list_append(names, mem_strdup(more->items[i]));
}

static void sort_and_drop_repeats(struct list *names)
{
    size_t kept = 0;

    if (names->count > 0)
        qsort(names->items, names->count, sizeof *names->items, by_rank_and_name);
    for (size_t i = 0; i < names->count; i++) {
        if (kept > 0 && strcmp(names->items[kept - 1], names->items[i]) == 0)
            free(names->items[i]);
        else
            names->items[kept++] = names->items[i];
    }
    names->count = kept;
}

/* By name alone, as there are thousands and each needs an id once it is looked up. */
static void add_tracepoints(const struct search *search, struct list *names)
{
    struct list all = {0};

    events_walk(&all, "system", "tracepoint");
    for (size_t i = 0; i < all.count; i++)
        if (spelling_matches(search->pattern, all.items[i]))
            list_append(names, mem_strdup(all.items[i]));
    list_free_items(&all);
}

static void gather(const struct search *search, struct list *names)
{
    add_all(names, &search->events.countable);
    add_all(names, &search->events.missing);
    events_walk(names, "system", NULL);
    for (size_t i = 0; i < search->events.tables.count; i++)
        events_walk(names, "system", search->events.tables.items[i]);
    if (search->pattern[0] != '\0')
        add_tracepoints(search, names);
    if (search->spelled != NULL)
        list_append(names, mem_strdup(search->spelled));
    sort_and_drop_repeats(names);
}

/* To free(); empty if there is none. */
static char *help_text(pmID id, int level)
{
    char *text;

    return pmLookupText(id, level, &text) < 0 ? mem_strdup("") : text;
}

/* Cuts off what the help of every papi.system metric says about its scope. */
static void cut_at(char *text, const char *phrase)
{
    char *found = strstr(text, phrase);

    if (found != NULL)
        *found = '\0';
}

/* NULL if the event counts here.  Takes the line that says otherwise off `help`. */
static const char *obstacle(const struct search *search, const char *name, char *help)
{
    size_t index = list_find_text(&search->events.missing, name);
    char *line = strstr(help, NOT_COUNTABLE);

    if (line != NULL) {
        line[strcspn(line, "\n")] = '\0';
        *line = '\0';
    }
    if (index < search->events.missing.count)
        return search->events.reasons.items[index];
    return line != NULL ? line + strlen(NOT_COUNTABLE) : NULL;
}

static void print_indented(const char *text)
{
    struct list lines = {0};

    words_split(&lines, text, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        fputs("    ", stdout);
        print_plain(stdout, lines.items[i]);
        putchar('\n');
    }
    list_free_items(&lines);
}

static void print_event(struct search *search, const struct hit *hit)
{
    const char *name = hit->name;
    const char *summary = hit->summary;
    const char *reason = hit->reason;
    char *help = hit->help;

    if (search->style == STYLE_NAMES && reason != NULL)
        return;
    if (search->found++ == 0 && search->style == STYLE_TABLE)
        printf("%-*s %-7s %s\n", NAME_WIDTH, "EVENT", "COUNTS", "DESCRIPTION");
    print_plain(stdout, name);
    if (search->style == STYLE_TABLE) {
        int padding = NAME_WIDTH - (int)strlen(name);
        struct figure counts = {"yes"};

        if (reason != NULL)
            snprintf(counts.text, sizeof counts.text, "no [%zu]",
                     note_number(&search->notes, reason));
        printf("%*s %-7s ", padding > 0 ? padding : 0, "", counts.text);
        print_plain(stdout, summary);
    }
    putchar('\n');
    if (search->style == STYLE_LONG) {
        cut_at(help, "The total of the host.");
        print_indented(strstr(help, summary) != NULL ? "" : summary);
        print_indented(help);
        fputs(reason != NULL ? "    " NOT_COUNTABLE : "    Counts here.", stdout);
        print_plain(stdout, reason != NULL ? reason : "");
        fputs("\n\n", stdout);
    }
}

static void print_hits(struct search *search)
{
    for (int counts = 1; counts >= 0; counts--)
        for (size_t i = 0; i < search->hits.count; i++)
            if ((((const struct hit *)search->hits.items[i])->reason == NULL) == counts)
                print_event(search, search->hits.items[i]);
    for (size_t i = 0; i < search->hits.count; i++) {
        free(((struct hit *)search->hits.items[i])->summary);
        free(((struct hit *)search->hits.items[i])->help);
    }
    list_free_items(&search->hits);
    if (search->style == STYLE_NAMES || search->metrics.chosen.count == 0)
        return;
    fputs(search->found > 0 && search->style == STYLE_TABLE ? "\n" : "", stdout);
    list_metrics_print(&search->metrics, search->pattern, search->style == STYLE_LONG,
                       &search->notes);
    search->found += search->metrics.chosen.count;
}

static void consider(struct search *search, const char *name, pmID id)
{
    char *summary = help_text(id, PM_TEXT_ONELINE);

    cut_at(summary, ", for the host");
    if (!spelling_matches(search->pattern, name) && !spelling_matches(search->pattern, summary) &&
        (search->spelled == NULL || strcmp(search->spelled, name) != 0) &&
        list_find_text(&search->operands, name) == search->operands.count) {
        free(summary);
        return;
    }

    struct hit *hit = mem_alloc(1, sizeof *hit);

    *hit = (struct hit){name, summary, help_text(id, PM_TEXT_HELP), NULL};
    hit->reason = obstacle(search, name, hit->help);
    list_append(&search->hits, hit);
}

/* Looks the names up together: a big host has thousands, and each request waits for pmcd. */
static void consider_batch(struct search *search, void *const *names, size_t count)
{
    char *metrics[BATCH];
    pmID ids[BATCH];

    assert(count <= BATCH);
    for (size_t i = 0; i < count; i++)
        metrics[i] = mem_printf("papi.system.%s", (const char *)names[i]);

    int status = pmLookupName((int)count, (const char **)metrics, ids);

    for (size_t i = 0; i < count; i++) {
        if (status < 0 || ids[i] == PM_ID_NULL)
            die("cannot look up %s: %s", metrics[i], pmErrStr(status < 0 ? status : PM_ERR_NAME));
        consider(search, names[i], ids[i]);
        free(metrics[i]);
    }
}

static void read_options(int argc, char **argv, pmOptions *options, struct search *search)
{
    static pmLongOptions long_options[] = {
        PMAPI_OPTIONS_HEADER("Options"),
        {"long", 0, 'l', 0, "show the whole help text, and each metric's formula"},
        {"names", 0, 'n', 0, "print only the names of events that count here"},
        PMOPT_HOST,
        PMOPT_HELP,
        PMAPI_OPTIONS_END,
    };

    *options = (pmOptions){.short_options = "h:ln?",
                           .long_options = long_options,
                           .short_usage = "list [options] [PATTERN]",
                           .override = option_is_ours};
    for (int option; (option = pmGetOptions(argc, argv, options)) != EOF;)
        search->style = option == 'l' ? STYLE_LONG : STYLE_NAMES;
    if (argc - options->optind > 1 && options->errors == 0) {
        complain("list takes one pattern; quote one that has spaces");
        options->errors++;
    }
    options_check(options);
    search->pattern = options->optind < argc ? argv[options->optind] : "";
}

int run_list(int argc, char **argv)
{
    pmOptions options;
    struct search search = {0};
    struct list names = {0};
    enum mode mode;

    read_options(argc, argv, &options, &search);
    if (options.context == PM_CONTEXT_ARCHIVE)
        die("list asks a live host; `pminfo -t -a ARCHIVE papi` lists an archive's events");
    context_open(&options);
    events_load(&search.events);
    search.spelled = events_find(&search.events, search.pattern, &mode);
    /* Scripts take each of the names for an event that has the pattern. */
    if (search.style != STYLE_NAMES) {
        metrics_load(&search.metrics);
        list_metrics_find(&search.metrics, search.pattern, &search.operands);
    }
    gather(&search, &names);
    for (size_t i = 0; i < names.count; i += BATCH)
        consider_batch(&search, names.items + i, names.count - i < BATCH ? names.count - i : BATCH);
    print_hits(&search);
    if (search.notes.count > 0)
        putchar('\n');
    print_notes(stdout, &search.notes);
    if (search.found == 0)
        complain("no event%s matches \"%s\"",
                 search.style == STYLE_NAMES ? " that counts here" : "", search.pattern);
    list_free_items(&names);
    list_free_items(&search.notes);
    list_free_items(&search.operands);
    metrics_free(&search.metrics);
    free(search.spelled);
    events_free(&search.events);
    context_close(&options);
    return search.found > 0 ? 0 : STATUS_FAILED;
}
