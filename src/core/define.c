#include "core/define.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <pcp/pmapi.h>

#include "base/deadline.h"
#include "base/memory.h"
#include "base/protocol.h"
#include "base/text.h"
#include "core/counter.h"
#include "core/entry.h"
#include "event/catalog.h"
#include "event/ids.h"
#include "event/members.h"
#include "event/temporary.h"

/* Of the 1,024 temporary events, for clients without the right `control`. */
enum {
    MOST_FOR_A_USER = 256,
    MOST_FOR_ALL_USERS = 768,
};

static struct list holders; /* the sessions that have temporary events */

bool define_has(const struct session *session, uint32_t id)
{
    return map_get(&session->temporaries, id) != NULL;
}

static void forget_unless_held(uint32_t id)
{
    const struct list *events = scoped_events();

    for (size_t i = 0; i < holders.count; i++) {
        if (define_has(holders.items[i], id))
            return;
    }
    for (size_t i = events->count; i-- > 0;) {
        struct scoped_event *scoped = events->items[i];

        if (scoped->event->id != id)
            continue;
        while (scoped->counters.count > 0)
            counter_remove(scoped->counters.items[scoped->counters.count - 1]);
        scoped_forget(scoped);
    }
    catalog_forget(id);
}

/* An event that several ranks of a job have counts once. */
static int check_quota(const struct session *session, uint32_t id, struct reason *why)
{
    struct map own = {0};
    struct map all = {0};

    for (size_t i = 0; i < holders.count; i++) {
        const struct session *other = holders.items[i];

        for (size_t k = 0; !(other->rights & RIGHT_CONTROL) && k < other->temporaries.capacity;
             k++) {
            uint64_t held = other->temporaries.slots[k].key;

            if (held != 0 && held != id)
                map_put(&all, held, &all);
            if (held != 0 && held != id && other->uid == session->uid)
                map_put(&own, held, &own);
        }
    }

    bool full = own.count >= MOST_FOR_A_USER || all.count >= MOST_FOR_ALL_USERS;

    map_clear(&own);
    map_clear(&all);
    return full ? reason_set(why, -EDQUOT,
                             "a user may have %d temporary events at a time, and all users %d",
                             MOST_FOR_A_USER, MOST_FOR_ALL_USERS)
                : 0;
}

static int hold(struct session *session, uint32_t id, struct reason *why)
{
    if (temporary_by_id(id) == NULL)
        return 0;
    if (!(session->rights & RIGHT_CONTROL) && check_quota(session, id, why) < 0) {
        forget_unless_held(id);
        return -EDQUOT;
    }
    if (session->temporaries.count == 0)
        list_append(&holders, session);
    map_put(&session->temporaries, id, session);
    return 0;
}

static const char *reach_of(const struct event *event)
{
    if (event->class == EVENT_PROVIDED || event->whole_cores)
        return REACH_HOST;
    return event->uncore ? REACH_BOXES : event->cpus != NULL ? REACH_CPUS : REACH_ANY;
}

static int define_member(struct session *session, const char *member, const char *group,
                         struct buffer *answer, struct reason *why)
{
    struct resolution found;
    int error = catalog_resolve(member, group, session->rights & RIGHT_START, &found, why);

    if (error < 0)
        return error;
    error = hold(session, found.id, why);
    if (error == 0) {
        const struct event *event = catalog_describe(found.id, found.mode);

        buffer_printf(answer, "%s\t%s\t%s\t%s\n", reach_of(event), event->name, found.key,
                      found.label);
    }
    free(found.key);
    free(found.label);
    return error;
}

int define_entry(struct session *session, const char *entry)
{
    enum scope ignored = SCOPE_HOST;
    struct list members = {0};
    struct buffer answer = {0};
    struct reason why;

    entry = entry_take_scope(entry, &ignored);
    session->defines = true;

    int error = members_of(entry, &members, &why);

    for (size_t i = 0; error == 0 && i < members.count; i++) {
        if (i > 0 && deadline_long_passed())
            error = reason_set(&why, PM_ERR_AGAIN, "the store ran out of time: store it again");
        else
            error =
                define_member(session, members.items[i], *entry == '{' ? entry : "", &answer, &why);
    }
    list_free_items(&members);
    free(session->answer);
    session->answer = mem_strdup(error < 0 ? why.text : answer.text);
    free(answer.text);
    core.refusals += error < 0;
    return error;
}

void define_end_session(struct session *session)
{
    list_remove(&holders, session);
    for (size_t i = 0; i < session->temporaries.capacity; i++) {
        if (session->temporaries.slots[i].key != 0)
            forget_unless_held((uint32_t)session->temporaries.slots[i].key);
    }
    if (holders.count == 0)
        list_clear(&holders);
    map_clear(&session->temporaries);
    free(session->answer);
}
