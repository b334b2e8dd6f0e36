#include "pmda/labels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/protocol.h"
#include "base/text.h"
#include "core/cgroup_facts.h"
#include "core/target.h"
#include "host/container.h"
#include "host/user_names.h"
#include "pmda/instances.h"

enum {
    /* PCP takes 255 bytes for a value, with its quotes and JSON's escapes. */
    VALUE_ROOM = 250
};

static bool is_ascii(char byte)
{
    return (byte & 0x80) == 0;
}

/*
 * Appends the valid UTF-8 character at `in`, and returns the next.  pmproxy gives Prometheus a byte
 * beyond ASCII as \xNN, which fails the whole scrape, so those are written with JSON's escapes.
 */
static const char *add_character(struct buffer *json, const char *in)
{
    if (is_ascii(*in)) {
        buffer_printf(json, "%s%c", *in == '\\' ? "\\" : "", *in);
        return in + 1;
    }

    unsigned first = (unsigned char)*in++;
    unsigned code = first & (first < 0xe0 ? 0x1fU : first < 0xf0 ? 0x0fU : 0x07U);

    for (; (*in & 0xc0) == 0x80; in++)
        code = code << 6 | (*in & 0x3fU);
    if (code > 0xffff)
        buffer_printf(json, "\\u%04x\\u%04x", 0xd7c0 + (code >> 10), 0xdc00 + (code & 0x3ff));
    else
        buffer_printf(json, "\\u%04x", code);
    return in;
}

/* Foreign text as a JSON string.  Cut values end in a hash, so distinct texts stay distinct. */
static void add_text(pmLabelSet **set, const char *key, const char *text)
{
    char escaped[VALUE_ROOM * 4];
    struct buffer json = {0};
    const char *in = escaped;

    if (text == NULL)
        return;
    text_escape(escaped, sizeof(escaped), text, "\"\\");
    while (*in != '\0' && json.length < VALUE_ROOM - (is_ascii(*in) ? 16 : 24))
        in = add_character(&json, in);
    if (*in != '\0')
        buffer_printf(&json, "~%08x", text_hash(text));
    (void)pmdaAddLabels(set, "{\"%s\":\"%s\"}", key, json.text != NULL ? json.text : "");
    free(json.text);
}

static void add_number(pmLabelSet **set, const char *key, int number)
{
    (void)pmdaAddLabels(set, "{\"%s\":%d}", key, number);
}

static void label_target(pmLabelSet **set, const struct target *target)
{
    const struct cgroup *cgroup = target->cgroup;

    if (cgroup == NULL) {
        add_number(set, "pid", as_process(target)->facts.pid);
        if (target->instance & THREAD_INSTANCE)
            add_number(set, "tid", target->instance & ~THREAD_INSTANCE);
        add_text(set, "command", as_process(target)->facts.command);
        return;
    }
    add_text(set, "cgroup", cgroup->path);
    add_text(set, "container",
             cgroup->container.name != NULL ? cgroup->container.name : cgroup->container.id);
    add_text(set, "container_id", cgroup->container.id);
    add_text(set, "runtime", cgroup->container.runtime);
    add_text(set, "pod", cgroup->container.pod);
    add_text(set, "pod_name", cgroup->container.pod_name);
    add_text(set, "namespace", cgroup->container.namespace);
    add_text(set, "job", cgroup->container.job);
    add_text(set, "step", cgroup->container.step);
    /* A job is root's until its tasks begin, and a label should not change. */
    if (cgroup->container.job != NULL && as_cgroup(target)->has_user &&
        as_cgroup(target)->user != 0) {
        const char *name = user_name_of(as_cgroup(target)->user);
        char number[16];

        (void)snprintf(number, sizeof(number), "%u", (unsigned)as_cgroup(target)->user);
        add_text(set, "user", name != NULL ? name : number);
    }
    add_text(set, "summable", container_is_outermost(cgroup->path) ? "yes" : NULL);
}

static void label_task(pmLabelSet **set, int serial, const struct task *task)
{
    if (serial != SERIAL_PERCOMMAND)
        add_number(set, "pid", task->pid);
    if (serial == SERIAL_PERTHREAD)
        add_number(set, "tid", task->instance);
    add_text(set, "command", task->is_command ? task->command : NULL);
}

/* pmproxy makes this label from the instance's name, unless there is one. */
static void label_name(pmLabelSet **set, const char *name)
{
    const char *at = name;

    while (*at != '\0' && is_ascii(*at))
        at++;
    if (*at != '\0')
        add_text(set, "instname", name);
}

static void label_instance(pmLabelSet **set, int serial, const struct instance *instance)
{
    label_name(set, instance->name);
    if (instance->target != NULL) {
        label_target(set, instance->target);
    } else if (instance->task != NULL) {
        label_task(set, serial, instance->task);
    } else if (serial == SERIAL_CPU) {
        add_number(set, "cpu", instance->id);
        add_number(set, "core", instance->place.core);
        add_number(set, "socket", instance->place.socket);
        add_number(set, "node", instance->place.node);
        add_text(set, "core_type", instance->pmu != NULL ? instance->pmu->core_type : NULL);
    } else if (serial == SERIAL_NODE) {
        add_number(set, "node", instance->id);
    } else if (serial == SERIAL_EVENT) {
        add_text(set, "event", instance->name);
    } else if (serial != SERIAL_METRIC) {
        add_number(set, "socket", instance->place.socket);
        add_number(set, "box", instance->pmu->box);
        add_text(set, "pmu", instance->pmu->name);
    }
}

static int label_instances(const struct session *session, pmInDom indom, pmLabelSet **sets)
{
    struct instances instances;
    int error = indom == PM_INDOM_NULL ? 0 : instances_list(session, indom, &instances);

    if (indom == PM_INDOM_NULL || error < 0)
        return error;
    if (indom == scope_indom(SCOPE_CGROUP) && instances.count > 0)
        cgroup_facts_name_users(true);
    *sets = instances.count > 0 ? mem_alloc(instances.count, sizeof(**sets)) : NULL;
    for (size_t i = 0; i < instances.count; i++) {
        pmLabelSet *set = NULL;

        label_instance(&set, (int)pmInDom_serial(indom), &instances.items[i]);
        if (set != NULL) {
            (void)pmdaAddLabelFlags(set, PM_LABEL_INSTANCES);
            (*sets)[i] = *set;
            free(set);
        }
        (*sets)[i].inst = (unsigned)instances.items[i].id;
    }
    instances_free(&instances);
    return (int)instances.count;
}

/* A total says so where it covers only some of the CPUs. */
static void label_metric(pmID pmid, pmLabelSet **set)
{
    static const char *const modes[MODE_COUNT] = {NULL, "user", "kernel"};
    struct metric metric;
    const struct event *event = metric_of(pmid, &metric);

    if (event == NULL)
        return;
    add_text(set, "mode", modes[metric.mode]);
    add_text(set, "units", event->unit_name);
    if (event->scale != 0 && !event->floating)
        (void)pmdaAddLabels(set, "{\"scale\":\"%.17g\"}", event->scale);
    if (metric.view == VIEW_PERCPU || metric.view == VIEW_PROC)
        return;

    bool restricted = env.config->cpus_given && !event->uncore;
    struct cpuset cpus = event->cpus != NULL ? *event->cpus : env.config->cpus;

    if (restricted)
        cpuset_intersect(&cpus, &env.config->cpus);
    if (restricted || event->cpus != NULL) {
        char *list = cpuset_format(&cpus);

        add_text(set, "cpus", list);
        free(list);
    }
}

int labels_answer(const struct session *session, int ident, int type, pmLabelSet **sets,
                  pmdaExt *pmda)
{
    if (type & PM_LABEL_INSTANCES)
        return label_instances(session, (pmInDom)ident, sets);
    if (type & PM_LABEL_ITEM)
        label_metric((pmID)ident, sets);
    return pmdaLabel(ident, type, sets, pmda);
}
