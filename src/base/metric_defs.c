#include "base/metric_defs.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

enum {
    MOST_DEPTH = 32,
    MOST_STEPS = 4 * EXPR_MAX_SIZE, /* for one expansion, of which folding may leave little */
};

struct metric_def *metric_defs_find(const struct metric_defs *defs, const char *name)
{
    return name_index_get(&defs->index, name);
}

struct metric_def *metric_defs_add(struct metric_defs *defs, const char *name, const char *groups,
                                   const char *unit, const char *title)
{
    if (metric_defs_find(defs, name) != NULL)
        return NULL;

    struct metric_def *def = mem_alloc(1, sizeof(*def));

    def->name = mem_strdup(name);
    def->groups = mem_strdup(groups);
    def->unit = mem_strdup(unit);
    def->title = mem_strdup(title);
    list_append(&defs->all, def);
    name_index_put(&defs->index, def);
    return def;
}

void metric_defs_free(struct metric_defs *defs)
{
    for (size_t i = 0; i < defs->all.count; i++) {
        struct metric_def *def = defs->all.items[i];

        free(def->name);
        free(def->groups);
        free(def->unit);
        free(def->title);
        free(def->reason);
        expr_free(def->formula);
    }
    list_free_items(&defs->all);
    map_clear(&defs->index);
}

typedef int comparer(const char *one, const char *other, size_t length);

static bool is_called(const struct metric_def *def, const char *word, comparer *compare)
{
    size_t length = strlen(word);

    for (const char *at = def->groups; *(at += strspn(at, " ")) != '\0'; at += strcspn(at, " ")) {
        if (strcspn(at, " ") == length && compare(at, word, length) == 0)
            return true;
    }
    return compare(def->name, word, length + 1) == 0;
}

/* The portable groups go first, as AMD has a "tlb" too.  That one is then "TLB". */
bool metric_defs_select(const struct metric_defs *defs, const char *word, struct list *chosen)
{
    bool found = false;

    for (int round = 0; round < 4 && !found; round++) {
        for (size_t i = 0; i < defs->all.count; i++) {
            struct metric_def *def = defs->all.items[i];

            if (def->portable != (round == 0 || round == 3) ||
                !is_called(def, word, round < 2 ? strncmp : strncasecmp))
                continue;
            found = true;
            if (!list_contains(chosen, def))
                list_append(chosen, def);
        }
    }
    return found;
}

struct expansion {
    const struct metric_defs *defs;
    bool for_host;
    unsigned depth;
    size_t steps;
};

/* NOLINTBEGIN(misc-no-recursion): to MOST_DEPTH */

static struct expr *expand_leaf(const struct expr *leaf, void *context, struct reason *why);

static struct expr *expand(const struct metric_def *def, struct expansion *expansion,
                           struct reason *why)
{
    if (def->formula == NULL) {
        reason_set(why, -EOPNOTSUPP, "%s", def->reason);
        return NULL;
    }
    expansion->steps += def->formula->size;
    if (expansion->depth == MOST_DEPTH || expansion->steps > MOST_STEPS) {
        reason_set(why, -E2BIG, "it is made of other metrics over %d deep, or of too many",
                   MOST_DEPTH);
        return NULL;
    }
    expansion->depth++;

    struct expr *expanded = expr_map(def->formula, expand_leaf, expansion, why);

    expansion->depth--;
    return expanded;
}

static struct expr *expand_leaf(const struct expr *leaf, void *context, struct reason *why)
{
    struct expansion *expansion = context;

    if (leaf->kind == EXPR_LITERAL && strcmp(leaf->text, CORE_WIDE) == 0)
        return expr_number(expansion->for_host);
    if (leaf->kind != EXPR_NAME) {
        reason_set(why, -EINVAL, "only the agent can tell what %.60s stands for", leaf->text);
        return NULL;
    }

    const struct metric_def *other = metric_defs_find(expansion->defs, leaf->text);

    return other != NULL ? expand(other, expansion, why) : expr_leaf(EXPR_NAME, leaf->text);
}

/* NOLINTEND(misc-no-recursion) */

struct expr *metric_defs_expand(const struct metric_defs *defs, const struct metric_def *def,
                                bool for_host, struct reason *why)
{
    return expand(def, &(struct expansion){.defs = defs, .for_host = for_host}, why);
}

void metric_events(const struct expr *expanded, struct list *events)
{
    expr_names(expanded, events);

    size_t index = list_find_text(events, DURATION_TIME);

    if (index < events->count) {
        free(events->items[index]);
        list_remove_at(events, index);
    }
}

double metric_factor(const char *unit, const char **rest)
{
    char *end = NULL;
    double factor = strtod(unit, &end);
    bool given = end > unit && isfinite(factor) && factor > 0;

    *rest = given ? end + strspn(end, " ") : unit;
    return given ? factor : 1;
}
