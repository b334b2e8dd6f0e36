#include "client/stat/items.h"

#include "base/memory.h"
#include "client/failure.h"

struct choice {
    struct items *items;
    const struct request *request;
    const struct places *places;
    size_t events; /* so far, which -G goes by */
};

static struct item *add_item(struct choice *choice, enum item_kind kind, const char *label,
                             const char *key, const struct place *place)
{
    struct item *item = mem_alloc(1, sizeof *item);

    *item = (struct item){.kind = kind,
                          .label = mem_strdup(label),
                          .key = mem_strdup(key),
                          .place = place,
                          .host_wide = place == &choice->places->host};
    list_append(&choice->items->all, item);
    return item;
}

static bool is_scope(const struct choice *choice, const char *scope)
{
    return strcmp(choice->places->scope, scope) == 0;
}

static bool places_are_sockets(const struct choice *choice)
{
    for (size_t i = 0; i < choice->places->all.count; i++)
        if (((const struct place *)choice->places->all.items[i])->socket < 0)
            return false;
    return is_scope(choice, "percpu");
}

/* Whether the places can have a value of their own for such an event. */
static bool reaches_places(const struct choice *choice, enum reach reach)
{
    return reach < REACHES_BOXES || is_scope(choice, "system") ||
           (reach == REACHES_BOXES && places_are_sockets(choice));
}

/* `place` is NULL for all. */
static struct count *count_for(struct choice *choice, const struct definition *event,
                               const struct place *place)
{
    const char *scope = place != NULL && place->cpus > 0 ? "system" : choice->places->scope;

    if (event->reach == REACHES_BOXES && strcmp(scope, "percpu") == 0)
        scope = "uncore";

    struct count *count = counts_add(&choice->items->counts, scope, event);

    if (strcmp(scope, "proc") == 0 || strcmp(scope, "cgroup") == 0)
        count->wanted = choice->places->attachments.count;
    return count;
}

static void find_unit(struct item *item, const struct count *count)
{
    static const char *const sizes[] = {"Bytes", "KiB", "MiB"};
    const pmUnits *units = &count->metric.desc.units;

    if (units->dimSpace == 1 && units->scaleSpace < COUNT_OF(sizes)) {
        snprintf(item->unit, sizeof item->unit, "%s", sizes[units->scaleSpace]);
    } else if (units->dimTime == 1) {
        snprintf(item->unit, sizeof item->unit, "%s",
                 units->scaleTime == PM_TIME_NSEC ? "msec" : pmUnitsStr(units));
    } else if (units->dimCount == 0 && !count->dropped) {
        char *unit = metric_label(count->metric.id, "units");

        snprintf(item->unit, sizeof item->unit, "%s", unit != NULL ? unit : "");
        free(unit);
    }
}

static void add_event_at(struct choice *choice, const struct definition *event,
                         const struct place *place)
{
    struct item *item = add_item(choice, ITEM_EVENT, event->label, event->key, place);

    list_append(&item->counts, count_for(choice, event, place));
    item->may_lack_instances = event->reach != REACHES_ANY;
    find_unit(item, item->counts.items[0]);
}

/* As in perf: one cgroup is for all events, and several are for one event each, in order. */
static const struct place *cgroup_of_next_event(struct choice *choice)
{
    const struct list *names = &choice->request->cgroups;
    size_t index = names->count == 1 ? 0 : choice->events;
    const struct place *place =
        index < names->count ? places_find(choice->places, names->items[index]) : NULL;

    choice->events++;
    return place != NULL ? place : &choice->places->host;
}

static void add_event(struct choice *choice, const struct definition *event)
{
    const struct list *places = &choice->places->all;
    const struct place *cgroup = is_scope(choice, "cgroup") ? cgroup_of_next_event(choice) : NULL;

    if (!reaches_places(choice, event->reach))
        add_event_at(choice, event, &choice->places->host);
    else if (!choice->request->each_cgroup)
        add_event_at(choice, event, cgroup);
    else
        for (size_t i = 0; i < places->count; i++)
            add_event_at(choice, event, places->items[i]);
}

static bool add_tool_event(struct choice *choice, const char *entry)
{
    static const char *const names[] = {
        [ITEM_DURATION] = DURATION_TIME, "user_time", "system_time"};

    for (enum item_kind kind = ITEM_DURATION; kind <= ITEM_SYSTEM_TIME; kind++) {
        if (strcmp(entry, names[kind]) != 0)
            continue;

        const struct list *places = &choice->places->all;
        bool is_alone = places->count == 1 && !is_scope(choice, "perthread");
        struct item *item = add_item(choice, kind, entry, entry,
                                     is_alone ? places->items[0] : &choice->places->host);

        item->host_wide = false;
        snprintf(item->unit, sizeof item->unit, "ns");
        choice->events++;
        return true;
    }
    return false;
}

static void add_entry(struct choice *choice, const char *entry)
{
    struct list events = {0};

    if (add_tool_event(choice, entry))
        return;

    char *failure = definitions_of(entry, &events);

    if (failure != NULL) {
        char reason[1024];

        snprintf(reason, sizeof reason, "%s", failure);
        free(failure);
        die("cannot count \"%s\": %s; `pcp papi list PATTERN` finds events", entry, reason);
    }
    for (size_t i = 0; i < events.count; i++)
        add_event(choice, events.items[i]);
    definitions_free(&events);
}

/* A metric's formula, and the definition of each of its events. */
struct operands {
    struct expr *formula;
    struct list names;
    struct list events;
    char *reason;
};

static struct operands operands_of(const struct metrics *metrics, const struct metric_def *def,
                                   bool for_host)
{
    struct reason why;
    struct operands operands = {.formula = metric_defs_expand(&metrics->defs, def, for_host, &why)};

    if (operands.formula == NULL)
        operands.reason = mem_strdup(why.text);
    else
        metric_events(operands.formula, &operands.names);
    for (size_t i = 0; i < operands.names.count && operands.reason == NULL; i++)
        operands.reason = definitions_of(operands.names.items[i], &operands.events);
    return operands;
}

static void operands_free(struct operands *operands)
{
    expr_free(operands->formula);
    list_free_items(&operands->names);
    definitions_free(&operands->events);
    free(operands->reason);
}

static struct expr *number_operand(const struct expr *leaf, void *names, struct reason *why)
{
    struct expr *operand = expr_leaf(EXPR_NAME, leaf->text);

    (void)why;
    operand->number = (double)list_find_text(names, leaf->text);
    return operand;
}

static void add_metric_at(struct choice *choice, const struct metric_def *def,
                          struct operands *operands, const struct place *place)
{
    struct item *item = add_item(choice, ITEM_METRIC, def->name, def->name, place);
    const char *unit = NULL;
    struct reason why;

    item->factor = metric_factor(def->unit, &unit);
    snprintf(item->unit, sizeof item->unit, "%s", unit);
    if (operands->reason == NULL)
        item->formula = expr_map(operands->formula, number_operand, &operands->names, &why);
    if (item->formula == NULL)
        item->reason = mem_strdup(operands->reason != NULL ? operands->reason : why.text);
    for (size_t i = 0; item->formula != NULL && i < operands->events.count; i++) {
        const struct definition *event = operands->events.items[i];

        list_append(&item->counts, count_for(choice, event, place));
        item->may_lack_instances |= event->reach != REACHES_ANY;
    }
}

/* If one of its events is the host's alone, all of it is: a mixture would mean nothing. */
static void add_metric(struct choice *choice, const struct metrics *metrics,
                       const struct metric_def *def)
{
    const struct list *places = &choice->places->all;
    struct operands operands = operands_of(metrics, def, is_scope(choice, "system"));
    bool host_wide = false;

    for (size_t i = 0; i < operands.events.count; i++)
        host_wide |=
            !reaches_places(choice, ((struct definition *)operands.events.items[i])->reach);
    if (host_wide) {
        operands_free(&operands);
        operands = operands_of(metrics, def, true);
    }
    if (host_wide || !is_scope(choice, "cgroup"))
        add_metric_at(choice, def, &operands, host_wide ? &choice->places->host : NULL);
    else
        for (size_t i = 0; i < places->count; i++)
            add_metric_at(choice, def, &operands, places->items[i]);
    operands_free(&operands);
}

void items_choose(struct items *items, const struct request *request, const struct places *places)
{
    struct choice choice = {items, request, places, 0};
    struct metrics metrics = {0};

    *items = (struct items){0};
    for (size_t i = 0; i < request->entries.count; i++)
        add_entry(&choice, request->entries.items[i]);
    if (request->cgroups.count > choice.events && !request->each_cgroup)
        die("-G names %zu cgroups, one for each event, but there are only %zu events; "
            "--for-each-cgroup counts all events in each",
            request->cgroups.count, choice.events);
    if (request->metrics.count > 0) {
        metrics_load(&metrics);
        metrics_choose(&metrics, &request->metrics);
    }
    for (size_t i = 0; i < metrics.chosen.count; i++)
        add_metric(&choice, &metrics, metrics.chosen.items[i]);
    metrics_free(&metrics);
    if (scope_is_of_tasks(places->scope))
        items->clock =
            count_for(&choice, &(struct definition){.name = (char[]){"perf.TASK_CLOCK"}}, NULL);
}

void items_free(struct items *items)
{
    for (size_t i = 0; i < items->all.count; i++) {
        struct item *item = items->all.items[i];

        free(item->label);
        free(item->key);
        free(item->reason);
        list_clear(&item->counts);
        expr_free(item->formula);
    }
    list_free_items(&items->all);
    counts_free(&items->counts);
}
