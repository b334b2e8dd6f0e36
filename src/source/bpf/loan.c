#include "source/bpf/loan.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "source/bpf/program.h"
#include "source/perf/lend.h"

static struct list loans; /* the oldest first */
static uint32_t slots_taken;
static bool changed; /* since they were installed */

const struct list *loans_all(void)
{
    return &loans;
}

static struct loan *find(const struct event *event)
{
    for (size_t i = 0; i < loans.count; i++) {
        if (((struct loan *)loans.items[i])->counter.event == event)
            return loans.items[i];
    }
    return NULL;
}

/*
 * Which of the loan's terms stands for a term of one part: the first of that weight that is not
 * `taken`.  So the kinds of core of a hybrid CPU share slots.  `term_count` if there is none.
 */
static size_t match_term(const struct loan *loan, int64_t weight, uint32_t *taken)
{
    size_t i = 0;

    while (i < loan->term_count && (loan->terms[i].weight != weight || (*taken >> i & 1)))
        i++;
    *taken |= 1U << i;
    return i;
}

/* False if it has more than all the slots can take. */
static bool list_terms(struct loan *loan, const struct event *event)
{
    for (const struct part *part = event->parts; part < event->parts + event->part_count; part++) {
        uint32_t taken = 0;

        for (size_t t = 0; t < part->term_count; t++) {
            int64_t weight = part->terms[t].weight;

            if (weight == 0 || match_term(loan, weight, &taken) < loan->term_count)
                continue;
            if (loan->term_count == SLOTS)
                return false;
            loan->terms[loan->term_count++].weight = weight;
        }
    }
    return true;
}

static size_t slots_wanted(const struct event *but, bool by_sweeps_too)
{
    size_t count = 0;

    for (size_t i = 0; i < loans.count; i++) {
        const struct loan *loan = loans.items[i];

        if (loan->counter.event != but && (by_sweeps_too || loan->firm_users > 0))
            count += loan->term_count;
    }
    return count;
}

static void on_failure(struct counter *counter, int error, const char *reason)
{
    struct loan *loan = (struct loan *)counter;
    char *kept = mem_strdup(reason);

    /* The last of them takes the loan with it. */
    for (size_t left = loan->users.count; left > 0; left--)
        env.fail(loan->users.items[left - 1], error, kept);
    free(kept);
}

static struct counter on_host(const struct counter *user)
{
    return (struct counter){.event = user->event,
                            .target = env_host(),
                            .sweep = user->sweep,
                            .braces = user->braces,
                            .borrower_fails = on_failure,
                            .state = COUNTER_RUNNING};
}

int loan_admit(const struct counter *candidate, struct reason *why)
{
    const struct loan *known = find(candidate->event);
    struct loan trial = {.counter = on_host(candidate)};

    if (known != NULL && candidate->sweep)
        return 0;
    if (!list_terms(&trial, candidate->event) ||
        slots_wanted(candidate->event, candidate->sweep) + trial.term_count > SLOTS)
        return reason_set(why, -EXFULL,
                          "no more than %d of the kernel's events are shared out among cgroups "
                          "and tasks at once: disable some",
                          SLOTS);
    return lend_admit(&trial.counter, why);
}

static void install_part(const struct loan *loan, size_t index, uint32_t cpu,
                         struct slot_counter counters[SLOTS])
{
    const struct part *part = &loan->counter.event->parts[index];
    uint32_t taken = 0;

    for (size_t t = 0; t < part->term_count; t++) {
        if (part->terms[t].weight == 0)
            continue;

        size_t term = match_term(loan, part->terms[t].weight, &taken);
        struct slot_counter *counter = &counters[loan->terms[term].slot];

        counter->wanted = true;
        counter->fd = lend_descriptor(&loan->counter, index, t, cpu, &counter->group);
    }
}

static void install_on(size_t cpu)
{
    struct slot_counter counters[SLOTS] = {{0}};

    if (!program_is_attached() || cpu >= program_cpu_count())
        return;
    for (size_t i = 0; i < loans.count; i++) {
        const struct loan *loan = loans.items[i];
        const struct event *event = loan->counter.event;

        if (!loan->placed || (event->cpus != NULL && !cpuset_has(event->cpus, (int)cpu)) ||
            (env.config->cpus_given && !cpuset_has(&env.config->cpus, (int)cpu)))
            continue;
        install_part(loan, lend_part_on(&loan->counter, cpu), (uint32_t)cpu, counters);
    }
    program_install((uint32_t)cpu, counters);
}

static void note_change(void)
{
    changed = true;
    env.wake();
}

struct loan *loan_join(struct counter *user)
{
    struct loan *loan = find(user->event);

    if (loan == NULL) {
        loan = mem_alloc(1, sizeof(*loan));
        loan->counter = on_host(user);
        (void)list_terms(loan, user->event);
        list_append(&loans, loan);
        lend_start(&loan->counter, install_on);
        note_change();
    }
    list_append(&loan->users, user);
    loan->users_in[user->target->scope]++;
    loan_update(loan, user, true, false);
    return loan;
}

static void follow_sweeps(struct loan *loan)
{
    if (loan->counter.sweep == (loan->firm_users == 0))
        return;
    loan->counter.sweep = loan->firm_users == 0;
    lend_update(&loan->counter, true);
}

void loan_update(struct loan *loan, const struct counter *user, bool was_sweep, bool urgent)
{
    struct counter *own = &loan->counter;

    loan->firm_users = loan->firm_users + was_sweep - user->sweep;
    follow_sweeps(loan);
    if (user->requests[0] > own->requests[0]) {
        memmove(own->requests + 1, own->requests, sizeof(own->requests) - sizeof(uint64_t));
        own->requests[0] = user->requests[0];
        own->braces = user->braces != 0 || urgent ? user->braces : own->braces;
        lend_update(own, urgent);
    }
}

void loan_leave(struct loan *loan, const struct counter *user, bool was_sweep)
{
    list_remove(&loan->users, user);
    loan->firm_users -= !was_sweep;
    if (--loan->users_in[user->target->scope] == 0)
        loan->since[user->target->scope] = 0;
    if (loan->users.count > 0) {
        follow_sweeps(loan);
        return;
    }
    for (size_t t = 0; loan->placed && t < loan->term_count; t++)
        slots_taken &= ~(1U << loan->terms[t].slot);
    list_remove(&loans, loan);
    lend_stop(&loan->counter);
    list_clear(&loan->users);
    free(loan);
    note_change();
}

enum sample_state loan_read(struct loan *loan, const struct freshness *fresh)
{
    if (loan->read_in != fresh->round)
        lend_read(&loan->counter, fresh);
    loan->read_in = fresh->round;
    return loan->placed && !changed ? loan->counter.sample.state : SAMPLE_STARTING;
}

int loan_explain(const struct loan *loan, struct reason *why)
{
    return lend_explain(&loan->counter, why);
}

size_t loan_turns(const struct loan *loan)
{
    return lend_turns(&loan->counter);
}

static void evict_sweeps(void)
{
    for (size_t i = loans.count; i-- > 0 && slots_wanted(NULL, true) > SLOTS;) {
        struct loan *loan = loans.items[i];

        if (loan->firm_users == 0)
            on_failure(&loan->counter, -EBUSY, SWEEP_GAVE_WAY);
    }
}

void loans_install(void)
{
    if (!changed)
        return;
    evict_sweeps();
    for (size_t i = 0; i < loans.count; i++) {
        struct loan *loan = loans.items[i];

        for (size_t t = 0; !loan->placed && t < loan->term_count; t++) {
            loan->terms[t].slot = (unsigned)__builtin_ctz(~slots_taken);
            assert(loan->terms[t].slot < SLOTS);
            slots_taken |= 1U << loan->terms[t].slot;
        }
        loan->placed = true;
    }
    for (uint32_t cpu = 0; cpu < program_cpu_count(); cpu++)
        install_on(cpu);
    changed = false;
}

void loans_fail(int error, const char *reason)
{
    while (loans.count > 0)
        on_failure(loans.items[loans.count - 1], error, reason);
}

void loans_reinstall(void)
{
    changed = true;
}

void loans_finish(void)
{
    assert(loans.count == 0);
    list_clear(&loans);
}
