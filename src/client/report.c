#include "client/report.h"

#include "client/print.h"

enum {
    SPELLINGS = 2,
    COUNT_WIDTH = 17
};

static const struct ratio {
    const char *name;
    const char *above[SPELLINGS];
    const char *below[SPELLINGS];
} ratios[] = {
    {"IPC", {"TOT_INS", "perf.INSTRUCTIONS"}, {"TOT_CYC", "perf.CYCLES"}},
    {"branch_miss_ratio", {"BR_MSP", "perf.BRANCH_MISSES"}, {"BR_INS", "perf.BRANCH_INSTRUCTIONS"}},
    {"cache_miss_ratio", {"perf.CACHE_MISSES"}, {"perf.CACHE_REFERENCES"}},
};

struct quotient {
    double value;
    const char *reason;
};

static long double gain(const struct count *count)
{
    return count->last - count->first;
}

static bool is_time(const struct count *count)
{
    return count->metric.desc.units.dimTime == 1;
}

static bool is_whole(const struct count *count)
{
    return count->metric.desc.type != PM_TYPE_DOUBLE;
}

static const struct count *operand(const struct tally *tally, const char *const names[SPELLINGS],
                                   enum cpu_mode mode)
{
    for (size_t i = 0; i < tally->row_count; i++)
        for (size_t n = 0; n < SPELLINGS && names[n] != NULL; n++)
            if (strcmp(tally->rows[i].event, names[n]) == 0 &&
                tally->rows[i].counts[mode].source != COUNT_UNASKED)
                return &tally->rows[i].counts[mode];
    return NULL;
}

/* False unless both operands were asked for in this mode. */
static bool divide(const struct tally *tally, const struct ratio *ratio, enum cpu_mode mode,
                   struct quotient *quotient)
{
    const struct count *above = operand(tally, ratio->above, mode);
    const struct count *below = operand(tally, ratio->below, mode);

    if (above == NULL || below == NULL)
        return false;
    *quotient = (struct quotient){.reason = above->reason != NULL ? above->reason : below->reason};
    if (quotient->reason == NULL && gain(below) <= 0)
        quotient->reason = "the event to divide by did not occur";
    if (quotient->reason == NULL)
        quotient->value = (double)(gain(above) / gain(below));
    return true;
}

static struct figure count_figure(const struct count *count, struct words *notes)
{
    struct figure figure = {""};

    if (count->source == COUNT_UNASKED)
        return figure;
    if (count->reason != NULL)
        return figure_missing(notes, count->reason);
    if (is_time(count))
        snprintf(figure.text, sizeof figure.text, "%.3Lf ms", gain(count) / 1e6L);
    else if (is_whole(count))
        figure = figure_grouped(gain(count));
    else
        snprintf(figure.text, sizeof figure.text, "%.3Lf", gain(count));
    return figure;
}

/* The least of the row's, and rounded down, so that an estimate never shows as 100%. */
static struct figure coverage_figure(const struct tally_row *row)
{
    struct figure figure = {""};
    double least = 2;

    for (enum cpu_mode mode = 0; mode < CPU_MODES; mode++) {
        const struct count *count = &row->counts[mode];

        if (count->source != COUNT_UNASKED && count->reason == NULL && count->coverage < least)
            least = count->coverage;
    }
    if (least < 0)
        snprintf(figure.text, sizeof figure.text, "-");
    else if (least <= 1)
        snprintf(figure.text, sizeof figure.text, "%d%%", (int)(least * 100));
    return figure;
}

/* The cells are the three modes and the coverage. */
static void print_line(FILE *out, int width, const char *name,
                       const struct figure cells[CPU_MODES + 1])
{
    size_t used = CPU_MODES + 1;

    while (used > 0 && cells[used - 1].text[0] == '\0')
        used--;
    fprintf(out, "%-*s", width, name);
    for (size_t i = 0; i < used; i++)
        fprintf(out, " %*s", i < CPU_MODES ? COUNT_WIDTH - 1 : 8, cells[i].text);
    fputc('\n', out);
}

static bool ratio_cells(const struct tally *tally, const struct ratio *ratio,
                        struct figure cells[CPU_MODES], struct words *notes)
{
    bool any = false;

    for (enum cpu_mode mode = 0; mode < CPU_MODES; mode++) {
        struct quotient quotient;

        if (!divide(tally, ratio, mode, &quotient))
            continue;
        any = true;
        if (quotient.reason != NULL)
            cells[mode] = figure_missing(notes, quotient.reason);
        else
            snprintf(cells[mode].text, sizeof cells[mode].text, "%.3f", quotient.value);
    }
    return any;
}

void report_table(FILE *out, const struct report *report)
{
    static const struct figure titles[] = {{"TOTAL"}, {"USER"}, {"KERNEL"}, {"COVERAGE"}};
    const struct tally *tally = report->tally;
    struct words notes = {0};
    int width = (int)strlen("branch_miss_ratio");

    for (size_t i = 0; i < tally->row_count; i++)
        if ((int)strlen(tally->rows[i].event) > width)
            width = (int)strlen(tally->rows[i].event);
    print_plain(out, report->name);
    fprintf(out, " (pid %d), %.3f s elapsed\n\n", (int)tally->pid, report->elapsed);
    print_line(out, width, "EVENT", titles);
    for (size_t i = 0; i < tally->row_count; i++) {
        struct figure cells[CPU_MODES + 1];

        for (enum cpu_mode mode = 0; mode < CPU_MODES; mode++)
            cells[mode] = count_figure(&tally->rows[i].counts[mode], &notes);
        cells[CPU_MODES] = coverage_figure(&tally->rows[i]);
        print_line(out, width, tally->rows[i].event, cells);
    }
    for (size_t i = 0; i < LENGTH(ratios); i++) {
        struct figure cells[CPU_MODES + 1] = {{""}};

        if (ratio_cells(tally, &ratios[i], cells, &notes))
            print_line(out, width, ratios[i].name, cells);
    }
    if (notes.count > 0)
        fputc('\n', out);
    print_notes(out, &notes);
    words_free(&notes);
}

/* Opens the member for a name in a mode; `members` counts them, for the commas. */
static void json_member(FILE *out, size_t *members, enum cpu_mode mode, const char *name)
{
    char *key = formatted("%s%s", mode_prefix(mode), name);

    fputs((*members)++ > 0 ? ",\n    " : "\n    ", out);
    print_json_string(out, key);
    fputs(": {\"value\": ", out);
    free(key);
}

static void json_count(FILE *out, const struct count *count)
{
    if (count->reason != NULL) {
        fputs("null, \"unit\": null", out);
    } else {
        fprintf(out, "%.*Lf, \"unit\": ", is_whole(count) ? 0 : 9, gain(count));
        print_json_string(out, pmUnitsStr(&count->metric.desc.units));
    }
    if (count->reason != NULL || count->coverage < 0)
        fputs(", \"coverage\": null", out);
    else
        fprintf(out, ", \"coverage\": %.9g", count->coverage);
    fputs(", \"reason\": ", out);
    print_json_string(out, count->reason);
    fputc('}', out);
}

static void json_events(FILE *out, const struct tally *tally)
{
    size_t members = 0;

    for (size_t i = 0; i < tally->row_count; i++) {
        for (enum cpu_mode mode = 0; mode < CPU_MODES; mode++) {
            if (tally->rows[i].counts[mode].source == COUNT_UNASKED)
                continue;
            json_member(out, &members, mode, tally->rows[i].event);
            json_count(out, &tally->rows[i].counts[mode]);
        }
    }
}

static void json_ratios(FILE *out, const struct tally *tally)
{
    size_t members = 0;

    for (size_t i = 0; i < LENGTH(ratios); i++) {
        for (enum cpu_mode mode = 0; mode < CPU_MODES; mode++) {
            struct quotient quotient;

            if (!divide(tally, &ratios[i], mode, &quotient))
                continue;
            json_member(out, &members, mode, ratios[i].name);
            if (quotient.reason != NULL)
                fputs("null", out);
            else
                fprintf(out, "%.9g", quotient.value);
            fputs(", \"reason\": ", out);
            print_json_string(out, quotient.reason);
            fputc('}', out);
        }
    }
}

void report_json(FILE *out, const struct report *report)
{
    fprintf(out, "{\n  \"pid\": %d,\n  \"name\": ", (int)report->tally->pid);
    print_json_string(out, report->name);
    if (report->arguments != NULL) {
        fputs(",\n  \"command\": [", out);
        for (size_t i = 0; report->arguments[i] != NULL; i++) {
            fputs(i > 0 ? ", " : "", out);
            print_json_string(out, report->arguments[i]);
        }
        fprintf(out, "],\n  \"exit_status\": %d", report->exit_status);
    }
    fprintf(out, ",\n  \"elapsed\": %.6f,\n  \"events\": {", report->elapsed);
    json_events(out, report->tally);
    fputs("\n  },\n  \"ratios\": {", out);
    json_ratios(out, report->tally);
    fputs("\n  }\n}\n", out);
}
