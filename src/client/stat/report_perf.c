#include "client/stat/report.h"

#include <math.h>

#include "base/memory.h"
#include "base/protocol.h"
#include "base/text.h"
#include "client/print.h"

enum {
    HEADING_EVERY = 25 /* intervals */
};

/* What stands after an event's #. */
struct remark {
    char value[24];
    char unit[128];
};

/* Beside the three `ratios`.  The TLBs' loads are no divisor on x86. */
static const struct ratio cache_ratios[] = {
    {"of all L1-dcache accesses", {{"perf.L1_DCACHE_LOAD_MISSES"}}, {{"perf.L1_DCACHE_LOADS"}}},
    {"of all L1-icache accesses", {{"perf.L1_ICACHE_LOAD_MISSES"}}, {{"perf.L1_ICACHE_LOADS"}}},
    {"of all LL-cache accesses", {{"perf.LLC_LOAD_MISSES"}}, {{"perf.LLC_LOADS"}}},
};

static bool remark_on_ratio(const struct results *results, const struct result *result,
                            struct remark *remark)
{
    static const char *const wordings[RATIO_COUNT] = {"insn per cycle", "of all branches",
                                                      "of all cache refs"};

    for (size_t i = 0; i < RATIO_COUNT + COUNT_OF(cache_ratios); i++) {
        const struct ratio *ratio = i < RATIO_COUNT ? &ratios[i] : &cache_ratios[i - RATIO_COUNT];
        const char *reason = NULL;
        double quotient = 0;

        if (!operand_has(&ratio->above, result->item->key) ||
            !results_divide(results, result->place, ratio, result->mode, &quotient, &reason) ||
            reason != NULL)
            continue;
        snprintf(remark->value, sizeof remark->value, "%.2f",
                 quotient * (i == RATIO_IPC ? 1 : 100));
        snprintf(remark->unit, sizeof remark->unit, "%s",
                 i < RATIO_COUNT ? wordings[i] : ratio->name);
        return true;
    }
    return false;
}

static struct remark remark_on_event(const struct results *results, const struct result *result)
{
    static const char *const prefixes[] = {"", "K", "M", "G"};
    struct remark remark = {"", ""};
    double value = (double)result->value.value;
    size_t prefix = 0;

    if (remark_on_ratio(results, result, &remark) || result->time.value <= 0)
        return remark;
    if (result_is_clock(result)) {
        value /= 1e9 * (double)result->elapsed.value;
        snprintf(remark.unit, sizeof remark.unit, "CPUs utilized");
    } else if (operand_has(&ratios[RATIO_IPC].below, result->item->key)) {
        value /= 1e9 * (double)result->time.value;
        snprintf(remark.unit, sizeof remark.unit, "GHz");
    } else {
        for (value /= (double)result->time.value; value > 1000 && prefix + 1 < COUNT_OF(prefixes);
             prefix++)
            value /= 1000;
        snprintf(remark.unit, sizeof remark.unit, "%s/sec", prefixes[prefix]);
    }
    snprintf(remark.value, sizeof remark.value, "%.3f", value);
    return remark;
}

/* With ":u" where it had to make do with user mode.  To free(). */
static char *label_of(const struct result *result)
{
    const struct item *item = result->item;
    bool narrowed = item->kind == ITEM_EVENT
                        ? ((struct count *)item->counts.items[0])->refusal != NULL
                        : result->mode == MODE_USER;
    bool has_terms = item->label[strlen(item->label) - 1] == '/';

    return mem_printf("%s%s", item->label, !narrowed ? "" : has_terms ? "u" : ":u");
}

static struct remark remark_on(const struct results *results, const struct result *result)
{
    const struct item *item = result->item;
    struct remark remark = {"", ""};

    if (item->kind == ITEM_METRIC) {
        char *label = label_of(result);

        if (result->reason == NULL)
            snprintf(remark.value, sizeof remark.value, "%.*Lf",
                     fabsl(result->value.value) < 1e5L ? 2 : 0, result->value.value);
        snprintf(remark.unit, sizeof remark.unit, "%s%s%s", item->unit,
                 *item->unit != '\0' ? "  " : "", label);
        free(label);
    } else if (item->kind == ITEM_EVENT && result->reason == NULL) {
        remark = remark_on_event(results, result);
    }
    if (item->host_wide) {
        size_t used = strlen(remark.unit);

        snprintf(remark.unit + used, sizeof remark.unit - used, "%s(host-wide)", used ? " " : "");
    }
    return remark;
}

static struct figure value_figure(const struct result *result, bool grouped)
{
    const pmDesc *desc = result_desc(result);
    long double value = result->value.value / (result_is_clock(result) ? 1e6L : 1);
    bool is_whole = !result_is_clock(result) && (desc == NULL || desc->type != PM_TYPE_DOUBLE);
    struct figure figure = {""};

    if (result->reason != NULL)
        snprintf(figure.text, sizeof figure.text, "<not %s>",
                 result->unsupported ? "supported" : "counted");
    if (result->reason != NULL || result->item->kind == ITEM_METRIC)
        return figure;

    long double hundredths = roundl(value * 100);
    long double whole = is_whole ? value : floorl(hundredths / 100);

    if (grouped)
        figure = figure_grouped(whole);
    else
        snprintf(figure.text, sizeof figure.text, "%.0Lf", whole);
    if (!is_whole)
        snprintf(figure.text + strlen(figure.text), 4, ".%02.0Lf", hundredths - 100 * whole);
    return figure;
}

static bool shows_cpus(const struct request *request)
{
    return request->aggregation >= PER_CORE && request->aggregation <= PER_NODE;
}

/* Rounded down, so that an estimate never shows as 100%. */
static double percent_running(const struct result *result)
{
    return floor((double)result->coverage.value * 10000) / 100;
}

/* Foreign text, which must not hold the separator. */
static void print_field(FILE *out, const char *text, const char *separator)
{
    char *copy = mem_strdup(text);

    for (char *at = copy; (at = strstr(at, separator)) != NULL;)
        *at++ = *separator == ' ' ? '_' : ' ';
    print_plain(out, copy);
    free(copy);
}

/* A reason takes the last field, where a metric's unit would be. */
static void print_fields(FILE *out, const struct report *report, const struct result *result)
{
    const struct request *request = report->request;
    const char *between = request->separator;
    struct remark remark = remark_on(report->results, result);
    bool is_metric = result->item->kind == ITEM_METRIC;
    bool has_coverage = result->reason == NULL && result->coverage.value >= 0;
    char *label = label_of(result);

    if (request->interval > 0)
        fprintf(out, "%.9f%s", report->time, between);
    if (request->aggregation != PER_WHOLE) {
        print_field(out, result->place->name, between);
        fputs(between, out);
    }
    if (shows_cpus(request))
        fprintf(out, "%zu%s", result->place->cpus, between);
    fprintf(out, "%s%s%s%s%s%s", value_figure(result, false).text, between,
            is_metric ? "" : result->item->unit, between, is_metric ? "" : label, between);
    if (request->cgroups.count > 0) {
        print_field(out, result->place != &report->places->host ? result->place->name : "",
                    between);
        fputs(between, out);
    }
    if (request->runs != 1)
        fprintf(out, "%.2f%%%s", result->reason == NULL ? mean_spread(&result->value) : 0, between);
    fprintf(out, "%.0Lf%s%.2f%s%s%s",
            has_coverage ? result->time.value * result->coverage.value * 1e9L : 0, between,
            has_coverage ? percent_running(result) : 0, between, remark.value, between);
    print_field(out, remark.unit, between);
    if (result->reason != NULL) {
        print_field(out, *remark.unit != '\0' ? ": " : "", between);
        print_field(out, result->reason, between);
    }
    fputc('\n', out);
    free(label);
}

static void add_place(struct buffer *line, const struct request *request, const struct place *place)
{
    char name[128];

    text_escape(name, sizeof name, place->name, "");
    if (request->aggregation == PER_THREAD)
        buffer_printf(line, "%22s ", name);
    else if (shows_cpus(request))
        buffer_printf(line, "%-*s %4zu ", request->aggregation == PER_CORE ? 16 : 6, name,
                      place->cpus);
    else if (request->aggregation == PER_CPU)
        buffer_printf(line, "%-7s", name);
}

static void print_line(FILE *out, struct report *report, const struct result *result)
{
    const struct request *request = report->request;
    struct remark remark = remark_on(report->results, result);
    bool is_metric = result->item->kind == ITEM_METRIC;
    char *label = label_of(result);
    struct buffer line = {0};

    if (request->interval > 0)
        buffer_printf(&line, "%16.9f ", report->time);
    add_place(&line, request, result->place);
    buffer_printf(&line, "%18s %-4s %-32s", value_figure(result, !request->plain_numbers).text,
                  is_metric ? "" : result->item->unit, is_metric ? "" : label);
    if (request->cgroups.count > 0)
        buffer_printf(&line, " %s",
                      result->place != &report->places->host ? result->place->name : "");
    buffer_printf(&line, " %s %8s%s%-26s", *remark.unit != '\0' ? "#" : " ", remark.value,
                  text_after(remark.unit, "of all") != NULL ? "% " : " ", remark.unit);
    if (result->reason == NULL && result->value.count > 1)
        buffer_printf(&line, "  ( +- %5.2f%% )", mean_spread(&result->value));
    if (result->reason == NULL && result->coverage.value >= 0 && result->coverage.value < 1)
        buffer_printf(&line, "  (%.2f%%)", percent_running(result));
    while (line.length > 0 && line.text[line.length - 1] == ' ')
        line.text[--line.length] = '\0';
    if (result->reason != NULL)
        buffer_printf(&line, "  [%zu]", note_number(&report->notes, result->reason));
    print_plain(out, line.text);
    fputc('\n', out);
    free(line.text);
    free(label);
}

static void print_lines(FILE *out, struct report *report)
{
    const struct results *results = report->results;
    const struct list *places = &report->places->all;
    bool by_place = shows_cpus(report->request) || report->request->each_cgroup;
    bool of_all_threads = strcmp(report->places->scope, "perthread") == 0;

    for (size_t k = 0; k <= (by_place ? places->count : 0); k++) {
        const struct place *place = k < places->count ? places->items[k] : &report->places->host;

        for (const struct result *each = results->all; each < results->all + results->count;
             each++) {
            if ((by_place && each->place != place) ||
                (of_all_threads && each->reason == NULL && each->value.value == 0))
                continue;
            if (report->request->separator != NULL)
                print_fields(out, report, each);
            else
                print_line(out, report, each);
        }
    }
}

static void print_title(FILE *out, const struct report *report)
{
    const struct request *request = report->request;

    fputs("\n Performance counter stats for ", out);
    if (request->cpu_list != NULL)
        fprintf(out, "'CPU(s) %s", request->cpu_list);
    else if (request->all_cpus)
        fputs("'system wide", out);
    else if (request->task_count > 0)
        fputs(request->tasks[0] & THREAD_INSTANCE ? "thread id " : "process id ", out);
    for (size_t i = 0; i < request->task_count; i++)
        fprintf(out, "%c%d", i > 0 ? ',' : '\'', request->tasks[i] & ~THREAD_INSTANCE);
    for (size_t i = 0; request_counts_command(request) && request->arguments[i] != NULL; i++) {
        fputc(i > 0 ? ' ' : '\'', out);
        print_plain(out, request->arguments[i]);
    }
    fputc('\'', out);
    if (report->results->elapsed.count > 1)
        fprintf(out, " (%zu runs)", report->results->elapsed.count);
    fputs(":\n\n", out);
}

static void print_times(FILE *out, const struct results *results)
{
    if (results->elapsed.count > 1)
        fprintf(out, "\n%18.6Lf +- %.6f seconds time elapsed  ( +- %5.2f%% )\n",
                results->elapsed.value, mean_error(&results->elapsed),
                mean_spread(&results->elapsed));
    else
        fprintf(out, "\n%18.9Lf seconds time elapsed\n", results->elapsed.value);
    if (results->user.value >= 0)
        fprintf(out, "\n%18.9Lf seconds user\n%18.9Lf seconds sys\n", results->user.value,
                results->system.value);
    fputc('\n', out);
}

void report_perf(FILE *out, struct report *report)
{
    static const char *const headings[] = {"",
                                           "CPU    ",
                                           "core             cpus ",
                                           "socket cpus ",
                                           "node   cpus ",
                                           "              comm-pid "};
    const struct request *request = report->request;
    bool for_people = request->separator == NULL;
    size_t noted = report->notes.count;

    if (for_people && request->interval == 0)
        print_title(out, report);
    else if (for_people && report->intervals % HEADING_EVERY == 0)
        fprintf(out, "#%15s %s%18s unit events\n", "time", headings[request->aggregation],
                "counts");
    print_lines(out, report);
    if (for_people && request->interval == 0)
        print_times(out, report->results);
    /* As comments, so that what reads perf's lines passes over them. */
    for (; noted < report->notes.count; noted++) {
        fprintf(out, "# [%zu] ", noted + 1);
        print_plain(out, report->notes.items[noted]);
        fputc('\n', out);
    }
}
