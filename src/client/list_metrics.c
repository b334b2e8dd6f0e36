#include "client/list_metrics.h"

#include "base/memory.h"
#include "client/print.h"
#include "client/spelling.h"
#include "client/words.h"
#include "base/protocol.h"

enum {
    MEMBERS_SHOWN = 4,
};

static bool matches(const struct metric_def *def, const char *pattern)
{
    return spelling_matches(pattern, def->name) || spelling_matches(pattern, def->groups) ||
           spelling_matches(pattern, def->title);
}

void list_metrics_find(struct metrics *metrics, const char *pattern, struct list *events)
{
    for (int counts = 1; counts >= 0; counts--) {
        for (size_t i = 0; i < metrics->defs.all.count; i++) {
            struct metric_def *def = metrics->defs.all.items[i];

            if ((def->formula != NULL) == counts && matches(def, pattern))
                list_append(&metrics->chosen, def);
        }
    }

    /* As they are written, since this host may lack the events. */
    struct metric_defs portable = {0};

    metric_defs_add_portable(&portable);
    for (size_t i = 0; i < portable.all.count; i++) {
        const struct metric_def *def = portable.all.items[i];

        if (matches(def, pattern))
            metric_events(def->formula, events);
    }
    metric_defs_free(&portable);
}

static void print_start(const char *name, const char *counts)
{
    int padding = NAME_WIDTH - (int)strlen(name);

    print_plain(stdout, name);
    printf("%*s %-7s ", padding > 0 ? padding : 0, "", counts);
}

static size_t count_served(const struct list *members)
{
    size_t served = 0;

    for (size_t i = 0; i < members->count; i++)
        served += ((const struct metric_def *)members->items[i])->formula != NULL;
    return served;
}

static void print_group(const char *name, const struct list *members, bool in_full)
{
    struct figure counts;

    snprintf(counts.text, sizeof counts.text, "%zu/%zu", count_served(members), members->count);
    print_start(name, counts.text);
    for (size_t i = 0; i < members->count && (in_full || i < MEMBERS_SHOWN); i++) {
        fputs(i > 0 ? " " : "", stdout);
        print_plain(stdout, ((const struct metric_def *)members->items[i])->name);
    }
    puts(!in_full && members->count > MEMBERS_SHOWN ? " ..." : "");
}

static void print_groups(const struct metrics *metrics, const char *pattern, bool in_full)
{
    struct list names = {0};
    size_t printed = 0;

    for (size_t i = 0; i < metrics->chosen.count; i++)
        words_split(&names, ((const struct metric_def *)metrics->chosen.items[i])->groups, " ");
    for (size_t i = 0; i < names.count; i++) {
        struct list members = {0};

        if (!spelling_matches(pattern, names.items[i]) ||
            list_find_text(&names, names.items[i]) < i)
            continue;
        if (printed++ == 0)
            printf("%-*s %-7s %s\n", NAME_WIDTH, "GROUP", "COUNTS", "METRICS");
        (void)metric_defs_select(&metrics->defs, names.items[i], &members);
        print_group(names.items[i], &members, in_full);
        list_clear(&members);
    }
    fputs(printed > 0 ? "\n" : "", stdout);
    list_free_items(&names);
}

static void print_detail(const char *heading, const char *text)
{
    if (text == NULL || *text == '\0')
        return;
    printf("    %s", heading);
    print_plain(stdout, text);
    putchar('\n');
}

static void print_in_full(const struct metric_def *def)
{
    struct buffer formula = {0};

    if (def->formula != NULL)
        expr_print(def->formula, &formula);
    print_plain(stdout, def->name);
    putchar('\n');
    print_detail("", def->title);
    print_detail("Formula: ", formula.text);
    print_detail("Unit: ", def->unit);
    print_detail("Groups: ", def->groups);
    print_detail(NOT_COUNTABLE, def->reason);
    putchar('\n');
    free(formula.text);
}

void list_metrics_print(const struct metrics *metrics, const char *pattern, bool in_full,
                        struct list *notes)
{
    print_groups(metrics, pattern, in_full);
    if (metrics->chosen.count > 0 && !in_full)
        printf("%-*s %-7s %s\n", NAME_WIDTH, "METRIC", "COUNTS", "DESCRIPTION");
    for (size_t i = 0; i < metrics->chosen.count; i++) {
        const struct metric_def *def = metrics->chosen.items[i];
        struct figure counts = {"yes"};

        if (in_full) {
            print_in_full(def);
            continue;
        }
        if (def->formula == NULL)
            snprintf(counts.text, sizeof counts.text, "no [%zu]", note_number(notes, def->reason));
        print_start(def->name, counts.text);
        print_plain(stdout, def->title);
        putchar('\n');
    }
}
