#include "pmda/fetch.h"

#include <stdlib.h>

#include "base/deadline.h"
#include "base/memory.h"
#include "core/counter.h"
#include "event/catalog.h"
#include "pmda/access.h"
#include "pmda/counts.h"
#include "pmda/fleet.h"
#include "pmda/gaps.h"
#include "pmda/instances.h"
#include "pmda/states.h"
#include "pmda/targets.h"
#include "pmda/values.h"

enum {
    WANT_LIMIT = 300000,     /* pairs of an event and a cgroup or process in one fetch */
    ANSWER_LIMIT = 32 << 20, /* bytes, past which no further metric is answered */
    REPEAT_LIMIT = 1 << 20,  /* the same for metrics that the fetch names again */
    LARGE_FETCH = 2048,      /* metrics */
};

/* One metric of the fetch. */
struct item {
    const struct fixed *fixed;
    const struct event *event; /* NULL once it is refused, since nothing may hold it */
    bool is_event;
    const struct item *first; /* of the same PMID, if this repeats it */
    enum view view;
    struct scoped_event *scoped;
    size_t first_want;
    size_t want_count;
    int error;
};

/* Kept from one fetch to the next, so that a steady fetch allocates nothing. */
static struct {
    struct item *items;
    size_t item_room;
    struct map positions; /* by PMID + 1; left over from earlier fetches too */
    struct want *wants;
    size_t want_count;
    size_t want_room;
    /* Each kind of target is looked at once in a fetch. */
    bool refreshed[SCOPE_COUNT];
    int trouble[SCOPE_COUNT];
    struct reason why[SCOPE_COUNT];
} work;

static void refresh_once(const struct session *session, enum scope scope)
{
    if (!work.refreshed[scope])
        work.trouble[scope] = instances_refresh(session, scope_serial(scope), &work.why[scope]);
    work.refreshed[scope] = true;
}

/* For a client in a container, the host's views show that container. */
static enum scope scope_for(const struct session *session, enum view view)
{
    enum scope scope = view_scope(view);

    return scope == SCOPE_HOST && session->container != NULL ? SCOPE_CGROUP : scope;
}

static void refuse(const struct session *session, struct item *item, int error, const char *reason,
                   bool private)
{
    item->error =
        core_refuse(session, scope_for(session, item->view), item->event, error, reason, private);
    if (error == PM_ERR_PERMISSION && private) {
        char *name = mem_printf("papi.%s.%s", view_name(item->view), item->event->name);

        fleet_note_refusal(session, name, reason);
        free(name);
    }
}

static void check_item(const struct session *session, struct item *item)
{
    enum scope scope = scope_for(session, item->view);
    struct reason why;
    int error = access_check_event(session, scope, item->event, &why);

    if (error < 0) {
        refuse(session, item, error, why.text, true);
        return;
    }
    catalog_probe(item->event);
    error = scoped_check(scope, item->event, &why);
    if (error == 0)
        error = metric_check(item->view, item->event, &why);
    if (error < 0) {
        refuse(session, item, error, why.text, !access_may_start(session, scope));
        return;
    }
    /* A counter of all tasks brings its own instances. */
    enum scope listed = scope_has_tasks(scope) ? SCOPE_HOST : scope;

    refresh_once(session, listed);
    if (work.trouble[listed] < 0) {
        refuse(session, item, work.trouble[listed], work.why[listed].text, false);
    } else if (session->container != NULL && access_container(session) == NULL) {
        (void)reason_set(&why, 0, "no container here has the name or id \"%s\"",
                         session->container);
        refuse(session, item, PM_ERR_NOCONTAINER, why.text, true);
    } else {
        item->scoped = scoped_of(scope, item->event);
    }
}

static bool is_gone(const struct target *target, const struct scoped_event *scoped)
{
    return target->ended && target->scope == SCOPE_CGROUP && counter_find(target, scoped) == NULL;
}

static void add_wants(const struct session *session, const pmProfile *profile, struct item *item)
{
    enum scope scope = item->scoped->scope;
    const struct list *targets = &env.targets[scope];
    bool profiled = item->view == VIEW_CGROUP || item->view == VIEW_PROC;
    pmInDom indom = scope_indom(scope);
    bool may_start = access_may_start(session, scope);

    if (work.want_count > WANT_LIMIT || deadline_long_passed()) {
        refuse(session, item, work.want_count > WANT_LIMIT ? PM_ERR_TOOBIG : PM_ERR_AGAIN,
               "the fetch asks for too much at once: ask for fewer events or instances", true);
        return;
    }
    if (work.want_count + targets->count > work.want_room) {
        work.want_room = 2 * (work.want_count + targets->count);
        work.wants = mem_resize(work.wants, work.want_room, sizeof(struct want));
    }
    item->first_want = work.want_count;
    for (size_t i = 0; i < targets->count; i++) {
        struct target *target = targets->items[i];

        if (access_sees(session, target) && !is_gone(target, item->scoped) &&
            (!profiled || profile_has(profile, indom, target->instance)))
            work.wants[work.want_count++] =
                (struct want){.scoped = item->scoped,
                              .target = target,
                              .may_start = may_start,
                              .split = !profiled && item->view != VIEW_SYSTEM};
    }
    item->want_count = work.want_count - item->first_want;
    /* Who asks for every cgroup also wants those that are still to come. */
    if (item->view == VIEW_CGROUP && may_start && session->container == NULL &&
        profile_has(profile, indom, INSTANCE_NEW_CGROUPS))
        work.wants[work.want_count++] =
            (struct want){.scoped = item->scoped,
                          .target = target_find(scope, INSTANCE_NEW_CGROUPS),
                          .may_start = true};
}

static void refresh_for(const struct session *session, const struct fixed *metric)
{
    enum scope scope = serial_scope(metric->serial);

    if (scope != SCOPE_HOST && (!scope_has_tasks(scope) || counters_running(scope) > 0))
        refresh_once(session, scope);
    if (metric->of_task == write_task_cgroup && counters_running(scope) > 0)
        refresh_once(session, SCOPE_CGROUP);
}

static void classify(const struct session *session, const pmID *pmids, int position)
{
    struct item *item = &work.items[position];
    uintptr_t earlier = (uintptr_t)map_get(&work.positions, (uint64_t)pmids[position] + 1);
    struct metric metric;

    *item = (struct item){0};
    if (earlier > 0 && earlier <= (uintptr_t)position && pmids[earlier - 1] == pmids[position]) {
        item->first = &work.items[earlier - 1];
        return;
    }
    map_put(&work.positions, (uint64_t)pmids[position] + 1, (void *)(uintptr_t)(position + 1));
    if (deadline_long_passed()) {
        item->error = PM_ERR_AGAIN;
        return;
    }
    item->event = metric_of(pmids[position], &metric);
    item->is_event = item->event != NULL;
    item->view = metric.view;
    if (item->is_event) {
        check_item(session, item);
        item->event = item->error == 0 ? item->event : NULL;
        (void)catalog_trim(false);
        return;
    }
    item->fixed = fixed_by_pmid(pmids[position]);
    if (item->fixed == NULL)
        item->error = PM_ERR_PMID;
    else
        refresh_for(session, item->fixed);
}

static pmValueSet *event_values(const struct query *query, struct item *item)
{
    const struct want *wants = item->want_count > 0 ? work.wants + item->first_want : NULL;
    pmValueSet *set =
        counts_values(query, item->view, item->event, wants, item->want_count, item->error);
    bool idle =
        set->numval == 0 && item->want_count > 0 && !wants->may_start && core.auto_enable > 0;

    for (size_t i = 0; idle && i < item->want_count; i++)
        idle = wants[i].sample == NULL;
    if (idle) {
        refuse(query->session, item, PM_ERR_PERMISSION,
               "it is not being counted, and this client may not start it: ask root to enable it",
               true);
        set->numval = PM_ERR_PERMISSION;
    }
    return set;
}

static pmValueSet *values_of(const struct query *query, struct item *item)
{
    if (values_size() > ANSWER_LIMIT)
        return values_none(query->pmid, PM_ERR_TOOBIG);
    if (item->is_event)
        return event_values(query, item);
    if (item->fixed == NULL)
        return values_none(query->pmid, item->error);
    return deadline_long_passed() ? values_none(query->pmid, PM_ERR_AGAIN)
                                  : fixed_fetch(item->fixed, query);
}

static uint64_t signature_of(const pmID *pmids, int count)
{
    uint64_t hash = 0;

    for (int i = 0; i < count; i++)
        hash = (hash + pmids[i]) * UINT64_C(0x100000001b3);
    return hash << 1 | 1;
}

pmdaResult *fetch_answer(struct session *session, const pmProfile *profile, const pmID *pmids,
                         int count)
{
    uint64_t began = clock_now();
    pmdaResult *result = values_begin(count);
    pmValueSet **sets = result->vset;

    if ((size_t)count > work.item_room) {
        work.item_room = (size_t)count;
        work.items = mem_resize(work.items, work.item_room, sizeof(struct item));
    }
    if (work.positions.count > 4 * LARGE_FETCH)
        map_clear(&work.positions);
    work.want_count = 0;
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        work.refreshed[scope] = false;
    /* Refreshing frees targets, so all of it is done before any want points at one. */
    for (int i = 0; i < count; i++)
        classify(session, pmids, i);
    for (int i = 0; i < count; i++) {
        if (work.items[i].event != NULL && work.items[i].error == 0)
            add_wants(session, profile, &work.items[i]);
    }
    if (work.want_count > 0)
        core_fetch(session, work.wants, work.want_count, signature_of(pmids, count));

    /* Events first: the other metrics may read counters again, or look for new targets. */
    states_begin_fetch();
    for (int events = 1; events >= 0; events--) {
        for (int i = 0; i < count; i++) {
            if (work.items[i].is_event == events && work.items[i].first == NULL)
                sets[i] = values_of(&(struct query){session, pmids[i], profile}, &work.items[i]);
        }
    }

    size_t limit = values_size() + REPEAT_LIMIT;

    for (int i = 0; i < count; i++) {
        if (work.items[i].first != NULL)
            sets[i] = values_size() < limit ? values_copy(sets[work.items[i].first - work.items])
                                            : values_none(pmids[i], PM_ERR_TOOBIG);
    }
    /* This is where an agent tells pmcd of changes. */
    if (core.labels_changed)
        result->timestamp.tv_sec = PMCD_LABEL_CHANGE;
    core.labels_changed = false;
    core.fetches++;
    core.fetch_time += clock_now() - began;
    return result;
}

bool fetch_trim(void)
{
    if (work.item_room < LARGE_FETCH && work.want_room < 8 * LARGE_FETCH &&
        values_size() < REPEAT_LIMIT)
        return false;
    fetch_finish();
    values_finish();
    return true;
}

void fetch_finish(void)
{
    map_clear(&work.positions);
    gaps_finish();
    free(work.items);
    free(work.wants);
    work.items = NULL;
    work.wants = NULL;
    work.item_room = work.want_room = 0;
}
