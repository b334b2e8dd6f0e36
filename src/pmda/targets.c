#include "pmda/targets.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "core/cgroup_facts.h"
#include "core/cgroup_target.h"
#include "core/counter.h"
#include "host/user_names.h"
#include "pmda/access.h"
#include "pmda/values.h"

static void add_text(pmValueSet *set, int instance, const char *text)
{
    char escaped[1024];

    if (text == NULL)
        return;
    text_escape(escaped, sizeof(escaped), text, "\\");
    values_add_string(set, instance, escaped);
}

static void add_time(pmValueSet *set, int instance, uint64_t time)
{
    if (time != 0)
        values_add_double(set, instance, (double)time / (double)SECOND);
}

void write_events(pmValueSet *set, const struct target *target)
{
    uint32_t count = 0;

    for (size_t i = 0; i < target->counters.count; i++)
        count += ((const struct counter *)target->counters.items[i])->state == COUNTER_RUNNING;
    values_add_u32(set, target->instance, count);
}

void write_exited(pmValueSet *set, const struct target *target)
{
    values_add_u32(set, target->instance, target->ended);
}

void write_container(pmValueSet *set, const struct target *target)
{
    const struct container *container = &target->cgroup->container;
    const char *name = container->name != NULL ? container->name : container->id;
    char *in_pod = name != NULL && container->pod_name != NULL
                       ? mem_printf("%s/%s/%s", container->namespace, container->pod_name, name)
                       : NULL;

    add_text(set, target->instance, in_pod != NULL ? in_pod : name);
    free(in_pod);
}

void write_job(pmValueSet *set, const struct target *target)
{
    if (target->cgroup->container.step == NULL)
        add_text(set, target->instance, target->cgroup->container.job);
}

void write_step(pmValueSet *set, const struct target *target)
{
    const struct container *container = &target->cgroup->container;
    char *step =
        container->step != NULL ? mem_printf("%s.%s", container->job, container->step) : NULL;

    add_text(set, target->instance, step);
    free(step);
}

void write_uid(pmValueSet *set, const struct target *target)
{
    if (as_cgroup(target)->has_user)
        values_add_u32(set, target->instance, as_cgroup(target)->user);
}

void write_owner(pmValueSet *set, const struct target *target)
{
    if (as_cgroup(target)->has_user)
        add_text(set, target->instance, user_name_of(as_cgroup(target)->user));
}

void write_start_time(pmValueSet *set, const struct target *target)
{
    add_time(set, target->instance, as_cgroup(target)->start_time);
}

void write_end_time(pmValueSet *set, const struct target *target)
{
    add_time(set, target->instance, as_cgroup(target)->end_time);
}

void write_complete(pmValueSet *set, const struct target *target)
{
    struct buffer names = {0};

    for (size_t i = 0; i < target->counters.count; i++) {
        struct counter *counter = target->counters.items[i];

        if (counter_value(counter, false) != NULL && counter->sample.complete)
            buffer_printf(&names, "%s%s", names.length > 0 ? " " : "", counter->event->name);
    }
    values_add_string(set, target->instance, names.text != NULL ? names.text : "");
    free(names.text);
}

void write_coverage(pmValueSet *set, const struct target *target)
{
    double least = 2;

    for (size_t i = 0; i < target->counters.count; i++) {
        struct counter *counter = target->counters.items[i];
        uint64_t enabled = counter->past.time_enabled + counter->sample.time_enabled;
        uint64_t running = counter->past.time_running + counter->sample.time_running;
        double share = running < enabled ? (double)running / (double)enabled : 1;

        if (counter_value(counter, false) != NULL && share < least)
            least = share;
    }
    if (least <= 1)
        values_add_double(set, target->instance, least);
}

void write_task_exited(pmValueSet *set, const struct task *task)
{
    values_add_u32(set, task->instance, task->ended);
}

void write_task_pid(pmValueSet *set, const struct task *task)
{
    values_add_u32(set, task->instance, (uint32_t)task->pid);
}

void write_task_cgroup(pmValueSet *set, const struct task *task)
{
    const struct target *target = NULL;

    for (size_t i = task->cgroup_count; target == NULL && i-- > 0;)
        target = cgroup_target_of(task->cgroups[i]);
    if (task->cgroup_count > 0)
        values_add_string(set, task->instance, target != NULL ? target->name : "/");
}

void write_task_exits(pmValueSet *set, const struct task *task)
{
    values_add_u64(set, task->instance, task->exits);
}

static pmValueSet *of_targets(const struct fixed *metric, const struct query *query,
                              enum scope scope)
{
    const struct list *targets = &env.targets[scope];
    pmValueSet *set = values_new(query->pmid, targets->count);

    if (metric->of_target == write_uid || metric->of_target == write_owner ||
        metric->of_target == write_start_time)
        cgroup_facts_learn_all(false);
    if (metric->of_target == write_owner)
        cgroup_facts_name_users(false);
    for (size_t i = 0; i < targets->count; i++) {
        const struct target *target = targets->items[i];

        if (access_sees(query->session, target) &&
            profile_has(query->profile, scope_indom(scope), target->instance))
            metric->of_target(set, target);
    }
    return set;
}

/* While nothing is counted, nobody keeps these up to date. */
static pmValueSet *of_tasks(const struct fixed *metric, const struct query *query, enum scope scope)
{
    const struct list *tasks = &env.tasks[scope];

    if (counters_running(scope) == 0)
        return values_none(query->pmid, 0);

    pmValueSet *set = values_new(query->pmid, tasks->count);

    for (size_t i = 0; i < tasks->count; i++) {
        const struct task *task = tasks->items[i];

        if (profile_has(query->profile, scope_indom(scope), task->instance) &&
            access_sees_task(query->session, scope, task))
            metric->of_task(set, task);
    }
    return set;
}

pmValueSet *targets_values(const struct fixed *metric, const struct query *query)
{
    enum scope scope = serial_scope(metric->serial);

    if (!access_may_read(query->session, scope))
        return values_none(query->pmid, PM_ERR_PERMISSION);
    if (query->session->container != NULL && access_container(query->session) == NULL)
        return values_none(query->pmid, PM_ERR_NOCONTAINER);
    return (metric->of_task != NULL ? of_tasks : of_targets)(metric, query, scope);
}
