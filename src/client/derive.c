/*
 * pcp papi derive: a host's or an archive's formulas as PCP's derived metrics.
 * config/derived/expand.awk explains the guard that each begins with.
 */
#include "client/derive.h"

#include <math.h>

#include "base/memory.h"
#include "client/events.h"
#include "client/failure.h"
#include "client/metrics.h"
#include "client/subcommands.h"
#include "client/words.h"
#include "event/names.h"

enum {
    MOST_BYTES = 1 << 20 /* of one definition */
};

#define USUAL_SCOPES "system percpu cgroup proc perprocess"
#define ALL_SCOPES USUAL_SCOPES " perthread percommand"

struct request {
    pmOptions options;
    struct list words;
    struct list scopes;
};

struct writer {
    const char *scope;
    struct list events;
    struct list rates; /* for each of them, as a number without units */
    struct buffer text;
    const char *trouble;
};

/* libpcp reads no exponent, and without a point it would work in 32-bit integers. */
void derive_write_number(struct buffer *text, double number)
{
    int decimals = number != 0 ? 14 - (int)floor(log10(fabs(number))) : 1;

    buffer_printf(text, "%s%.*f", number < 0 ? "(0" : "", decimals > 1 ? decimals : 1, number + 0);
    while (text->text[text->length - 1] == '0' && text->text[text->length - 2] != '.')
        text->text[--text->length] = '\0';
    buffer_printf(text, "%s", number < 0 ? ")" : "");
}

/* NOLINTBEGIN(misc-no-recursion): no formula is higher than EXPR_MAX_HEIGHT */

static void write_expr(struct writer *writer, const struct expr *expr);

/* A, B and C in the pattern stand for the operands. */
static void write_pattern(struct writer *writer, const char *pattern, const struct expr *expr)
{
    for (const char *at = pattern; *at != '\0' && writer->trouble == NULL; at++) {
        if (*at >= 'A' && *at <= 'C')
            write_expr(writer, expr->operands[*at - 'A']);
        else
            buffer_printf(&writer->text, "%c", *at);
    }
    if (writer->text.length > MOST_BYTES)
        writer->trouble = "it is too long for a derived metric";
}

/* Each choice is a product, so that all operands are worked out at every fetch and NaN spreads. */
static const char *pattern_of(const struct expr *expr)
{
    static const char *const patterns[] = {
        [EXPR_OR] = "(1.0*(A!=0||B!=0)+0*(A+B))",
        [EXPR_XOR] = "(1.0*((A!=0)!=(B!=0))+0*(A+B))",
        [EXPR_AND] = "(1.0*(A!=0&&B!=0)+0*(A+B))",
        [EXPR_LESS] = "(1.0*(A<B)+0*(A+B))",
        [EXPR_GREATER] = "(1.0*(A>B)+0*(A+B))",
        [EXPR_ADD] = "(A+B)",
        [EXPR_SUBTRACT] = "(A-B)",
        [EXPR_MULTIPLY] = "(A*B)",
        [EXPR_DIVIDE] = "(A*(1/B))", /* libpcp makes 0/0 into 0 */
        [EXPR_MIN] = "(A*(A<B)+B*(A>=B))",
        [EXPR_MAX] = "(A*(A>B)+B*(A<=B))",
        [EXPR_IF] = "(B*(A!=0)+C*(A==0)+0*A)",
    };
    const struct expr *first = expr->operands[0];
    const struct expr *second = expr->operands[1];

    if (expr->kind == EXPR_DIVIDE && second->kind == EXPR_NUMBER && second->number != 0)
        return "(A/B)";
    if (expr->kind == EXPR_MAX && second->kind == EXPR_NUMBER && second->number == 0)
        return "(A*(A>0)+0)";
    if (expr->kind == EXPR_MAX && first->kind == EXPR_NUMBER && first->number == 0)
        return "(B*(B>0)+0)";
    return patterns[expr->kind];
}

static void write_expr(struct writer *writer, const struct expr *expr)
{
    if (expr->kind == EXPR_NUMBER) {
        derive_write_number(&writer->text, expr->number);
    } else if (expr->kind == EXPR_NAME) {
        size_t index = list_find_text(&writer->events, expr->text);

        /* All are rates, so the duration is one second. */
        buffer_printf(&writer->text, "%s",
                      index < writer->rates.count ? (char *)writer->rates.items[index] : "1.0");
    } else if (pattern_of(expr) != NULL) {
        write_pattern(writer, pattern_of(expr), expr);
    } else {
        writer->trouble = "derived metrics have no remainder";
    }
}

/* NOLINTEND(misc-no-recursion) */

static bool is_legal(const char *name)
{
    struct list components = {0};
    bool legal = *name != '.' && strstr(name, "..") == NULL;

    words_split(&components, name, ".");
    for (size_t i = 0; i < components.count; i++)
        legal &= name_is_legal(components.items[i]);
    legal &= components.count > 0 && name[strlen(name) - 1] != '.';
    list_free_items(&components);
    return legal;
}

/* A live host has each event in every scope, but for those of the uncore. */
static bool add_rate(struct writer *writer, const char *event)
{
    struct metric metric;

    if (!is_legal(event) ||
        (strcmp(writer->scope, "system") != 0 &&
         event_metric("uncore", MODE_ALL, event, &metric) == 0) ||
        event_metric(context_is_archive() ? writer->scope : "system", MODE_ALL, event, &metric) < 0)
        return false;

    pmUnits units = metric.desc.units;
    char *rate = mem_printf("rate(papi.%s.%s)", writer->scope, event);

    /* The rate of a time is a share; our times are in nanoseconds. */
    if (units.dimTime != 0)
        list_append(&writer->rates, mem_printf("(%s*1000000000.0)", rate));
    else
        list_append(&writer->rates,
                    mem_printf("(%s*mkconst(1,units=\"sec%s%s\"))", rate,
                               units.dimCount != 0 || units.dimSpace != 0 ? "/" : "",
                               pmUnitsStr(&units)));
    free(rate);
    return true;
}

static void write_guard(struct writer *writer, uint32_t signature)
{
    const char *anchor = writer->events.items[0];

    buffer_printf(&writer->text, "(1+0*(1/(delta(papi.%s.%s)", writer->scope, anchor);
    for (size_t i = 1; i < writer->events.count; i++)
        buffer_printf(&writer->text, "*(delta(papi.%s.%s)>=0)", writer->scope,
                      (const char *)writer->events.items[i]);
    /* Another host has the same names for events, and perhaps another formula. */
    buffer_printf(&writer->text,
                  "*(papi.metric.signature>=0)==delta(papi.%s.%s)&&delta(papi.%s.%s)>=0"
                  "&&papi.metric.signature==%u)))*",
                  writer->scope, anchor, writer->scope, anchor, signature);
}

static void print_definition(const struct writer *writer, const struct metric_def *def,
                             const char *unit)
{
    char *help = mem_printf("%s%s%s%s", def->title, *unit != '\0' ? " (" : "", unit,
                            *unit != '\0' ? ")" : "");
    /* PCP 7 has clients print an error for each definition that lacks an operand. */
    bool asks_first = strtol(pmGetConfig("PCP_VERSION"), NULL, 10) >= 7;

    for (char *at = help; *at != '\0'; at++)
        if ((unsigned char)*at < ' ' || strchr("\\\"'\177", *at) != NULL)
            *at = ' ';
    printf("\npapi.derived.%s.%s = ", writer->scope, def->name);
    if (asks_first)
        printf("(defined(papi.metric.signature)");
    for (size_t i = 0; asks_first && i < writer->events.count; i++)
        printf("&&defined(papi.%s.%s)", writer->scope, (const char *)writer->events.items[i]);
    printf(asks_first ? ") ? (%s) : novalue(type=double)\n" : "%s\n", writer->text.text);
    if (help[strspn(help, " ")] != '\0')
        printf("papi.derived.%s.%s(oneline) = %s\n", writer->scope, def->name, help);
    free(help);
}

/* False, and why, if there is no such definition. */
static bool define(const struct metrics *metrics, const struct metric_def *def, const char *scope,
                   struct reason *why)
{
    struct expr *formula =
        metric_defs_expand(&metrics->defs, def, strcmp(scope, "system") == 0, why);
    struct writer writer = {.scope = scope};
    const char *unit = NULL;

    if (formula == NULL)
        return false;
    metric_events(formula, &writer.events);
    if (writer.events.count == 0 || !is_legal(def->name))
        writer.trouble = "it counts no event";
    for (size_t i = 0; writer.trouble == NULL && i < writer.events.count; i++)
        if (!add_rate(&writer, writer.events.items[i]))
            writer.trouble = "the source lacks some of its events";
    if (writer.trouble == NULL) {
        write_guard(&writer, metrics->signature);
        derive_write_number(&writer.text, metric_factor(def->unit, &unit));
        buffer_printf(&writer.text, "*");
        write_expr(&writer, formula);
    }
    if (writer.trouble == NULL)
        print_definition(&writer, def, unit);
    else
        reason_set(why, 0, "%s", writer.trouble);
    free(writer.text.text);
    list_free_items(&writer.rates);
    list_free_items(&writer.events);
    expr_free(formula);
    return writer.trouble == NULL;
}

static bool define_in(const struct list *scopes, const struct metrics *metrics,
                      const struct metric_def *def)
{
    struct reason why = {"it is among the derived metrics that are installed"};
    bool any = false;

    for (size_t i = scopes->count; i-- > 0 && !def->portable;)
        any |= define(metrics, def, scopes->items[i], &why);
    if (!any)
        complain("%s is left out: %s", def->name, why.text);
    return any || def->portable;
}

static void read_options(int argc, char **argv, struct request *request)
{
    static pmLongOptions long_options[] = {
        PMAPI_OPTIONS_HEADER("Options"),
        {"scopes", 1, 'c', "LIST", "for these scopes [default " USUAL_SCOPES "]"},
        PMOPT_HOST,
        PMOPT_ARCHIVE,
        PMOPT_HELP,
        PMAPI_OPTIONS_END,
    };
    pmOptions *options = &request->options;
    struct list known = {0};

    *options = (pmOptions){.short_options = "a:c:h:?",
                           .long_options = long_options,
                           .short_usage = "derive [options] [METRIC | GROUP]...",
                           .override = option_is_ours};
    while (pmGetOptions(argc, argv, options) != EOF)
        words_split(&request->scopes, options->optarg, ", ");
    if (request->scopes.count == 0)
        words_split(&request->scopes, USUAL_SCOPES, " ");
    words_split(&known, ALL_SCOPES, " ");
    for (size_t i = 0; i < request->scopes.count; i++) {
        if (list_find_text(&known, request->scopes.items[i]) < known.count)
            continue;
        complain("\"%s\" is not among the scopes " ALL_SCOPES, (char *)request->scopes.items[i]);
        options->errors++;
    }
    list_free_items(&known);
    options_check(options);
    for (int i = options->optind; i < argc; i++)
        words_split(&request->words, argv[i], ", ");
}

int run_derive(int argc, char **argv)
{
    struct request request = {0};
    struct metrics metrics = {0};
    bool any = false;

    read_options(argc, argv, &request);
    context_open(&request.options);
    metrics_load(&metrics);
    metrics_choose(&metrics, &request.words);
    if (!metrics.has_formulas)
        die("the source lacks papi.metric, which has the formulas");
    if (request.words.count == 0) {
        (void)metric_defs_select(&metrics.defs, "topdown2", &metrics.chosen);
        (void)metric_defs_select(&metrics.defs, "own", &metrics.chosen);
    }
    puts("# Derived metrics from `pcp papi derive`.  Each is NaN on another kind of host.");
    for (size_t i = 0; i < metrics.chosen.count; i++)
        any |= define_in(&request.scopes, &metrics, metrics.chosen.items[i]);
    list_free_items(&request.words);
    list_free_items(&request.scopes);
    metrics_free(&metrics);
    context_close(&request.options);
    return any ? 0 : STATUS_FAILED;
}
