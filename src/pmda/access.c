#include "pmda/access.h"

#include <pwd.h>

#include "core/cgroup_facts.h"
#include "core/counter.h"
#include "core/define.h"
#include "event/temporary.h"
#include "host/kernel.h"
#include "host/tasks.h"
#include "pmda/pcp.h"

enum {
    ANY_PROCESSES = RIGHT_OWN_PROCESSES | RIGHT_ALL_PROCESSES
};

static uid_t pcp_uid = NO_USER;
/* What has been looked up for the request in hand. */
static struct {
    bool container_known;
    bool has_container;
    int container; /* its instance, since the request may outlast the target */
    bool owns_known;
    bool owns;
} request;

void access_start(void)
{
    char *name = NULL;

    (void)pmGetUsername(&name);

    const struct passwd *user = getpwnam(name);

    pcp_uid = user != NULL ? user->pw_uid : NO_USER;
}

unsigned access_rights(uid_t uid)
{
    if (uid == NO_USER)
        return env.config->remote_rights & ~(unsigned)RIGHT_OWN_PROCESSES;
    if (uid == 0)
        return RIGHT_ALL;
    return uid == pcp_uid ? env.config->pcp_rights : env.config->user_rights;
}

bool access_is_pcp(uid_t uid)
{
    return uid == pcp_uid;
}

static bool owns_a_cgroup(const struct session *session)
{
    const struct list *targets = &env.targets[SCOPE_CGROUP];

    if (request.owns_known)
        return request.owns;
    request.owns_known = true;
    request.owns = false;
    /* Only then is there anything to read, and the list is up to date. */
    if (counters_running(SCOPE_CGROUP) > 0)
        cgroup_facts_learn_all(true);
    for (size_t i = 0; i < targets->count && !request.owns; i++)
        request.owns = target_owner(targets->items[i]) == session->uid;
    return request.owns;
}

bool access_may_read(const struct session *session, enum scope scope)
{
    static const unsigned needed[SCOPE_COUNT] = {RIGHT_READ,    RIGHT_READ_CGROUPS,
                                                 ANY_PROCESSES, ANY_PROCESSES,
                                                 ANY_PROCESSES, RIGHT_ALL_PROCESSES};

    return (session->rights & needed[scope]) != 0 ||
           (scope == SCOPE_CGROUP && (session->rights & RIGHT_OWN_PROCESSES) &&
            session->uid != NO_USER && owns_a_cgroup(session));
}

bool access_may_start(const struct session *session, enum scope scope)
{
    static const unsigned needed[SCOPE_COUNT] = {RIGHT_START,       RIGHT_START_CGROUPS,
                                                 ANY_PROCESSES,     RIGHT_START_TASKS,
                                                 RIGHT_START_TASKS, RIGHT_START_TASKS};

    return (session->rights & needed[scope]) != 0;
}

bool access_sees_only_own(const struct session *session, enum scope scope)
{
    return scope == SCOPE_CGROUP ? !(session->rights & RIGHT_READ_CGROUPS)
                                 : scope != SCOPE_HOST && session->limited;
}

int access_check_event(const struct session *session, enum scope scope, const struct event *event,
                       struct reason *why)
{
    static const char *const scopes[SCOPE_COUNT] = {
        "host-wide events",  "cgroups' events",
        "processes' events", "processes' events",
        "threads' events",   "commands' events, which take in other users' processes"};

    if (!access_may_read(session, scope))
        return reason_set(why, PM_ERR_PERMISSION,
                          "this client may not read %s: see [access] in the agent's config",
                          scopes[scope]);
    if (event->class == EVENT_PROVIDED && !(session->rights & RIGHT_COMPONENTS))
        return reason_set(why, PM_ERR_PERMISSION,
                          "this client may not read components' events: see [access] in the "
                          "agent's config");
    /* Its id will be another event's, so it must not get into an archive. */
    if (temporary_by_id(event->id) != NULL && !define_has(session, event->id))
        return reason_set(why, PM_ERR_PERMISSION, "it is another client's temporary event");
    if (scope != SCOPE_PROCESS || !session->limited)
        return 0;
    if (event->shows_others)
        return reason_set(why, PM_ERR_PERMISSION,
                          "it can tell of the kernel or of other tasks: for their processes, users "
                          "may count software events, and a core's events without any=1");
    if (!event->user_only && !event->clock && kernel_paranoid() > 1)
        return reason_set(why, PM_ERR_PERMISSION,
                          "users may not count kernel mode while kernel.perf_event_paranoid is "
                          "above 1%s",
                          event->user || event->mode == MODE_KERNEL
                              ? ": ask for the user.* form of the event"
                          : event->kernel ? ", and this event only happens there"
                                          : "");
    return 0;
}

void access_forget(void)
{
    request.container_known = request.owns_known = false;
}

struct target *access_container(const struct session *session)
{
    if (session->container == NULL)
        return NULL;
    if (!request.container_known) {
        const struct cgroup *cgroup = cgroups_find_container(session->container);

        request.has_container = cgroup != NULL;
        request.container = cgroup != NULL ? ((const struct target *)cgroup->owner)->instance : 0;
        request.container_known = true;
    }
    return request.has_container ? target_find(SCOPE_CGROUP, request.container) : NULL;
}

bool access_sees(const struct session *session, const struct target *target)
{
    if (target->instance == INSTANCE_NEW_CGROUPS || !access_may_read(session, target->scope))
        return false;
    if (scope_has_tasks(target->scope))
        return true;
    if (session->container != NULL && target != access_container(session))
        return false;
    return !access_sees_only_own(session, target->scope) ||
           (session->uid != NO_USER && target_owner(target) == session->uid);
}

static bool ran_in(const struct task *task, const struct target *container)
{
    for (size_t i = 0; container != NULL && i < task->cgroup_count; i++) {
        if (task->cgroups[i] == container->cgroup->inode)
            return true;
    }
    return false;
}

bool access_sees_task(const struct session *session, enum scope scope, const struct task *task)
{
    if (session->container != NULL && !ran_in(task, access_container(session)))
        return false;
    if (!session->limited)
        return true;
    return scope != SCOPE_PERCOMMAND && session->uid != NO_USER && task->owner == session->uid &&
           (task->ended || !task_is_closed_to(task->instance, session->uid));
}
