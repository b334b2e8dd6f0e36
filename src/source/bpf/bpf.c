#include "source/bpf/bpf.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include <pcp/pmapi.h>

#include "base/clock.h"
#include "base/deadline.h"
#include "base/memory.h"
#include "source/bpf/cgroup_accounts.h"
#include "source/bpf/loader.h"
#include "source/bpf/program.h"
#include "source/bpf/task_accounts.h"
#include "source/perf/lend.h"

#define WARNING_PAUSE (60 * SECOND)
/* Names that are asked for after a fetch should be those of its values. */
#define LIST_AGE (500 * MILLISECOND)
#define IDLE_LIST_LIFE (10 * SECOND)

enum {
    /* The other half of LEVELS is for what lies above the root of the agent's cgroup namespace. */
    DEEPEST_CGROUP = LEVELS / 2
};

/* A counter's `data`. */
struct user {
    struct loan *loan;
    struct cgroup_account *cgroup; /* NULL unless its target is one */
    bool sweep;                    /* as the loan knows it */
    bool loan_is_at_fault;         /* for a sample that is not valid */
    uint64_t enabled_before;
    uint64_t running_before;
    size_t value_room;
};

static uint64_t collected_at;
static uint64_t collected_in;           /* the round */
static uint64_t listed_at[SCOPE_COUNT]; /* when /proc was read for a scope that nobody counts */
static struct reason attach_failure;    /* "" unless attaching has failed for good */

static void init(void)
{
    attach_failure.text[0] = '\0';
    if (env.background)
        loader_start(env.config->bpf_rows);
    else
        loader_refuse("only the daemon, pmdapapi, loads the BPF program, and not the DSO");
}

static int check_loaded(struct reason *why)
{
    const struct loaded *loaded = loader_result();

    if (attach_failure.text[0] != '\0')
        return reason_set(why, -EOPNOTSUPP, "%s", attach_failure.text);
    return loaded->error < 0 ? reason_set(why, loaded->error, "%s", loaded->why.text) : 0;
}

static char *describe(const char **heading)
{
    struct reason why;
    bool cgroups_too = env.config->cgroup_source != CGROUP_SOURCE_PERF;

    *heading = "BPF:";
    if (check_loaded(&why) == 0)
        return mem_printf("loads; it counts %sprocesses, threads and commands",
                          cgroups_too ? "cgroups, " : "");
    return mem_printf("%s; so there are no values for all processes, threads and commands, and %s",
                      why.text,
                      env.config->cgroup_source == CGROUP_SOURCE_BPF
                          ? "none for cgroups"
                          : "cgroups take a descriptor for each event and CPU");
}

static int serves(const struct event *event, enum scope scope, struct reason *why)
{
    if (event->part_count == 0 ||
        !(scope_has_tasks(scope) ||
          (scope == SCOPE_CGROUP && env.config->cgroup_source != CGROUP_SOURCE_PERF)))
        return 0;

    int error = lend_check(event, why);

    if (error == 0)
        error = check_loaded(why);
    /* While it loads, the perf source is not to take its place. */
    return error == 0 || error == PM_ERR_AGAIN ? 1 : error;
}

static size_t depth_of(const char *path)
{
    size_t depth = 0;

    for (; *path != '\0'; path++)
        depth += *path == '/';
    return depth;
}

static int admit(const struct counter *candidate, struct reason *why)
{
    const struct cgroup *cgroup = candidate->target->cgroup;
    int error = check_loaded(why);

    if (error == 0 && cgroup != NULL && depth_of(cgroup->path) > DEEPEST_CGROUP)
        return reason_set(why, -EXFULL, "BPF counts no cgroup that lies more than %d levels deep",
                          DEEPEST_CGROUP);
    return error < 0 ? error : loan_admit(candidate, why);
}

static bool is_wanted(enum scope scope)
{
    const struct list *loans = loans_all();

    for (size_t i = 0; i < loans->count; i++) {
        if (((const struct loan *)loans->items[i])->users_in[scope] > 0)
            return true;
    }
    return false;
}

static void take_row(const struct row_key *key, const struct row *row)
{
    cgroup_accounts_take_row(row);
    task_accounts_take_row(key, row);
}

static void take_notice(const struct notice *notice)
{
    if (is_wanted(SCOPE_CGROUP))
        cgroup_accounts_take_notice(notice);
}

static void report(const struct losses *losses, uint64_t now)
{
    static uint64_t warned_at;

    env.unseen_switches += losses->switches;
    env.lost += losses->tasks + losses->rows + losses->notices;
    if (losses->tasks + losses->rows + losses->notices == 0 ||
        (warned_at != 0 && now < warned_at + WARNING_PAUSE))
        return;
    warned_at = now;
    log_warning("the kernel's tables filled before the agent could empty them: %" PRIu64
                " time slices lost their task, %" PRIu64 " also their cgroup, and %" PRIu64
                " notices of cgroups were lost; the counts concerned start again, and [limits] "
                "bpf_rows makes more room",
                losses->tasks, losses->rows, losses->notices);
}

static void collect(void)
{
    program_follow((is_wanted(SCOPE_PERPROCESS) ? FOLLOW_PROCESSES : 0) |
                   (is_wanted(SCOPE_PERTHREAD) ? FOLLOW_THREADS : 0) |
                   (is_wanted(SCOPE_PERCOMMAND) ? FOLLOW_COMMANDS : 0));

    accounts_follow_loans();

    uint64_t now = clock_now();
    struct losses losses = program_collect();

    env.reads++;
    accounts_settle(now - collected_at, now);
    collected_at = now;
    if (losses.rows > 0)
        cgroup_accounts_restart();
    task_accounts_settle(now, losses.tasks + losses.rows > 0);
    report(&losses, now);
}

static void start(struct counter *counter)
{
    struct user *user = mem_alloc(1, sizeof(*user));

    counter->data = user;
    counter->sample.engine = "bpf";
    user->sweep = counter->sweep;
    user->loan = loan_join(counter);
    user->loan_is_at_fault = true;
    if (counter->target->cgroup == NULL)
        return;
    user->cgroup = cgroup_account_get(counter->target->cgroup->inode);
    user->cgroup->claimed = true;

    struct balance balance = account_balance(&user->cgroup->account, user->loan);

    /* An earlier counter may have had these times. */
    if (counter->past.starts > 1) {
        user->enabled_before = balance.enabled;
        user->running_before = balance.running;
    }
}

static void update(struct counter *counter, bool urgent)
{
    struct user *user = counter->data;

    loan_update(user->loan, counter, user->sweep, urgent);
    user->sweep = counter->sweep;
}

static void stop(struct counter *counter)
{
    struct user *user = counter->data;
    enum scope scope = counter->target->scope;

    loan_leave(user->loan, counter, user->sweep);
    if (user->cgroup != NULL)
        cgroup_account_put(user->cgroup);
    if (scope_has_tasks(scope) && !is_wanted(scope)) {
        task_accounts_clear(scope);
        if (program_is_attached())
            collect();
    }
    free(counter->sample.values);
    free(user);
}

/* What the tables hold by now covers only some of the time, so the scope gets none of it. */
static void begin(struct loan *loan, enum scope scope)
{
    collect();
    loan->since[scope] = collected_at;
    loan->epoch[scope] = sample_epoch();
    accounts_follow_loans();
    if (scope_has_tasks(scope) && !task_accounts_are_followed(scope)) {
        listed_at[scope] = 0;
        task_accounts_reset(scope, true);
        env.wake();
    }
}

static void read_cgroup(struct counter *counter, const struct user *user)
{
    struct cgroup_account *cgroup = user->cgroup;
    struct sample *sample = &counter->sample;

    if (counter->target->ended)
        account_end(&cgroup->account);

    struct balance balance = account_balance(&cgroup->account, user->loan);

    /* Zero would be no final value for one that lost rows after its last use. */
    sample->state = counter->target->ended && cgroup->lost && balance.total == 0 ? SAMPLE_STARVED
                                                                                 : balance.state;
    sample->total = balance.total;
    sample->epoch = balance.epoch;
    sample->time_enabled = balance.enabled - user->enabled_before;
    sample->time_running = balance.running - user->running_before;
    sample->complete =
        cgroup->made_at >= user->loan->since[SCOPE_CGROUP] && !cgroup->lost && !balance.restarted;
    counter->target->user_seen = cgroup->user_seen;
    counter->target->made_at = cgroup->made_at;
}

static void read_counter(struct counter *counter, const struct freshness *fresh)
{
    struct user *user = counter->data;
    struct loan *loan = user->loan;
    const struct sample *lent = &loan->counter.sample;
    struct sample *sample = &counter->sample;
    enum scope scope = counter->target->scope;

    sample->state = loan_read(loan, fresh);
    if (loan->since[scope] == 0 && sample->state == SAMPLE_VALID) {
        begin(loan, scope);
        collected_in = fresh->round;
        user->enabled_before = user->cgroup == NULL ? lent->time_enabled : 0;
        user->running_before = user->cgroup == NULL ? lent->time_running : 0;
    }
    /* Once it has begun, each account knows of its own turns, and one that has ended needs none. */
    user->loan_is_at_fault = loan->since[scope] == 0 ||
                             (!counter->target->ended &&
                              (sample->state == SAMPLE_STARTING ||
                               sample->state == SAMPLE_STARVED || sample->state == SAMPLE_FAILED));
    if (user->loan_is_at_fault)
        return;
    if (collected_in != fresh->round && collected_at <= fresh->since)
        collect();
    collected_in = fresh->round;
    if (user->cgroup != NULL) {
        read_cgroup(counter, user);
        return;
    }
    sample->state = SAMPLE_VALID;
    sample->epoch = loan->epoch[scope];
    if (scope_has_tasks(scope)) {
        sample->time_enabled = lent->time_enabled - user->enabled_before;
        sample->time_running = lent->time_running - user->running_before;
    }
}

static void split(struct counter *counter)
{
    struct user *user = counter->data;
    struct sample *sample = &counter->sample;
    enum scope scope = counter->target->scope;
    const struct list *tasks = &env.tasks[scope];

    if (tasks->count > user->value_room) {
        user->value_room = tasks->count + tasks->count / 4;
        sample->values = mem_resize(sample->values, user->value_room, sizeof(*sample->values));
    }
    sample->value_count = 0;
    for (size_t i = 0; i < tasks->count; i++) {
        const struct task_account *task = tasks->items[i];
        struct balance balance = account_balance(&task->account, user->loan);

        if (task->task.ended && task->charged_at < user->loan->since[scope])
            continue;
        sample->values[sample->value_count++] = (struct sample_value){
            .instance = task->task.instance,
            .present = balance.state == SAMPLE_VALID,
            .value = balance.total,
            .epoch = balance.epoch,
            .task = &task->task,
        };
    }
}

static int explain(const struct counter *counter, struct reason *why)
{
    const struct user *user = counter->data;
    enum sample_state lent = user->loan->counter.sample.state;

    if (user->loan_is_at_fault && (lent == counter->sample.state || lent != SAMPLE_VALID))
        return loan_explain(user->loan, why);
    switch (counter->sample.state) {
    case SAMPLE_STARTING:
        return reason_set(why, PM_ERR_AGAIN, "its BPF program is still being attached");
    case SAMPLE_STARVED:
        return reason_set(why, -EBUSY,
                          "starved: the cgroup ran for over a second without a counter");
    case SAMPLE_FAILED:
        return reason_set(why, -ERANGE, DIFFERENCE_FALLS);
    default:
        return reason_set(why, -EBUSY,
                          "it is waiting for turns on the counters: a cgroup has not yet run long "
                          "enough with one for an estimate");
    }
}

/* Some clients only ever ask for the instances that there were before their first fetch. */
static void list_tasks(enum scope scope)
{
    uint64_t now = clock_now();

    if (task_accounts_are_followed(scope)) {
        if (now > collected_at + LIST_AGE)
            collect();
    } else if (check_loaded(NULL) == 0 && now > listed_at[scope] + LIST_AGE) {
        task_accounts_reset(scope, false);
        listed_at[scope] = clock_now();
        env.wake();
    }
}

static uint64_t work_on_tasks(enum work kind)
{
    uint64_t due = NEVER;

    for (enum scope scope = SCOPE_PERPROCESS; scope < SCOPE_COUNT; scope++) {
        uint64_t expiry = listed_at[scope] != 0 ? listed_at[scope] + IDLE_LIST_LIFE : NEVER;

        if (task_accounts_are_followed(scope) && !task_accounts_scan(scope))
            return 0;
        if (kind == WORK_IN_BACKGROUND && expiry <= clock_now()) {
            task_accounts_clear(scope);
            listed_at[scope] = 0;
        } else if (kind == WORK_IN_BACKGROUND && expiry < due) {
            due = expiry;
        }
    }
    return due;
}

static void attach(void)
{
    static const struct program_listener listener = {take_row, take_notice, collect};
    struct reason why;
    int error = program_attach(&listener, &why);

    collected_at = clock_now();
    loans_reinstall();
    if (error == -EOPNOTSUPP) {
        attach_failure = why;
        log_warning("%s", why.text);
    }
    /* The core starts them again, with whichever source serves them now. */
    if (error < 0)
        loans_fail(error == -EMFILE ? error : -EBUSY, why.text);
}

static uint64_t work(enum work kind)
{
    if (loans_all()->count > 0 && !program_is_attached())
        attach();
    if (loans_all()->count > 0)
        loans_install();
    if (loans_all()->count == 0 && program_is_attached() && kind != WORK_FOR_FETCH) {
        program_detach();
        cgroup_accounts_finish();
    }

    uint64_t tasks = work_on_tasks(kind);
    uint64_t cgroups = kind == WORK_IN_BACKGROUND ? cgroup_accounts_work() : NEVER;

    return tasks < cgroups ? tasks : cgroups;
}

static void finish(void)
{
    if (program_is_attached())
        program_detach();
    cgroup_accounts_finish();
    for (enum scope scope = SCOPE_PERPROCESS; scope < SCOPE_COUNT; scope++) {
        task_accounts_clear(scope);
        listed_at[scope] = 0;
    }
    accounts_finish();
    loans_finish();
    loader_finish();
}

const struct source bpf_source = {
    .init = init,
    .configure = loans_reinstall,
    .serves = serves,
    .admit = admit,
    .start = start,
    .update = update,
    .stop = stop,
    .read = read_counter,
    .split = split,
    .explain = explain,
    .list_tasks = list_tasks,
    .describe = describe,
    .work = work,
    .finish = finish,
};
