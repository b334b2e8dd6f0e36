#include "core/cgroup_facts.h"

#include "base/deadline.h"
#include "host/container.h"
#include "host/user_names.h"

#define FIRST_PAUSE (20 * MILLISECOND)

enum {
    LONGEST_PAUSE = 9, /* doublings */
    SURVEYS_WATCHED = 8,
};

static void on_timer(void);
static struct timer timer = {.fire = on_timer};

static void set_user(struct cgroup_target *cgroup, uid_t user)
{
    cgroup->has_user = true;
    cgroup->user = user;
}

/* A job that seems to be root's may only not have begun.  A directory can change hands. */
static bool is_settled(const struct cgroup_target *cgroup)
{
    const struct container *container = &cgroup->target.cgroup->container;

    return cgroup->has_user && cgroup->user != 0 && container->job != NULL &&
           cgroup->start_time != 0;
}

static void survey(struct cgroup_target *cgroup, uint64_t now)
{
    const struct cgroup *own = cgroup->target.cgroup;
    bool lacks_start = cgroup->start_time == 0 && container_is_one(&own->container);
    struct cgroup_survey found = cgroup_survey(own, lacks_start || own->container.job != NULL);

    if (found.has_user && (own->container.job == NULL || !cgroup->has_user || cgroup->user == 0))
        set_user(cgroup, found.user);
    if (lacks_start)
        cgroup->start_time = found.started_at;
    cgroup->survey_due =
        now + (FIRST_PAUSE << (cgroup->surveys < LONGEST_PAUSE ? cgroup->surveys : LONGEST_PAUSE));
    cgroup->surveys++;
}

void cgroup_facts_learn(struct target *target)
{
    struct cgroup_target *cgroup = as_cgroup(target);
    uint64_t made_at = target->made_at != 0 ? target->made_at : target->cgroup->made_at;
    uint64_t now = clock_now();

    if (made_at != cgroup->made_at)
        cgroup->start_time = clock_wall(made_at);
    cgroup->made_at = made_at;
    if (target->cgroup->container.job != NULL && target->user_seen != 0 &&
        (!cgroup->has_user || cgroup->user == 0))
        set_user(cgroup, target->user_seen);
    if (!is_settled(cgroup) && now >= cgroup->survey_due)
        survey(cgroup, now);
}

void cgroup_facts_learn_all(bool only_containers)
{
    const struct list *targets = &env.targets[SCOPE_CGROUP];

    for (size_t i = 0; i < targets->count && !deadline_passed(); i++) {
        struct target *target = targets->items[i];

        if (target->cgroup != NULL &&
            (!only_containers || container_is_one(&target->cgroup->container)))
            cgroup_facts_learn(target);
    }
}

void cgroup_facts_name_users(bool only_jobs)
{
    const struct list *targets = &env.targets[SCOPE_CGROUP];

    for (size_t i = 0; i < targets->count; i++) {
        struct target *target = targets->items[i];

        if (target->cgroup == NULL || (only_jobs && target->cgroup->container.job == NULL))
            continue;
        if (only_jobs && !deadline_passed())
            cgroup_facts_learn(target);
        if (as_cgroup(target)->has_user)
            (void)user_name_of(as_cgroup(target)->user);
    }
    user_names_await();
}

static bool is_watched(const struct target *target)
{
    return target->cgroup != NULL && !target->ended && target->cgroup->made_at != 0 &&
           container_is_one(&target->cgroup->container) &&
           as_cgroup(target)->surveys < SURVEYS_WATCHED && !is_settled(as_cgroup(target));
}

void cgroup_facts_watch(struct target *target)
{
    if (!is_watched(target))
        return;
    cgroup_facts_learn(target);
    timer_set_by(&timer, as_cgroup(target)->survey_due);
}

static void on_timer(void)
{
    const struct list *targets = &env.targets[SCOPE_CGROUP];

    for (size_t i = 0; i < targets->count; i++) {
        if (!is_watched(targets->items[i]))
            continue;
        if (!deadline_passed())
            cgroup_facts_learn(targets->items[i]);
        timer_set_by(&timer, as_cgroup(targets->items[i])->survey_due);
    }
}

void cgroup_facts_finish(void)
{
    timer_set(&timer, NEVER);
    user_names_finish();
}
