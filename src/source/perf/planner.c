#include "source/perf/planner.h"

#include <stdlib.h>

#include "base/memory.h"

/* Clusters of counters that are to share a group, as a union-find forest. */
struct forest {
    const struct plan_request *request;
    size_t *parent;
    struct usage *usage; /* of a root's cluster */
    bool *joining;       /* roots that a trial would merge */
};

unsigned usage_general(struct usage usage)
{
    return usage.counters - (unsigned)__builtin_popcount(usage.fixed);
}

struct usage usage_sum(struct usage a, struct usage b)
{
    return (struct usage){a.counters + b.counters, a.fixed | b.fixed};
}

static size_t root_of(const struct forest *forest, size_t counter)
{
    while (forest->parent[counter] != counter)
        counter = forest->parent[counter];
    return counter;
}

static bool joins_a_conflict(const struct forest *forest)
{
    for (size_t i = 0; i < forest->request->conflict_count; i++) {
        const struct subset *conflict = &forest->request->conflicts[i];
        size_t inside = 0;

        while (inside < conflict->count &&
               forest->joining[root_of(forest, conflict->members[inside])])
            inside++;
        if (inside == conflict->count)
            return true;
    }
    return false;
}

/* Merges the subset's clusters if they fit `room`, or if it is required.  True if they fit. */
static bool merge(struct forest *forest, const struct subset *subset, unsigned room)
{
    struct usage usage = {0};
    size_t first = SIZE_MAX;

    for (size_t i = 0; i < subset->count; i++) {
        size_t root = root_of(forest, subset->members[i]);

        if (!forest->joining[root])
            usage = usage_sum(usage, forest->usage[root]);
        forest->joining[root] = true;
        first = root < first ? root : first;
    }

    bool allowed = usage.counters <= forest->request->largest;
    bool fits = allowed && (room == 0 || usage_general(usage) <= room) && !joins_a_conflict(forest);
    bool merging = fits || (subset->required && allowed);

    for (size_t i = 0; i < subset->count; i++) {
        size_t root = root_of(forest, subset->members[i]);

        forest->joining[root] = false;
        if (merging)
            forest->parent[root] = first;
    }
    if (merging && subset->count > 0)
        forest->usage[first] = usage;
    return fits;
}

/*
 * The kernel gives a task's events only the counters that CPU-wide events leave.  Groups that
 * take turns anyway therefore leave one, for somebody's `perf stat`.
 */
static unsigned packing_room(unsigned room, struct usage all)
{
    return usage_general(all) > room && room >= 3 ? room - 1 : room;
}

/* First fit, the largest clusters first. */
static void pack(struct forest *forest, unsigned room)
{
    size_t count = forest->request->count;
    size_t *bins = mem_alloc(count, sizeof(*bins));
    unsigned *sizes = mem_alloc(count, sizeof(*sizes));
    size_t bin_count = 0;

    for (size_t i = 0; i < count; i++)
        sizes[i] = forest->parent[i] == i ? forest->usage[i].counters : 0;
    for (unsigned size = forest->request->largest; size > 0; size--) {
        for (size_t i = 0; i < count; i++) {
            size_t bin = 0;

            if (sizes[i] != size)
                continue;
            while (bin < bin_count &&
                   !merge(forest, &(struct subset){(size_t[]){bins[bin], i}, 2, false}, room))
                bin++;
            if (bin == bin_count)
                bins[bin_count++] = i;
        }
    }
    free(sizes);
    free(bins);
}

struct plan planner_plan(const struct plan_request *request)
{
    size_t count = request->count;
    struct plan plan = {.group_of = mem_alloc(count, sizeof(size_t))};
    struct forest forest = {request, mem_alloc(count, sizeof(size_t)),
                            mem_alloc(count, sizeof(struct usage)), mem_alloc(count, sizeof(bool))};

    for (size_t i = 0; i < count; i++) {
        forest.parent[i] = i;
        forest.usage[i] = (struct usage){1, request->fixed[i] ? 1U << request->fixed[i] : 0};
        plan.usage = usage_sum(plan.usage, forest.usage[i]);
    }
    for (size_t i = 0; i < request->subset_count; i++) {
        if (request->subsets[i].required && !merge(&forest, &request->subsets[i], request->room))
            plan.overfull = true;
    }
    for (size_t i = 0; !request->apart && i < request->subset_count; i++) {
        if (!request->subsets[i].required)
            merge(&forest, &request->subsets[i], request->room);
    }
    if (!request->apart)
        pack(&forest, packing_room(request->room, plan.usage));

    /* A root is the first counter of its cluster. */
    for (size_t i = 0; i < count; i++) {
        size_t root = root_of(&forest, i);

        plan.group_of[i] = root == i ? plan.group_count++ : plan.group_of[root];
    }
    free(forest.parent);
    free(forest.usage);
    free(forest.joining);
    return plan;
}
