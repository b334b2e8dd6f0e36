#include "client/table.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"

bool table_column(const struct view *view, const struct events *events, const char *word,
                  size_t *column)
{
    enum mode mode;
    char *event = events_find(events, word, &mode);

    for (*column = 0; *column < view->columns.shown; ++*column) {
        const struct column *candidate = &view->columns.items[*column];

        if (strcasecmp(word, candidate->title) == 0 ||
            (candidate->def != NULL && strcasecmp(word, candidate->def->name) == 0) ||
            (event != NULL && candidate->event != NULL && strcmp(event, candidate->event) == 0 &&
             (mode == MODE_ALL || mode == candidate->mode)))
            break;
    }
    free(event);
    return *column < view->columns.shown || strcasecmp(word, "name") == 0;
}

static struct cell rate_of(const struct series *series, const struct rates *rates, int instance)
{
    struct cell cell = {0};

    if (!series->fed)
        return (struct cell){.reason = "not logged in this interval"};

    enum rate_outcome outcome = rates_get(rates, instance, &cell.value);

    if (outcome == RATE_KNOWN)
        return cell;
    if (series->reason != NULL)
        cell.reason = series->reason;
    else if (outcome == RATE_YOUNG)
        cell.reason = "counting has just begun, and a rate needs two readings";
    else if (outcome == RATE_BROKEN)
        cell.reason = "counting stopped or began again in this interval";
    else
        cell.reason = "not counted in this interval";
    return cell;
}

static struct cell row_rate(const struct view *view, size_t column, int instance)
{
    return rate_of(&view->series[column], &view->series[column].rates, instance);
}

static struct cell ipc_of(const struct column *column, struct cell cycles, struct cell instructions)
{
    assert(column[-2].kind != COLUMN_IPC && column[-1].kind != COLUMN_IPC);
    if (cycles.reason != NULL || instructions.reason != NULL)
        return cycles.reason != NULL ? cycles : instructions;
    if (column[-2].mode != column[-1].mode)
        return (struct cell){.reason = "cycles and instructions are counted in different modes"};
    if (cycles.value <= 0)
        return (struct cell){.reason = "no cycles in this interval"};
    return (struct cell){.value = instructions.value / cycles.value};
}

static struct cell sum_of(const struct table *table, size_t from, size_t to, bool outermost,
                          size_t column)
{
    struct cell sum = {0};

    for (size_t i = from; i < to; i++) {
        struct cell cell = row_rate(table->view, column, table->rows[i].instance);

        if (outermost && table->rows[i].is_inner)
            continue;
        if (cell.reason != NULL)
            return cell;
        sum.value += cell.value;
    }
    return sum;
}

static struct cell rest_rate(const struct table *table, size_t shown, size_t column)
{
    const struct series *series = &table->view->series[column];

    /* What no CPU can claim is the host's all the same. */
    if (table->view->subject == SUBJECT_CPUS && series->host.present && shown == 0)
        return rate_of(series, &series->host.rates, (int)PM_IN_NULL);
    if (!table->of_host && !table->is_nested)
        return sum_of(table, shown, table->count, false, column);

    struct cell total = table->of_host ? rate_of(series, &series->host.rates, (int)PM_IN_NULL)
                                       : sum_of(table, 0, table->count, true, column);
    struct cell rows = sum_of(table, 0, shown, false, column);

    if (total.reason != NULL || rows.reason != NULL)
        return total.reason != NULL ? total : rows;
    /* They are read a moment apart, and may be estimates. */
    return (struct cell){
        .value = total.value > rows.value * (1 + 8 * DBL_EPSILON) ? total.value - rows.value : 0};
}

/* A row, or else all but the first `shown` of them. */
struct line {
    const struct table *table;
    const struct row *row;
    size_t shown;
    const char *reason; /* of the first operand that has no value */
};

static struct cell line_rate(const struct line *line, size_t column)
{
    return line->row != NULL ? row_rate(line->table->view, column, line->row->instance)
                             : rest_rate(line->table, line->shown, column);
}

static double read_operand(const struct expr *leaf, void *context)
{
    struct line *line = context;
    struct cell cell = line_rate(line, (size_t)leaf->number);

    if (line->reason == NULL)
        line->reason = cell.reason;
    return cell.reason == NULL ? cell.value : NAN;
}

static struct cell line_cell(struct line line, size_t column)
{
    const struct column *own = &line.table->view->columns.items[column];
    const char *unit = NULL;

    if (own->kind == COLUMN_IPC)
        return ipc_of(own, line_rate(&line, column - 2), line_rate(&line, column - 1));
    if (own->kind != COLUMN_METRIC)
        return line_rate(&line, column);
    if (own->formula == NULL)
        return (struct cell){.reason = own->reason};

    double value = expr_evaluate(own->formula, read_operand, &line);

    if (!isnan(value))
        return (struct cell){.value = value * metric_factor(own->def->unit, &unit)};
    return (struct cell){.reason = line.reason != NULL
                                       ? line.reason
                                       : "what it divides by did not happen in this interval"};
}

struct cell table_cell(const struct table *table, const struct row *row, size_t column)
{
    return line_cell((struct line){.table = table, .row = row}, column);
}

struct cell table_rest(const struct table *table, size_t shown, size_t column)
{
    return line_cell((struct line){.table = table, .shown = shown}, column);
}

bool table_has_total(const struct table *table)
{
    return table->view->subject != SUBJECT_ATTACHED && table->view->subject != SUBJECT_HOST &&
           (table->of_host || table->count > 0);
}

bool table_has_rest(const struct table *table, size_t shown)
{
    return table_has_total(table) &&
           (shown < table->count || (table->of_host && table->view->subject != SUBJECT_COMMANDS));
}

const char *row_title(const struct row *row)
{
    return row->label != NULL ? row->label : row->name;
}

static void free_row(struct row *row)
{
    free(row->name);
    free(row->label);
}

void table_free(struct table *table)
{
    for (size_t i = 0; i < table->count; i++)
        free_row(&table->rows[i]);
    free(table->rows);
}

static bool did_nothing(const struct view *view, int instance, bool or_nothing_known)
{
    for (size_t i = 0; i < view->columns.count; i++) {
        double rate = 0;
        enum rate_outcome outcome = rates_get(&view->series[i].rates, instance, &rate);

        if (rate > 0 || (!or_nothing_known && outcome != RATE_KNOWN && outcome != RATE_ABSENT))
            return false;
    }
    return true;
}

/* What has ended stays an instance for minutes, and most of a host's tasks are asleep. */
static bool is_worth_a_row(const struct view *view, int instance)
{
    const struct member *member = roster_find(&view->roster, instance);
    bool of_tasks = view->subject == SUBJECT_PROCESSES || view->subject == SUBJECT_THREADS ||
                    view->subject == SUBJECT_COMMANDS;

    if (view->subject != SUBJECT_ATTACHED && member != NULL && member->numbers[FACT_EXITED] > 0)
        return !did_nothing(view, instance, !member->is_new);
    return !of_tasks || !did_nothing(view, instance, false);
}

/* The instances that any column has now, or lost to an error; in order, and without names. */
static void gather(struct table *table)
{
    const struct view *view = table->view;
    size_t all = 0;

    table->rows = mem_alloc(0, sizeof *table->rows);
    for (size_t i = 0; i < view->columns.count; i++) {
        const struct rates *rates = &view->series[i].rates;

        table->rows = mem_resize(table->rows, all + rates->count, sizeof *table->rows);
        for (size_t t = 0; t < rates->count; t++)
            if (rates->traces[t].held || view->series[i].error != 0)
                table->rows[all++] = (struct row){.instance = rates->traces[t].instance};
    }
    qsort(table->rows, all, sizeof *table->rows, by_instance);
    for (size_t i = 0; i < all; i++)
        if ((i + 1 == all || table->rows[i].instance != table->rows[i + 1].instance) &&
            is_worth_a_row(view, table->rows[i].instance))
            table->rows[table->count++] = table->rows[i];
}

static void name_rows(struct table *table)
{
    const struct column *column = table->view->columns.items;

    while (!column_is_event(column))
        column++;

    pmInDom indom = column->metric.desc.indom;
    struct instances all = instances_of(indom);

    for (int i = 0; i < all.count; i++) {
        const struct row wanted = {.instance = all.ids[i]};
        struct row *row = bsearch(&wanted, table->rows, table->count, sizeof wanted, by_instance);

        if (row != NULL && row->name == NULL)
            row->name = mem_strdup(all.names[i]);
    }
    instances_release(&all);
    for (size_t i = 0; i < table->count; i++) {
        struct row *row = &table->rows[i];

        /* Those that have gone since the reading. */
        if (row->name == NULL &&
            (!context_is_archive() || pmNameInDomArchive(indom, row->instance, &row->name) < 0))
            row->name = mem_printf("(gone: instance %d)", row->instance);
        row->label = member_label(roster_find(&table->view->roster, row->instance));
    }
}

static bool is_at_or_below(const char *name, const char *top)
{
    size_t length = strlen(top);

    return strcmp(top, "/") == 0 ||
           (strncmp(name, top, length) == 0 && (name[length] == '\0' || name[length] == '/'));
}

/* A command's name has its spaces escaped, and a task's has not. */
static bool has_command(const char *task, const char *command)
{
    const char *space = strchr(task, ' ');
    char *one = mem_strdup(space != NULL ? space + 1 : "");
    char *other = mem_strdup(command);

    text_unescape(one);
    text_unescape(other);

    bool same = strcmp(one, other) == 0;

    free(one);
    free(other);
    return same;
}

static bool belongs(const struct view *view, const struct row *row, const struct within *within)
{
    const struct member *member = roster_find(&view->roster, row->instance);

    switch (within->kind) {
    case WITHIN_CGROUP:
        return member != NULL && member->texts[FACT_CGROUP] != NULL &&
               is_at_or_below(member->texts[FACT_CGROUP], within->name);
    case WITHIN_COMMAND:
        return has_command(row->name, within->name);
    case WITHIN_PROCESS:
        return member != NULL && (int)member->numbers[FACT_PID] == within->pid;
    default:
        return view->subject != SUBJECT_CONTAINERS || row->label != NULL;
    }
}

static void keep_within(struct table *table, const struct within *within)
{
    size_t kept = 0;

    for (size_t i = 0; i < table->count; i++) {
        if (belongs(table->view, &table->rows[i], within))
            table->rows[kept++] = table->rows[i];
        else
            free_row(&table->rows[i]);
    }
    table->count = kept;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct row *)left)->name, ((const struct row *)right)->name);
}

static void mark_parents(struct table *table)
{
    static char root[] = "/";

    qsort(table->rows, table->count, sizeof *table->rows, by_name);
    for (size_t i = 0; i < table->count; i++) {
        char *path = mem_strndup(table->rows[i].name, cgroup_path_length(table->rows[i].name));

        for (char *slash; strcmp(path, root) != 0 && (slash = strrchr(path, '/')) != NULL;) {
            *slash = '\0';

            const struct row wanted = {.name = slash == path ? root : path};
            struct row *above = bsearch(&wanted, table->rows, table->count, sizeof wanted, by_name);

            if (above != NULL) {
                above->rank = RANK_PARENT;
                table->is_nested = table->rows[i].is_inner = true;
            }
        }
        free(path);
    }
}

static int by_rank_and_key(const void *left, const void *right)
{
    const struct row *one = left;
    const struct row *other = right;
    int order = (one->key < other->key) - (one->key > other->key);

    if (one->rank != other->rank)
        return one->rank < other->rank ? -1 : 1;
    return order != 0 ? order : strverscmp(row_title(one), row_title(other));
}

static bool passes(const struct row *row, const char *filter)
{
    return filter == NULL || spelling_matches(filter, row->name) ||
           (row->label != NULL && spelling_matches(filter, row->label));
}

static void rank_rows(struct table *table, const struct selection *selection)
{
    for (struct row *row = table->rows; row < table->rows + table->count; row++) {
        if (!passes(row, selection->filter))
            row->rank = RANK_FILTERED;
        else if (table->view->subject == SUBJECT_COMMANDS && strcmp(row->name, "(idle)") == 0)
            row->rank = RANK_IDLE;
        if (selection->sort < table->view->columns.shown) {
            struct cell cell = table_cell(table, row, selection->sort);

            row->key = cell.reason == NULL ? cell.value : -INFINITY;
        }
        table->ranked += row->rank < RANK_PARENT;
        table->parents += row->rank == RANK_PARENT;
    }
    qsort(table->rows, table->count, sizeof *table->rows, by_rank_and_key);
}

struct table table_make(const struct view *view, const struct selection *selection)
{
    struct table table = {.view = view, .of_host = selection->within.kind == WITHIN_HOST};

    for (size_t i = 0; i < view->columns.count; i++)
        if (column_is_event(&view->columns.items[i]) && view->series[i].error == 0)
            table.of_host &= view->series[i].host.rates.count > 0;
    table.of_host &= subject_has_rest(view->subject);
    gather(&table);
    if (table.count > 0 && view->subject == SUBJECT_HOST)
        table.rows[0].name = mem_strdup("(the host)");
    else if (table.count > 0)
        name_rows(&table);
    keep_within(&table, &selection->within);
    if (subject_is_cgroups(view->subject))
        mark_parents(&table);
    rank_rows(&table, selection);
    return table;
}
