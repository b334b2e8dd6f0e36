#include "client/stat/report.h"

#include "base/memory.h"
#include "client/print.h"

enum {
    COUNT_WIDTH = 16,
    /* The cells of a line, after one for each mode. */
    COVERAGE = MODE_COUNT,
    RATE,
    CELL_COUNT
};

static struct figure count_figure(const struct result *result, struct list *notes)
{
    const pmDesc *desc = result_desc(result);
    struct figure figure;

    if (result->reason != NULL)
        return figure_missing(notes, result->reason);
    if (desc == NULL || desc->units.dimTime == 1)
        snprintf(figure.text, sizeof figure.text, "%.3Lf ms", result->value.value / 1e6L);
    else if (desc->type != PM_TYPE_DOUBLE)
        figure = figure_grouped(result->value.value);
    else
        snprintf(figure.text, sizeof figure.text, "%.3Lf", result->value.value);
    return figure;
}

static struct figure rate_figure(const struct result *result)
{
    struct figure figure = {""};
    double value = (double)result->value.value;

    if (result_is_clock(result))
        snprintf(figure.text, sizeof figure.text, "%.3f CPUs",
                 value / 1e9 / (double)result->elapsed.value);
    else if (result->item->kind == ITEM_EVENT && result->time.value > 0)
        snprintf(figure.text, sizeof figure.text, "%.16s/s%s",
                 figure_short(value / (double)result->time.value).text,
                 result->item->host_wide ? " host-wide" : "");
    return figure;
}

static void print_line(FILE *out, int width, const char *name,
                       const struct figure cells[CELL_COUNT])
{
    size_t used = CELL_COUNT;

    while (used > 0 && cells[used - 1].text[0] == '\0')
        used--;
    fprintf(out, "%-*s", width, name);
    for (size_t i = 0; i < used; i++)
        fprintf(out, " %*s", i < MODE_COUNT ? COUNT_WIDTH : i == COVERAGE ? 8 : 12, cells[i].text);
    fputc('\n', out);
}

/* The rate is of the first mode that has a value.  The coverage is the least, rounded down. */
static void print_event(FILE *out, int width, struct report *report, const struct result *first)
{
    struct figure cells[CELL_COUNT] = {{""}};
    long double least = 2;

    for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
        struct result result;

        if (!results_find(report->results, first->place, first->item->key, mode, &result))
            continue;
        cells[mode] = count_figure(&result, &report->notes);
        if (result.reason == NULL && least > 1)
            cells[RATE] = rate_figure(&result);
        if (result.reason == NULL && result.coverage.value < least)
            least = result.coverage.value;
    }
    if (least < 0)
        cells[COVERAGE] = (struct figure){"-"};
    else if (least <= 1)
        snprintf(cells[COVERAGE].text, sizeof cells[COVERAGE].text, "%d%%", (int)(least * 100));
    print_line(out, width, first->item->key, cells);
}

static void print_ratio(FILE *out, int width, struct report *report, const struct ratio *ratio)
{
    struct figure cells[CELL_COUNT] = {{""}};
    bool any = false;

    for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
        const char *reason = NULL;
        double quotient = 0;

        if (!results_divide(report->results, report->places->all.items[0], ratio, mode, &quotient,
                            &reason))
            continue;
        any = true;
        if (reason != NULL)
            cells[mode] = figure_missing(&report->notes, reason);
        else
            snprintf(cells[mode].text, sizeof cells[mode].text, "%.3f", quotient);
    }
    if (any)
        print_line(out, width, ratio->name, cells);
}

void report_table(FILE *out, struct report *report)
{
    static const struct figure titles[] = {{"TOTAL"}, {"USER"}, {"KERNEL"}, {"COVERAGE"}, {"RATE"}};
    const struct results *results = report->results;
    struct list shown = {0};
    int width = (int)strlen("branch_miss_ratio");

    for (size_t i = 0; i < results->count; i++)
        if ((int)strlen(results->all[i].item->key) > width)
            width = (int)strlen(results->all[i].item->key);
    print_plain(out, report->name);
    fprintf(out, " (pid %d), %.3Lf s elapsed\n\n", (int)report->pid, results->elapsed.value);
    print_line(out, width, "EVENT", titles);
    for (size_t i = 0; i < results->count; i++) {
        if (list_find_text(&shown, results->all[i].item->key) == shown.count)
            print_event(out, width, report, &results->all[i]);
        list_append(&shown, results->all[i].item->key);
    }
    list_clear(&shown);
    for (size_t i = 0; i < COUNT_OF(ratios); i++)
        print_ratio(out, width, report, &ratios[i]);
    if (results->user.value >= 0)
        fprintf(out, "\n%.3Lf s user, %.3Lf s system\n", results->user.value,
                results->system.value);
    if (report->notes.count > 0)
        fputc('\n', out);
    print_notes(out, &report->notes);
}
