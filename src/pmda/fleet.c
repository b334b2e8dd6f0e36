#include "pmda/fleet.h"

#include "base/memory.h"
#include "core/refusal.h"
#include "core/scoped_event.h"
#include "pmda/access.h"
#include "pmda/values.h"

void fleet_names(struct list *names)
{
    static const char *const states[] = {"time_enabled", "time_running", "starved"};
    const struct list *events = scoped_events();

    list_append(names, mem_strdup("papi.agent.fleet"));
    if (env.config->fleet_path == NULL)
        return;
    for (size_t i = 0; i < events->count; i++) {
        const struct scoped_event *scoped = events->items[i];

        if (!scoped->enabled || scoped->scope > SCOPE_CGROUP)
            continue;
        list_append(names, mem_printf("papi.%s", scoped->event->class == EVENT_PROVIDED
                                                     ? scoped->event->name
                                                     : scoped->name));
    }
    for (size_t i = 0; i < COUNT_OF(states); i++)
        list_append(names, mem_printf("papi.event.%s", states[i]));
}

pmValueSet *fleet_is_on(const struct query *query)
{
    pmValueSet *set = values_new(query->pmid, 1);

    if (env.config->fleet_path == NULL)
        fleet_note_refusal(
            query->session, "the events of " FLEET_NAME,
            "this host has no profile; `pcp papi fleet containers` or `hpc` turns one on");
    values_add_u32(set, PM_IN_NULL, env.config->fleet_path != NULL);
    return set;
}

void fleet_note_refusal(const struct session *session, const char *what, const char *reason)
{
    static uint64_t logged_at[2];
    bool remote = session->uid == NO_USER;
    struct reason why;

    if (!remote && !access_is_pcp(session->uid))
        return;
    (void)reason_set(&why, 0, "%s was refused %s: %s",
                     remote ? "a client without credentials, as pmproxy is without hostspec=local:,"
                            : "PCP's own user, as for pmlogger or pmproxy,",
                     what, reason);
    refusal_keep(0, remote ? "client.remote" : "client.pcp", PM_ERR_PERMISSION, why.text);
    if (logged_at[remote] == 0 || clock_now() - logged_at[remote] > LATELY) {
        logged_at[remote] = clock_now();
        log_info("%s", why.text);
    }
}
