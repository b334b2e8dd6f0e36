#include "source/perf/plan.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "source/perf/limits.h"

/* Terms that should share a group, or that must not. */
struct tie {
    uint64_t key; /* a request's ID, a metric's or the braces'; 0 for one event's own terms */
    bool required;
    size_t count;
    size_t members[GROUP_MAX + 1]; /* one more than can fit stands for any excess */
};

/* The planner's input for the firm counters, or for what sweeps add. */
struct problem {
    const struct pmu *pmu;
    struct list terms; /* one for each distinct encoding */
    size_t skipped;    /* the first terms, which the firm counters have already */
    struct list ties;
};

static const struct part *part_on(const struct counter *counter, const struct pmu *pmu)
{
    const struct part *part = counter->event->parts;

    for (; part->pmu != pmu; part++)
        assert(part + 1 < counter->event->parts + counter->event->part_count);
    return part;
}

static const struct term *term_at(const struct problem *problem, size_t index)
{
    return problem->terms.items[index];
}

static size_t index_of(const struct problem *problem, const struct encoding *encoding)
{
    size_t i = 0;

    while (i < problem->terms.count && !encoding_equal(&term_at(problem, i)->encoding, encoding))
        i++;
    return i;
}

/* Of two terms with one encoding it keeps the one that leads, or else that PAPI has a name for. */
static void add_terms(struct problem *problem, const struct part *part)
{
    for (const struct term *term = part->terms; term < part->terms + part->term_count; term++) {
        size_t i = index_of(problem, &term->encoding);

        if (i >= problem->terms.count)
            list_append(&problem->terms, (void *)term);
        else if (!term_at(problem, i)->leads &&
                 (term->leads || term_at(problem, i)->encoding.papi_name == NULL))
            problem->terms.items[i] = (void *)term;
    }
}

static void tie_part(struct problem *problem, const struct part *part, uint64_t key, bool required)
{
    struct tie *tie = NULL;

    for (size_t i = 0; key != 0 && tie == NULL && i < problem->ties.count; i++) {
        struct tie *other = problem->ties.items[i];

        tie = other->key == key && other->required == required ? other : NULL;
    }
    if (tie == NULL) {
        tie = mem_alloc(1, sizeof(*tie));
        *tie = (struct tie){.key = key, .required = required};
        list_append(&problem->ties, tie);
    }
    for (size_t t = 0; t < part->term_count && tie->count <= GROUP_MAX; t++) {
        size_t i = index_of(problem, &part->terms[t].encoding);

        if (i >= problem->skipped)
            tie->members[tie->count++] = i - problem->skipped;
    }
}

static void add_ties(struct problem *problem, const struct counter *counter)
{
    const struct part *part = part_on(counter, problem->pmu);

    if (part->term_count > 1)
        tie_part(problem, part, 0, part->terms[0].leads);
    if (counter->braces != 0)
        tie_part(problem, part, counter->braces, true);
    for (size_t i = 0; i < COUNTER_REQUESTS && counter->requests[i] != 0; i++)
        tie_part(problem, part, counter->requests[i], false);
    for (size_t i = 0; i < COUNTER_METRICS && counter->metrics[i] != 0; i++)
        tie_part(problem, part, (uint64_t)counter->metrics[i] << 32, false);
}

/* An event's own terms come first, then small requests, which are the likeliest to be a ratio. */
static int compare_ties(const void *left, const void *right)
{
    const struct tie *a = *(const struct tie *const *)left;
    const struct tie *b = *(const struct tie *const *)right;

    if ((a->key != 0) != (b->key != 0))
        return a->key != 0 ? 1 : -1;
    if (a->count != b->count)
        return a->count > b->count ? 1 : -1;
    if (a->key != b->key)
        return a->key > b->key ? 1 : -1;
    return memcmp(a->members, b->members, sizeof(a->members));
}

/* The known conflicts whose encodings are all here. */
static void add_conflicts(struct problem *problem, const struct list *conflicts)
{
    for (size_t i = 0; i < conflicts->count; i++) {
        const struct conflict *conflict = conflicts->items[i];
        struct tie tie = {0};

        while (tie.count < conflict->count) {
            size_t index = index_of(problem, &conflict->encodings[tie.count]);

            if (index < problem->skipped || index == problem->terms.count)
                break;
            tie.members[tie.count++] = index - problem->skipped;
        }
        if (tie.count == conflict->count)
            list_append(&problem->ties, memcpy(mem_alloc(1, sizeof(tie)), &tie, sizeof(tie)));
    }
}

static struct plan solve(struct problem *problem, bool apart)
{
    const struct limits *limits = limits_of(problem->pmu);
    size_t count = problem->terms.count - problem->skipped;
    size_t wishes = problem->ties.count;

    if (wishes > 1)
        qsort(problem->ties.items, wishes, sizeof(void *), compare_ties);
    add_conflicts(problem, &limits->conflicts);

    struct subset *subsets = mem_alloc(problem->ties.count, sizeof(*subsets));
    uint8_t *fixed = mem_alloc(count, sizeof(*fixed));

    for (size_t i = 0; i < problem->ties.count; i++) {
        const struct tie *tie = problem->ties.items[i];

        subsets[i] = (struct subset){tie->members, tie->count, tie->required};
    }
    for (size_t i = 0; i < count && !limits->fixed_taken; i++)
        fixed[i] = term_at(problem, problem->skipped + i)->fixed;

    struct plan plan = planner_plan(
        &(struct plan_request){fixed, count, subsets, wishes, subsets + wishes,
                               problem->ties.count - wishes, limits->general, GROUP_MAX, apart});

    free(fixed);
    free(subsets);
    list_free_items(&problem->ties);
    return plan;
}

static void add_to_group(struct group_plan *group, struct evsel *evsel, bool leads)
{
    size_t position = leads ? 0 : group->count;

    assert(evsel != NULL && group->count < GROUP_MAX);
    memmove(group->evsels + position + 1, group->evsels + position,
            (group->count++ - position) * sizeof(struct evsel *));
    group->evsels[position] = evsel;
}

/* Plans the firm counters, then what sweeps add.  With a `context`, it returns their groups. */
static struct group_plan *plan_counters(const struct list *counters, const struct pmu *pmu,
                                        const struct pmu_context *context, struct loads *loads)
{
    struct problem problem = {.pmu = pmu};
    struct group_plan *groups = NULL;
    size_t group_count = 0;

    for (int sweep = 0; sweep <= 1; sweep++) {
        struct load *load = sweep ? &loads->swept : &loads->firm;
        bool apart = false;

        problem.skipped = problem.terms.count;
        for (size_t i = 0; i < counters->count; i++) {
            const struct counter *counter = counters->items[i];

            if (counter->sweep != sweep)
                continue;
            add_terms(&problem, part_on(counter, pmu));
            add_ties(&problem, counter);
            /* A new group would lack the children that a process has by then. */
            apart = counter->target->scope == SCOPE_PROCESS;
        }

        struct plan plan = solve(&problem, apart);

        *load = (struct load){plan.usage, plan.group_count, plan.overfull, false};
        if (context != NULL)
            groups =
                mem_extend(groups, group_count, group_count + plan.group_count, sizeof(*groups));
        for (size_t i = problem.skipped; i < problem.terms.count; i++) {
            const struct term *term = term_at(&problem, i);

            load->needs_perf |= term->encoding.papi_name == NULL || term->leads;
            if (context != NULL)
                add_to_group(&groups[group_count + plan.group_of[i - problem.skipped]],
                             context_find_evsel(context, &term->encoding), term->leads);
        }
        group_count += plan.group_count;
        free(plan.group_of);
    }
    for (size_t i = 0; i < counters->count; i++)
        loads->firm.needs_perf |=
            ((const struct counter *)counters->items[i])->borrower_fails != NULL;
    list_clear(&problem.terms);
    return groups;
}

const struct loads *plan_loads(const struct target *target, const struct pmu *pmu)
{
    struct pmu_context *context = context_find(target, pmu);

    if (context == NULL)
        return NULL;
    if (!context->measured)
        (void)plan_counters(&context->counters, pmu, NULL, &context->loads);
    context->measured = true;
    return &context->loads;
}

struct loads plan_trial(const struct counter *candidate, const struct pmu *pmu)
{
    const struct pmu_context *context = context_find(candidate->target, pmu);
    struct list counters = {0};
    struct loads loads;

    for (size_t i = 0; context != NULL && i < context->counters.count; i++) {
        const struct counter *other = context->counters.items[i];

        if (other->event != candidate->event || other->borrower_fails != candidate->borrower_fails)
            list_append(&counters, context->counters.items[i]);
    }
    list_append(&counters, (void *)candidate);
    (void)plan_counters(&counters, pmu, NULL, &loads);
    list_clear(&counters);
    return loads;
}

struct group_plan *plan_groups(struct pmu_context *context)
{
    context->measured = true;
    return plan_counters(&context->counters, context->pmu, context, &context->loads);
}
