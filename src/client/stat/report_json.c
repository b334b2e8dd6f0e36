#include "client/stat/report.h"

#include "base/memory.h"
#include "client/print.h"

struct writer {
    FILE *out;
    const struct results *results;
    const char *newline; /* with -I a report is one line */
    size_t members;      /* of the object in hand, for the commas */
};

static void open_field(const struct writer *writer, const char *name)
{
    fprintf(writer->out, ",%s\"%s\": ", writer->newline, name);
}

static void open_object(struct writer *writer, const char *name)
{
    open_field(writer, name);
    fputc('{', writer->out);
    writer->members = 0;
}

static void close_object(const struct writer *writer)
{
    fprintf(writer->out, "%s}", writer->newline);
}

static void open_member(struct writer *writer, enum mode mode, const char *name)
{
    char *key = mem_printf("%s%s", mode_prefix(mode), name);

    fprintf(writer->out, "%s%s%s", writer->members++ > 0 ? "," : "", writer->newline,
            *writer->newline == '\n' ? "  " : "");
    print_json_string(writer->out, key);
    fputs(": {\"value\": ", writer->out);
    free(key);
}

static void close_member(const struct writer *writer, const char *reason)
{
    fputs(", \"reason\": ", writer->out);
    print_json_string(writer->out, reason);
    fputc('}', writer->out);
}

static void write_result(struct writer *writer, const struct result *result, enum mode mode)
{
    const pmDesc *desc = result_desc(result);
    const char *unit = desc != NULL ? pmUnitsStr(&desc->units) : "";
    bool is_whole = desc != NULL ? desc->type != PM_TYPE_DOUBLE : result->item->kind != ITEM_METRIC;
    FILE *out = writer->out;

    open_member(writer, mode, result->item->key);
    if (result->reason != NULL) {
        fputs("null, \"unit\": null", out);
    } else {
        fprintf(out, "%.*Lf, \"unit\": ", is_whole ? 0 : 9, result->value.value);
        print_json_string(out, *unit != '\0' ? unit : result->item->unit);
    }
    if (result->reason != NULL || result->coverage.value < 0)
        fputs(", \"coverage\": null", out);
    else
        fprintf(out, ", \"coverage\": %.9Lg", result->coverage.value);
    if (result->reason == NULL && result->value.count > 1)
        fprintf(out, ", \"spread\": %.6g", mean_spread(&result->value) / 100);
    if (result->item->host_wide)
        fputs(", \"host_wide\": true", out);
    close_member(writer, result->reason);
}

static void write_events(struct writer *writer, const struct result *first, struct list *written)
{
    if (list_find_text(written, first->item->key) < written->count)
        return;
    list_append(written, first->item->key);
    for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
        struct result result;

        if (results_find(writer->results, first->place, first->item->key, mode, &result))
            write_result(writer, &result, mode);
    }
}

/* Those of `place`, and of `beside`, which may be NULL. */
static void write_items(struct writer *writer, const struct place *place,
                        const struct place *beside, bool metrics)
{
    struct list written = {0};

    open_object(writer, metrics ? "metrics" : "events");
    for (size_t i = 0; i < writer->results->count; i++) {
        const struct result *result = &writer->results->all[i];

        if ((result->place != place && result->place != beside) ||
            (result->item->kind == ITEM_METRIC) != metrics)
            continue;
        if (metrics)
            write_result(writer, result, result->mode);
        else
            write_events(writer, result, &written);
    }
    close_object(writer);
    list_clear(&written);
}

static void write_place(struct writer *writer, const struct place *place,
                        const struct place *beside)
{
    write_items(writer, place, beside, false);
    open_object(writer, "ratios");
    for (size_t i = 0; i < COUNT_OF(ratios); i++) {
        for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
            const char *reason = NULL;
            double quotient = 0;

            if (!results_divide(writer->results, place, &ratios[i], mode, &quotient, &reason))
                continue;
            open_member(writer, mode, ratios[i].name);
            if (reason != NULL)
                fputs("null", writer->out);
            else
                fprintf(writer->out, "%.9g", quotient);
            close_member(writer, reason);
        }
    }
    close_object(writer);
    write_items(writer, place, beside, true);
}

static void write_rows(struct writer *writer, const struct places *places)
{
    open_field(writer, "rows");
    fputc('[', writer->out);
    for (size_t i = 0; i < places->all.count; i++) {
        const struct place *place = places->all.items[i];

        fputs(i > 0 ? ", {\"name\": " : "{\"name\": ", writer->out);
        print_json_string(writer->out, place->name);
        write_place(writer, place, NULL);
        fputc('}', writer->out);
    }
    fputc(']', writer->out);
}

static void write_command(const struct writer *writer, const struct report *report)
{
    open_field(writer, "command");
    for (char **each = report->request->arguments; *each != NULL; each++) {
        fputs(each > report->request->arguments ? ", " : "[", writer->out);
        print_json_string(writer->out, *each);
    }
    fputc(']', writer->out);
    if (report->exit_status >= 0) {
        open_field(writer, "exit_status");
        fprintf(writer->out, "%d", report->exit_status);
    }
}

static void write_seconds(const struct writer *writer, const char *name, long double seconds)
{
    if (seconds < 0)
        return;
    open_field(writer, name);
    fprintf(writer->out, "%.6Lf", seconds);
}

void report_json(FILE *out, struct report *report)
{
    const struct request *request = report->request;
    const struct results *results = report->results;
    const struct places *places = report->places;
    struct writer writer = {out, results, request->interval > 0 ? " " : "\n  ", 0};
    bool has_rows = request->aggregation != PER_WHOLE || request->cgroups.count > 0;

    fprintf(out, "{%s\"runs\": %zu", writer.newline, results->elapsed.count);
    if (report->pid != 0) {
        fprintf(out, ",%s\"pid\": %d", writer.newline, (int)report->pid);
        open_field(&writer, "name");
        print_json_string(out, report->name);
    }
    if (request->arguments != NULL)
        write_command(&writer, report);
    write_seconds(&writer, "time", request->interval > 0 ? report->time : -1);
    write_seconds(&writer, "elapsed", results->elapsed.value);
    write_seconds(&writer, "user", results->user.value);
    write_seconds(&writer, "system", results->system.value);
    if (has_rows)
        write_rows(&writer, places);
    write_place(&writer, has_rows ? &places->host : places->all.items[0], &places->host);
    fputs(request->interval > 0 ? " }\n" : "\n}\n", out);
}
