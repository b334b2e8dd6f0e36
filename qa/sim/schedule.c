/*
 * Who has the counters when.  Pinned groups come first, in the order of their opening; the others
 * follow until one does not fit, and move up by one at each tick.  That repeats, so any stretch of
 * time is accounted for in one step.
 */
#include <stdlib.h>

#include "perf.h"

enum {
    DEFAULT_SHARE = 10
};

struct share {
    uint64_t inode;
    unsigned percent;
};

/* For each counter, the counters that its present event could use; 0 if it is free. */
struct board {
    uint64_t holder[64];
};

static struct array shares;

unsigned cgroup_share(uint64_t inode)
{
    for (size_t i = 0; i < shares.count; i++) {
        const struct share *share = shares.items[i];

        if (share->inode == inode)
            return share->percent;
    }
    return DEFAULT_SHARE;
}

void cgroup_set_share(uint64_t inode, unsigned percent)
{
    struct share *share = allocate(1, sizeof *share);

    for (size_t i = 0; i < machine.pmus.count; i++) {
        const struct pmu *pmu = machine.pmus.items[i];

        for (int unit = 0; unit < pmu->unit_count; unit++)
            unit_sync(&pmu->units[unit]);
    }
    *share = (struct share){inode, percent};
    array_insert(&shares, 0, share);
}

/* NOLINTNEXTLINE(misc-no-recursion): it moves earlier events aside, 64 deep at most */
static bool seat(struct board *board, uint64_t counters, uint64_t *tried)
{
    while ((counters & ~*tried) != 0) {
        int counter = 63 - __builtin_clzll(counters & ~*tried);

        *tried |= UINT64_C(1) << counter;
        if (board->holder[counter] == 0 || seat(board, board->holder[counter], tried)) {
            board->holder[counter] = counters;
            return true;
        }
    }
    return false;
}

static bool seat_group(struct board *board, const struct group *group, bool even_if_off)
{
    struct board trial = *board;

    for (size_t i = 0; i < group->events.count; i++) {
        const struct event *event = group->events.items[i];
        uint64_t tried = 0;

        if ((event->on || even_if_off) && event->counters != 0 &&
            !seat(&trial, event->counters, &tried))
            return false;
    }
    *board = trial;
    return true;
}

bool group_has_room(const struct group *group, uint64_t counters)
{
    bool blind = group->run->unit->pmu->kind->blind;
    struct board board = {{0}};
    uint64_t tried = 0;

    return seat_group(&board, group, !blind) && seat(&board, counters, &tried);
}

static bool is_on(const struct group *group)
{
    const struct event *leader = group->events.items[0];

    return leader->on && !group->failed;
}

static void seat_pinned(struct board *board, const struct run *run)
{
    for (size_t i = 0; i < run->groups.count; i++) {
        struct group *group = run->groups.items[i];

        if (group->pinned && is_on(group) && !seat_group(board, group, false))
            group->failed = true;
    }
}

static void gather_flexible(struct array *queue, const struct run *run)
{
    for (size_t i = 0; i < run->groups.count; i++) {
        struct group *group = run->groups.items[i];

        if (!group->pinned && is_on(group))
            array_add(queue, group);
    }
}

static void seat_queue(struct board *board, const struct array *queue, size_t tick,
                       const struct run *run)
{
    for (size_t i = 0; i < queue->count; i++) {
        struct group *group = queue->items[(tick + i) % queue->count];

        if (!seat_group(board, group, false))
            break;
        if (group->run == run)
            group->turns[tick] = true;
    }
}

/* A cgroup's groups queue with the host's; a task's get what the host's leave. */
static void plan(struct run *run)
{
    const struct run *host = run->unit->runs.items[0];
    struct array first = {0};
    struct array second = {0};
    struct board pinned = {{0}};

    seat_pinned(&pinned, host);
    gather_flexible(&first, host);
    if (run != host) {
        seat_pinned(&pinned, run);
        gather_flexible(run->target == TARGET_TASK ? &second : &first, run);
    }
    run->period = (first.count > 0 ? first.count : 1) * (second.count > 0 ? second.count : 1);
    for (size_t i = 0; i < run->groups.count; i++) {
        struct group *group = run->groups.items[i];

        free(group->turns);
        group->turns = allocate(run->period, sizeof(bool));
    }
    for (size_t tick = 0; tick < run->period; tick++) {
        struct board board = pinned;

        seat_queue(&board, &first, tick, run);
        seat_queue(&board, &second, tick, run);
    }
    free((void *)first.items);
    free((void *)second.items);
}

/* How long the group has had the counters between its run's epoch and `time`. */
static uint64_t time_on_counters(const struct group *group, uint64_t time)
{
    const struct run *run = group->run;
    uint64_t ticks = time / machine.tick - run->epoch;
    uint64_t total = 0;

    for (size_t tick = 0; tick < run->period; tick++) {
        if (!group->turns[tick])
            continue;
        total += (ticks / run->period + (tick < ticks % run->period)) * machine.tick;
        if (tick == ticks % run->period)
            total += time % machine.tick;
    }
    return total;
}

bool group_is_counting(const struct group *group)
{
    const struct run *run = group->run;

    if (run == NULL || group->failed || !((const struct event *)group->events.items[0])->on)
        return false;
    return group->pinned || run->period == 0 ||
           group->turns[(now() / machine.tick - run->epoch) % run->period];
}

static void account(const struct group *group, uint64_t enabled, uint64_t running)
{
    for (size_t i = 0; i < group->events.count; i++) {
        struct event *event = group->events.items[i];

        if (!event->on)
            continue;
        event->enabled += enabled;
        event->running += running;
        if (!event->unit->halted)
            event->count += signal_over(event->signal, event->unit, running, event->quarters);
    }
}

void run_sync(struct run *run)
{
    bool contested = run->unit->pmu->kind->counters > 0;
    unsigned share = run->target == TARGET_CGROUP ? cgroup_share(run->key) : 100;
    uint64_t time = now();

    if (contested && run->period == 0)
        plan(run);
    for (size_t i = 0; i < run->groups.count; i++) {
        const struct group *group = run->groups.items[i];
        uint64_t enabled = time - run->synced;
        uint64_t running = enabled;

        if (!is_on(group))
            continue;
        if (contested && !group->pinned)
            running = time_on_counters(group, time) - time_on_counters(group, run->synced);
        account(group, (uint64_t)((wide)enabled * share / 100),
                (uint64_t)((wide)running * share / 100));
    }
    run->synced = time;
}

void unit_sync(struct unit *unit)
{
    for (size_t i = 0; i < unit->runs.count; i++)
        run_sync(unit->runs.items[i]);
}

/* Puts the groups in the order that they have reached, so that a new one joins at the back. */
static void restart(struct run *run)
{
    struct array queue = {0};

    run_sync(run);
    gather_flexible(&queue, run);
    uint64_t tick = run->synced / machine.tick;
    for (size_t i = 0; queue.count > 0 && i < (tick - run->epoch) % queue.count; i++) {
        array_remove(&run->groups, queue.items[i]);
        array_add(&run->groups, queue.items[i]);
    }
    free((void *)queue.items);
    run->epoch = tick;
    run->period = 0;
}

void run_change(struct run *run)
{
    const struct array *runs = &run->unit->runs;

    if (run->target == TARGET_HOST && run->unit->pmu->kind->counters > 0)
        for (size_t i = 1; i < runs->count; i++)
            restart(runs->items[i]);
    restart(run);
}

static struct run *add_run(struct unit *unit, enum target target, uint64_t key)
{
    struct run *run = allocate(1, sizeof *run);

    *run = (struct run){.unit = unit, .target = target, .key = key, .synced = now()};
    run->epoch = run->synced / machine.tick;
    array_add(&unit->runs, run);
    return run;
}

struct run *unit_run(struct unit *unit, enum target target, uint64_t key)
{
    if (unit->runs.count == 0)
        (void)add_run(unit, TARGET_HOST, 0);
    for (size_t i = 0; i < unit->runs.count; i++) {
        struct run *run = unit->runs.items[i];

        if (run->target == target && run->key == key)
            return run;
    }
    return add_run(unit, target, key);
}
