#include "client/statement.h"

#include "base/memory.h"
#include "base/text.h"
#include "client/print.h"

enum {
    LEADING_CELLS = 4 /* start, duration, state and user */
};

static const char *kind_of(const struct job *job)
{
    return job->name == NULL ? "cgroup" : job->is_job ? "job" : "container";
}

static const char *name_of(const struct job *job)
{
    return job->name != NULL ? job->name : job->path;
}

static char *duration_text(double seconds)
{
    long whole = (long)(seconds + 0.5);

    if (seconds < 0)
        return mem_strdup("-");
    if (seconds < 59.995)
        return mem_printf("%.2fs", seconds);
    return mem_printf("%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
}

static char *amount_text(const struct column *column, struct amount amount, struct list *notes)
{
    struct figure figure = figure_grouped(amount.value);

    if (!amount.has_value)
        return mem_strdup(figure_missing(notes, amount.reason).text);
    if (column->kind != COLUMN_RATE)
        snprintf(figure.text, sizeof figure.text, "%.*Lf", column->kind == COLUMN_CLOCK ? 3 : 2,
                 amount.value / (column->kind == COLUMN_CLOCK ? 1e9L : 1));
    if (amount.reason != NULL)
        return mem_printf(">%s [%zu]", figure.text, note_number(notes, amount.reason));
    return mem_strdup(figure.text);
}

static void add_titles(struct list *cells, const struct columns *columns)
{
    static const char *const leading[LEADING_CELLS] = {"START", "DURATION", "STATE", "USER"};

    for (size_t i = 0; i < LEADING_CELLS; i++)
        list_append(cells, mem_strdup(leading[i]));
    for (size_t i = 0; i < columns->count; i++)
        list_append(cells, column_title(&columns->items[i],
                                        columns->items[i].kind == COLUMN_CLOCK ? "(s)" : ""));
    list_append(cells, mem_strdup("COVERAGE"));
    list_append(cells, mem_strdup("NAME"));
}

static void add_cells(struct list *cells, const struct ledger *ledger, const struct job *job,
                      struct list *notes)
{
    list_append(cells, mem_strdup(job->start >= 0 ? figure_time(job->start).text : "-"));
    list_append(cells, duration_text(job_duration(job)));
    list_append(cells, mem_strdup(job_state(job)));
    list_append(cells, mem_strdup(job->user != NULL ? job->user : "-"));
    for (size_t i = 0; i < ledger->columns->count; i++)
        list_append(cells,
                    amount_text(&ledger->columns->items[i], job_amount(ledger, job, i), notes));
    /* Rounded down, but for the microseconds that pass while counters are regrouped. */
    list_append(cells, job->coverage >= 0 ? mem_printf("%d%%", (int)(job->coverage * 100 + 0.05))
                                          : mem_strdup("-"));
    list_append(cells, mem_printf("%s%s", job->is_job ? "job " : "", name_of(job)));
}

void statement_table(FILE *out, const struct ledger *ledger, const struct list *jobs)
{
    size_t across = LEADING_CELLS + ledger->columns->count + 2;
    size_t *widths = mem_alloc(across, sizeof *widths);
    struct list cells = {0};
    struct list notes = {0};

    add_titles(&cells, ledger->columns);
    for (size_t i = 0; i < jobs->count; i++)
        add_cells(&cells, ledger, jobs->items[i], &notes);
    for (size_t i = 0; i < cells.count; i++)
        if (strlen(cells.items[i]) > widths[i % across])
            widths[i % across] = strlen(cells.items[i]);
    for (size_t i = 0; i < cells.count; i++) {
        size_t place = i % across;
        int padding = (int)(widths[place] - strlen(cells.items[i]));
        bool left = place < LEADING_CELLS && place != 1;

        fprintf(out, "%*s", left || place + 1 == across ? 0 : padding, "");
        print_plain(out, cells.items[i]);
        if (place + 1 == across)
            fputc('\n', out);
        else
            fprintf(out, "%*s", 2 + (left ? padding : 0), "");
    }
    print_notes(out, &notes);
    list_free_items(&notes);
    list_free_items(&cells);
    free(widths);
}

/* A spreadsheet takes a field that begins with one of these four for a formula. */
static void print_csv_text(FILE *out, const char *text)
{
    char *escaped = text_escaped(text != NULL ? text : "", "");
    bool formula = escaped[0] != '\0' && strchr("=+-@", escaped[0]) != NULL;
    const char *quote = strpbrk(escaped, ",\"") != NULL ? "\"" : "";

    fprintf(out, "%s%s", quote, formula ? "'" : "");
    for (const char *at = escaped; *at != '\0'; at++)
        fprintf(out, *at == '"' ? "\"%c" : "%c", *at);
    fputs(quote, out);
    free(escaped);
}

/* `missing` stands for a negative one. */
static void print_number(FILE *out, const char *before, double number, const char *missing)
{
    if (number >= 0)
        fprintf(out, "%s%.3f", before, number);
    else
        fprintf(out, "%s%s", before, missing);
}

static void print_csv_job(FILE *out, const struct ledger *ledger, const struct job *job)
{
    struct buffer incomplete = {0};

    print_csv_text(out, name_of(job));
    fprintf(out, ",%s,", kind_of(job));
    print_csv_text(out, job->user);
    fprintf(out, ",%s", job->start >= 0 ? figure_time(job->start).text : "");
    print_number(out, ",", job_duration(job), "");
    fprintf(out, ",%s", job_state(job));
    for (size_t i = 0; i < ledger->columns->count; i++) {
        struct amount amount = job_amount(ledger, job, i);
        char *key = column_key(&ledger->columns->items[i]);

        fputc(',', out);
        if (amount.has_value)
            print_amount(out, amount.value);
        if (amount.has_value && amount.reason != NULL)
            buffer_printf(&incomplete, "%s%s", incomplete.length > 0 ? " " : "", key);
        free(key);
    }
    print_number(out, ",", job->coverage, "");
    fputc(',', out);
    print_csv_text(out, incomplete.text);
    fputc(',', out);
    print_csv_text(out, job->path);
    fputc('\n', out);
    free(incomplete.text);
}

void statement_csv(FILE *out, const struct ledger *ledger, const struct list *jobs)
{
    fputs("name,kind,user,start,duration,state", out);
    for (size_t i = 0; i < ledger->columns->count; i++) {
        char *key = column_key(&ledger->columns->items[i]);

        fputc(',', out);
        print_csv_text(out, key);
        free(key);
    }
    fputs(",coverage,incomplete,cgroup\n", out);
    for (size_t i = 0; i < jobs->count; i++)
        print_csv_job(out, ledger, jobs->items[i]);
}

static void print_json_job(FILE *out, const struct ledger *ledger, const struct job *job)
{
    fputs("{\"name\":", out);
    print_json_string(out, name_of(job));
    fprintf(out, ",\"kind\":\"%s\",\"cgroup\":", kind_of(job));
    print_json_string(out, job->path);
    fputs(",\"user\":", out);
    print_json_string(out, job->user);
    print_number(out, ",\"start\":", job->start, "null");
    print_number(out, ",\"duration\":", job_duration(job), "null");
    print_number(out, ",\"coverage\":", job->coverage, "null");
    fprintf(out, ",\"state\":\"%s\",\"totals\":{", job_state(job));
    for (size_t i = 0; i < ledger->columns->count; i++) {
        struct amount amount = job_amount(ledger, job, i);
        char *key = column_key(&ledger->columns->items[i]);

        fputs(i > 0 ? "," : "", out);
        print_json_string(out, key);
        fputs(":{\"value\":", out);
        if (amount.has_value)
            print_amount(out, amount.value);
        fprintf(out, "%s,\"complete\":%s,\"reason\":", amount.has_value ? "" : "null",
                amount.reason == NULL ? "true" : "false");
        print_json_string(out, amount.reason);
        fputc('}', out);
        free(key);
    }
    fputs("}}", out);
}

void statement_json(FILE *out, const struct ledger *ledger, const struct list *jobs)
{
    fputc('[', out);
    for (size_t i = 0; i < jobs->count; i++) {
        fputs(i > 0 ? ",\n " : "", out);
        print_json_job(out, ledger, jobs->items[i]);
    }
    fputs("]\n", out);
}
