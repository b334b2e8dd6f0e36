
#include "core/process_target.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <pcp/pmapi.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/protocol.h"
#include "base/text.h"
#include "core/enabled.h"
#include "core/process_check.h"
#include "core/quota.h"
#include "host/tripwire.h"

#define FINAL_VALUES_LAST (60 * SECOND)
#define SCAN_PAUSE SECOND
#define CUT_SHORT "the process ran a set-id program, which the kernel does not let us follow"

static uint64_t scanned_at;
static pid_t scan_from;     /* where the last scan ran out of time, or 0 */
static struct map declined; /* pids that match a pattern, and were detached */

static void on_timer(void);
static struct timer timer = {.fire = on_timer};

static struct list *processes(void)
{
    return &env.targets[SCOPE_PROCESS];
}

static void on_exit_of(void *context);

/* The counters are off its first thread.  If that is not exiting, they would read frozen. */
static void on_tripped(void *context)
{
    struct process_target *process = context;
    struct target *target = &process->target;
    bool lives = process_first_thread_lives(target->process);

    tripwire_free(process->tripwire);
    process->tripwire =
        lives ? tripwire_set(process_pid(target->process), on_tripped, process) : NULL;
    if (!lives && (target->instance & THREAD_INSTANCE))
        on_exit_of(target);
    if (!lives)
        return;
    for (size_t i = 0; i < target->counters.count; i++)
        counter_fail(target->counters.items[i], PM_ERR_PERMISSION, CUT_SHORT);
    target_forget(target);
    /* The others start again at their next fetch, which checks the client's rights anew. */
    if (!process->charged)
        enabled_welcome(target);
}

static void let_go(struct target *target)
{
    struct process_target *process = as_process(target);

    if (target->process == NULL)
        return;
    tripwire_free(process->tripwire);
    if (process->exit.fd >= 0)
        loop_remove(&process->exit);
    process_close(target->process);
    target->process = NULL;
    env.descriptors_reserved -= PROCESS_DESCRIPTORS;
}

static void remove_process(struct target *target)
{
    let_go(target);
    counters_remove_target(target);
}

/* The kernel has folded every thread into the counters by the time that it reports the end. */
static void on_exit_of(void *context)
{
    struct target *target = context;
    struct freshness fresh = freshness_within(0);
    bool cut_short = process_gained_privileges(target->process, &as_process(target)->facts);

    target->ended = true;
    (void)process_check(target, &fresh);
    for (size_t i = 0; i < target->counters.count; i++) {
        if (cut_short)
            counter_fail(target->counters.items[i], PM_ERR_PERMISSION, CUT_SHORT);
        else
            counter_finalise(target->counters.items[i]);
    }
    target_forget(target);
    let_go(target);
    as_process(target)->ended_at = clock_now();
    if (target->counters.count > 0)
        timer_set_by(&timer, as_process(target)->ended_at + FINAL_VALUES_LAST);
}

static const char *noun_of(int instance)
{
    return instance & THREAD_INSTANCE ? "thread" : "process";
}

static int id_of(int instance)
{
    return instance & ~THREAD_INSTANCE;
}

static char *name_of(int instance, const char *command)
{
    char escaped[256];

    text_escape(escaped, sizeof(escaped), command, "\\");
    if (instance & THREAD_INSTANCE)
        return mem_printf("%c%06d %s", THREAD_MARK, id_of(instance), escaped);
    return mem_printf("%06d %s", instance, escaped);
}

/* False if the target is gone: one that a user attached, and that is no longer that user's. */
static bool follow_facts(struct target *target, const struct process_facts *facts)
{
    struct process_target *process = as_process(target);
    bool new_rights = facts->uid != process->facts.uid || facts->gid != process->facts.gid ||
                      facts->privileged != process->facts.privileged;

    if (new_rights && process->charged) {
        remove_process(target);
        return false;
    }
    if (strcmp(facts->command, process->facts.command) != 0) {
        free(target->name);
        target->name = name_of(target->instance, facts->command);
    }
    /* If that was a set-id exec, the kernel has taken the counters off it. */
    if (new_rights)
        counters_restart(target);
    for (size_t i = 0; new_rights && i < target->counters.count; i++)
        scoped_take_past(target->counters.items[i]);
    process->facts = *facts;
    return true;
}

/* False if the target is gone. */
static bool refresh_process(struct target *target)
{
    struct process_facts facts;
    int error = target->ended ? -ESRCH : process_facts(target->process, &facts);

    if (error == 0)
        return follow_facts(target, &facts);
    if (error == -ESRCH && !target->ended)
        on_exit_of(target);
    if (target->ended && clock_now() - as_process(target)->ended_at >= FINAL_VALUES_LAST) {
        remove_process(target);
        return false;
    }
    return true;
}

/*
 * Ended processes take no descriptors, but they must not pile up without bound either.  The
 * oldest of the same client's goes first, so that one user cannot flush out others' final values.
 */
static void make_room_among_the_ended(uid_t uid)
{
    struct target *oldest = NULL;
    struct target *oldest_own = NULL;

    if (processes()->count < 2 * (size_t)env.config->processes)
        return;
    for (size_t i = 0; i < processes()->count; i++) {
        struct target *target = processes()->items[i];
        struct target **best = as_process(target)->attached_by == uid ? &oldest_own : &oldest;

        if (target->ended &&
            (*best == NULL || as_process(target)->ended_at < as_process(*best)->ended_at))
            *best = target;
    }
    if (oldest_own != NULL || oldest != NULL)
        remove_process(oldest_own != NULL ? oldest_own : oldest);
}

static void add_process(int instance, struct process *process, const struct process_facts *facts,
                        const struct session *session)
{
    make_room_among_the_ended(session->uid);

    struct target *target = target_add(SCOPE_PROCESS, instance, name_of(instance, facts->command));
    struct process_target *added = as_process(target);

    target->process = process;
    added->facts = *facts;
    added->attached_by = session->uid;
    added->charged = session->limited;
    added->exit = (struct input){process_exit_fd(process), on_exit_of, target};
    if (added->exit.fd >= 0 && loop_add(&added->exit) < 0)
        added->exit.fd = -1;
    added->tripwire = tripwire_set(id_of(instance), on_tripped, added);
    env.descriptors_reserved += PROCESS_DESCRIPTORS;
    enabled_welcome(target);
}

static int refuse_others(int instance, struct reason *why)
{
    return reason_set(why, PM_ERR_PERMISSION,
                      "%s %d is another user's, or has privileges that its user lacks",
                      noun_of(instance), id_of(instance));
}

int process_targets_attach(int instance, const struct session *session, struct reason *why)
{
    struct target *known = target_find(SCOPE_PROCESS, instance);
    struct process *process = NULL;
    struct process_facts facts;

    if (known != NULL && refresh_process(known) && !known->ended)
        return session->limited && !process_is_own(known, session->uid)
                   ? refuse_others(instance, why)
                   : 0;

    int error = instance & THREAD_INSTANCE ? process_open_thread(id_of(instance), &process)
                                           : process_open(instance, &process);

    if (error == 0 && (error = process_facts(process, &facts)) < 0)
        process_close(process);
    if (error == -ESRCH)
        return reason_set(why, error, "there is no %s %d", noun_of(instance), id_of(instance));
    if (error < 0)
        return reason_set(why, error, "cannot look at %s %d: %s", noun_of(instance),
                          id_of(instance), strerror(-error));

    error = session->limited && (facts.uid != session->uid || facts.privileged)
                ? refuse_others(instance, why)
                : quota_check_attach(session, why);
    if (error < 0) {
        process_close(process);
        return error;
    }
    /* The pid has been reused, and the final values under it were another process's. */
    if (target_find(SCOPE_PROCESS, instance) != NULL)
        remove_process(target_find(SCOPE_PROCESS, instance));
    add_process(instance, process, &facts, session);
    return 0;
}

int process_targets_detach(int instance, const struct session *session, struct reason *why)
{
    struct target *target = target_find(SCOPE_PROCESS, instance);

    if (target == NULL || (session->limited && !process_is_own(target, session->uid)))
        return reason_set(why, -ESRCH, "no %s %d%s is attached", noun_of(instance), id_of(instance),
                          session->limited ? " of yours" : "");
    if (session->limited && as_process(target)->attached_by != session->uid)
        return reason_set(why, PM_ERR_PERMISSION, "%s %d was attached by root or the config",
                          noun_of(instance), id_of(instance));
    if (as_process(target)->attached_by == NO_USER)
        map_put(&declined, (uint64_t)instance, &declined);
    remove_process(target);
    return 0;
}

static struct map still_declined;

static void on_match(pid_t pid)
{
    static const struct session config = {.uid = NO_USER};
    const struct target *known = target_find(SCOPE_PROCESS, pid);

    if (map_get(&declined, (uint64_t)pid) != NULL)
        map_put(&still_declined, (uint64_t)pid, &declined);
    else if (known == NULL || known->ended)
        (void)process_targets_attach(pid, &config, NULL);
}

void process_targets_refresh(void)
{
    const struct list *patterns = &env.config->process_match;
    uint64_t now = clock_now();

    for (size_t i = processes()->count; i-- > 0;)
        refresh_process(processes()->items[i]);
    if (patterns->count == 0)
        return;
    if (scanned_at == 0 || now - scanned_at >= SCAN_PAUSE / 10) {
        scanned_at = now;
        scan_from = processes_matching(patterns, scan_from, on_match);
        if (scan_from == 0) {
            map_clear(&declined);
            declined = still_declined;
            still_declined = (struct map){0};
        }
    }
    /* The kernel does not tell us of new processes, so enabled events have to look for them. */
    if (enabled_any(SCOPE_PROCESS) || scan_from != 0)
        timer_set_by(&timer, now + SCAN_PAUSE);
}

static void on_timer(void)
{
    process_targets_refresh();
    for (size_t i = 0; i < processes()->count; i++) {
        const struct target *target = processes()->items[i];

        if (target->ended && target->counters.count > 0)
            timer_set_by(&timer, as_process(target)->ended_at + FINAL_VALUES_LAST);
    }
}

void process_targets_configure(void)
{
    scanned_at = 0;
    scan_from = 0;
    map_clear(&declined);
    map_clear(&still_declined);
    if (env.config->process_match.count > 0 || processes()->count > 0)
        process_targets_refresh();
}

void process_targets_finish(void)
{
    while (processes()->count > 0)
        remove_process(processes()->items[processes()->count - 1]);
    map_clear(&declined);
    map_clear(&still_declined);
    timer_set(&timer, NEVER);
}
