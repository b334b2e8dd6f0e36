#include "client/metrics.h"

#include "base/memory.h"
#include "client/failure.h"
#include "client/words.h"
#include "event/names.h"

enum field {
    FORMULA,
    REASON,
    GROUPS,
    UNIT,
    TITLE,
    SIGNATURE,
    FIELD_COUNT
};

static void add(struct metrics *metrics, const pmResult *record, int instance, const char *name)
{
    char *texts[SIGNATURE];
    struct reason why = {"the source has no formula for it"};

    for (enum field field = FORMULA; field < SIGNATURE; field++)
        texts[field] = metric_string(record->vset[field], instance);

    struct metric_def *def =
        texts[GROUPS] != NULL && texts[UNIT] != NULL && texts[TITLE] != NULL
            ? metric_defs_add(&metrics->defs, name, texts[GROUPS], texts[UNIT], texts[TITLE])
            : NULL;

    if (def != NULL && texts[FORMULA] != NULL)
        def->formula = expr_parse(texts[FORMULA], &why);
    if (def != NULL && def->formula == NULL)
        def->reason = mem_strdup(texts[REASON] != NULL ? texts[REASON] : why.text);
    for (enum field field = FORMULA; field < SIGNATURE; field++)
        free(texts[field]);
}

/* In the agent's order, which puts a metric beside those that it belongs with. */
static void add_all(struct metrics *metrics, const struct metric *fields, const pmResult *record)
{
    const pmValueSet *titles = record->vset[TITLE];
    pmInDom indom = fields[TITLE].desc.indom;
    long double signature = 0;
    struct instances all = instances_ever_of(indom);

    for (int i = 0; i < titles->numval; i++)
        for (int k = 0; k < all.count; k++)
            if (all.ids[k] == titles->vlist[i].inst)
                add(metrics, record, all.ids[k], all.names[k]);
    metrics->has_formulas =
        metric_number_at(&fields[SIGNATURE], record->vset[SIGNATURE], 0, &signature) == 0;
    metrics->signature = (uint32_t)signature;
    instances_release(&all);
}

static void fetch_formulas(struct metrics *metrics)
{
    static const char *const names[FIELD_COUNT] = {"papi.metric.formula", "papi.metric.reason",
                                                   "papi.metric.groups",  "papi.metric.unit",
                                                   "papi.metric.title",   "papi.metric.signature"};
    struct metric fields[FIELD_COUNT];
    pmID ids[FIELD_COUNT];
    pmResult *record = NULL;

    for (enum field field = FORMULA; field < FIELD_COUNT; field++) {
        if (metric_find(names[field], &fields[field]) < 0)
            return;
        ids[field] = fields[field].id;
    }
    if (context_is_archive())
        context_seek(0);

    int status = pmFetch(FIELD_COUNT, ids, &record);

    if (status < 0)
        die("cannot fetch papi.metric: %s", pmErrStr(status));
    if (record->numpmid == FIELD_COUNT && record->vset[SIGNATURE]->numval > 0)
        add_all(metrics, fields, record);
    pmFreeResult(record);
}

void metrics_load(struct metrics *metrics)
{
    fetch_formulas(metrics);
    metric_defs_add_portable(&metrics->defs);
}

_Noreturn static void fail_to_find(const struct metrics *metrics, const char *word)
{
    struct nearest nearest = {.typed = word};
    char *tables = context_is_archive() ? NULL : context_string("papi.available.vendor", NULL);

    for (size_t i = 0; i < metrics->defs.all.count; i++) {
        const struct metric_def *def = metrics->defs.all.items[i];
        struct list groups = {0};

        nearest_offer(&nearest, def->name, def->name);
        words_split(&groups, def->groups, " ");
        for (size_t k = 0; k < groups.count; k++)
            nearest_offer(&nearest, groups.items[k], groups.items[k]);
        list_free_items(&groups);
    }
    if (nearest.count > 0)
        die("no metric or group is called \"%s\"%s", word, nearest_hint(&nearest));
    if (context_is_archive() && !metrics->has_formulas)
        die("no portable metric or group is called \"%s\", and the archive lacks papi.metric, "
            "which has the others",
            word);
    die("no metric or group is called \"%s\"; `pcp papi list PATTERN` finds them%s%s", word,
        tables != NULL ? ". Vendor tables: " : "", tables != NULL ? tables : "");
}

void metrics_choose(struct metrics *metrics, const struct list *words)
{
    for (size_t i = 0; i < words->count; i++)
        if (!metric_defs_select(&metrics->defs, words->items[i], &metrics->chosen))
            fail_to_find(metrics, words->items[i]);
}

void metrics_free(struct metrics *metrics)
{
    list_clear(&metrics->chosen);
    metric_defs_free(&metrics->defs);
}
