#include "client/stat/places.h"

#include <dirent.h>

#include "base/memory.h"
#include "base/protocol.h"
#include "base/text.h"
#include "client/failure.h"
#include "client/words.h"

struct place *places_find(const struct places *places, const char *name)
{
    for (size_t i = 0; i < places->all.count; i++)
        if (strcmp(((struct place *)places->all.items[i])->name, name) == 0)
            return places->all.items[i];
    return NULL;
}

static void add_instance(struct place *place, int instance)
{
    place->instances = mem_resize(place->instances, place->count + 1, sizeof(int));
    place->instances[place->count++] = instance;
}

/* Takes `name`. */
static struct place *add_place(struct places *places, char *name)
{
    struct place *place = mem_alloc(1, sizeof *place);

    *place = (struct place){.name = name, .socket = -1};
    list_append(&places->all, place);
    return place;
}

/* The same, unless there is one of that name. */
static struct place *place_called(struct places *places, char *name)
{
    struct place *place = places_find(places, name);

    if (place == NULL)
        return add_place(places, name);
    free(name);
    return place;
}

void place_free(struct place *place)
{
    free(place->name);
    free(place->instances);
}

static void free_places(struct places *places)
{
    for (size_t i = 0; i < places->all.count; i++)
        place_free(places->all.items[i]);
    list_free_items(&places->all);
}

static struct attachment *new_attachment(struct places *places)
{
    list_append(&places->attachments, mem_alloc(1, sizeof(struct attachment)));
    return places->attachments.items[places->attachments.count - 1];
}

static void fail_with(struct places *places, char *failure)
{
    char text[2048];

    if (failure == NULL)
        return;
    snprintf(text, sizeof text, "%s", failure);
    free(failure);
    places_detach(places);
    die("%s", text);
}

static void add_task(struct places *places, int instance, bool apart)
{
    struct attachment *attachment = new_attachment(places);

    fail_with(places, attachment_open_task(attachment, instance));
    add_instance(apart ? add_place(places, mem_printf("%s-%d", attachment->name,
                                                      instance & ~THREAD_INSTANCE))
                       : place_called(places, mem_strdup("")),
                 instance);
}

static int is_an_id(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static void add_threads(struct places *places, pid_t pid)
{
    char folder[32];
    struct dirent **entries = NULL;

    snprintf(folder, sizeof folder, "/proc/%d/task", (int)pid);

    int count = scandir(folder, &entries, is_an_id, versionsort);

    if (count < 0)
        fail_with(places, mem_printf("cannot list the threads of process %d: %s", (int)pid,
                                     strerror(errno)));
    for (int i = 0; i < count; i++) {
        add_task(places, (int)strtol(entries[i]->d_name, NULL, 10) | THREAD_INSTANCE, true);
        free(entries[i]);
    }
    free(entries);
}

/* perf's names have no slash at the start. */
static void add_cgroup(struct places *places, const char *name)
{
    struct attachment *attachment = new_attachment(places);
    struct list parts = {0};
    struct buffer path = {0};

    words_split(&parts, name, "/");
    for (size_t i = 0; i < parts.count; i++)
        buffer_printf(&path, "/%s", (const char *)parts.items[i]);
    list_free_items(&parts);
    /* The root is the host, and no instance. */
    if (path.text == NULL) {
        add_place(places, mem_strdup(name))->cpus = places->host.cpus;
        return;
    }

    char *failure = attachment_open_cgroup(attachment, path.text);

    free(path.text);
    fail_with(places, failure);
    add_instance(add_place(places, mem_strdup(name)), attachment->instance);
}

/* Takes its name. */
static struct place *place_of_cpu(struct places *places, enum aggregation aggregation,
                                  const pmLabelSet *labels)
{
    int socket = label_number(labels, "socket");

    switch (aggregation) {
    case PER_CPU:
        return add_place(places, mem_printf("CPU%u", labels->inst));
    case PER_CORE:
        return place_called(places, mem_printf("S%d-D0-C%d", socket, label_number(labels, "core")));
    case PER_SOCKET:
        return place_called(places, mem_printf("S%d", socket));
    case PER_NODE:
        return place_called(places, mem_printf("N%d", label_number(labels, "node")));
    default:
        return place_called(places, mem_strdup(""));
    }
}

static bool has_instance(const struct place *place, int instance)
{
    for (size_t i = 0; i < place->count; i++)
        if (place->instances[i] == instance)
            return true;
    return false;
}

/* A socket's boxes go to a place that has its CPUs and no others. */
static void find_socket(struct place *place, const pmLabelSet *labels, int cpus)
{
    for (int i = 0; i < cpus; i++)
        if ((int)labels[i].inst == place->instances[0])
            place->socket = label_number(&labels[i], "socket");
    for (int i = 0; i < cpus && place->socket >= 0; i++)
        if (has_instance(place, (int)labels[i].inst) !=
            (label_number(&labels[i], "socket") == place->socket))
            place->socket = -1;
}

static void add_cpus(struct places *places, const struct request *request)
{
    pmLabelSet *labels = NULL;
    int cpus = context_cpus(&labels);
    struct cpuset missing = request->cpus;

    for (int i = 0; i < cpus; i++) {
        if (request->cpu_list != NULL && !cpuset_has(&request->cpus, (int)labels[i].inst))
            continue;

        struct place *place = place_of_cpu(places, request->aggregation, &labels[i]);

        add_instance(place, (int)labels[i].inst);
        place->cpus++;
        cpuset_remove(&missing, (int)labels[i].inst);
    }
    for (size_t i = 0; request->aggregation != PER_CPU && i < places->all.count; i++)
        find_socket(places->all.items[i], labels, cpus);
    pmFreeLabelSets(labels, cpus);
    if (cpuset_count(&missing) > 0)
        die("cpu%d is offline, does not exist, or is left out by the agent's [agent] cpus",
            cpuset_next(&missing, -1));
}

static void open_host(struct places *places, const struct metric *clock, bool warn)
{
    struct instances all = instances_of(clock->desc.indom);
    struct metric total;

    places->host =
        (struct place){.name = mem_strdup("host"), .cpus = (size_t)all.count, .socket = -1};
    add_instance(&places->host, (int)PM_IN_NULL);
    instances_release(&all);
    if (!warn || metric_find("papi.system.perf.CPU_CLOCK", &total) < 0)
        return;

    char *some = metric_label(total.id, "cpus");

    if (some != NULL)
        complain("warning: the agent counts on CPUs %s only, by its [agent] cpus", some);
    free(some);
}

void places_open(struct places *places, const struct request *request)
{
    bool per_thread = request->aggregation == PER_THREAD;
    struct metric clock;
    int status = metric_find("papi.percpu.perf.CPU_CLOCK", &clock);

    *places = (struct places){.scope = "proc"};
    if (status < 0)
        die("cannot look up papi.percpu.perf.CPU_CLOCK: %s", pmErrStr(status));
    open_host(places, &clock, request->all_cpus && request->cpu_list == NULL);
    for (size_t i = 0; i < request->task_count; i++) {
        if (per_thread && !(request->tasks[i] & THREAD_INSTANCE))
            add_threads(places, request->tasks[i]);
        else
            add_task(places, request->tasks[i], per_thread);
    }
    for (size_t i = 0; i < request->cgroups.count; i++) {
        const char *name = request->cgroups.items[i];

        if (*name != '\0' && places_find(places, name) == NULL)
            add_cgroup(places, name);
    }
    if (request->cgroups.count > 0) {
        places->scope = "cgroup";
    } else if (request->all_cpus && per_thread) {
        places->scope = "perthread";
    } else if (request->all_cpus && (request->aggregation != PER_WHOLE || request->cpu_list)) {
        places->scope = "percpu";
        add_cpus(places, request);
    } else if (request->all_cpus) {
        places->scope = "system";
        add_place(places, mem_strdup(""))->cpus = places->host.cpus;
    } else if (request->task_count == 0) {
        add_instance(add_place(places, mem_strdup("")), 0);
    }
}

void places_follow(struct places *places, pid_t command)
{
    fail_with(places, attachment_open_task(new_attachment(places), command));
    ((struct place *)places->all.items[0])->instances[0] = command;
}

void places_list_threads(struct places *places, const struct count *clock)
{
    struct instances all = instances_of(clock->metric.desc.indom);
    struct map by_id = {0};

    free_places(places);
    for (int i = 0; i < all.count; i++)
        map_put(&by_id, (uint64_t)all.ids[i] + 1, all.names[i]);
    for (size_t i = 0; i < clock->rates.count; i++) {
        const struct trace *trace = &clock->rates.traces[i];
        const char *name = map_get(&by_id, (uint64_t)trace->instance + 1);

        if (trace->gain == 0)
            continue;
        name = name != NULL && strchr(name, ' ') != NULL ? strchr(name, ' ') + 1 : "ended";

        struct place *place = add_place(places, mem_printf("%s-%d", name, trace->instance));

        text_unescape(place->name);
        add_instance(place, trace->instance);
    }
    map_clear(&by_id);
    instances_release(&all);
}

struct place place_of_boxes(const struct place *place, const struct count *count)
{
    struct place boxes = {0};
    pmLabelSet *labels = NULL;
    int known = pmGetInstancesLabels(count->metric.desc.indom, &labels);

    for (int i = 0; i < known; i++)
        if (label_number(&labels[i], "socket") == place->socket)
            add_instance(&boxes, (int)labels[i].inst);
    if (known > 0)
        pmFreeLabelSets(labels, known);
    return boxes;
}

void places_detach(struct places *places)
{
    for (size_t i = 0; i < places->attachments.count; i++)
        attachment_close(places->attachments.items[i]);
    list_free_items(&places->attachments);
}

void places_close(struct places *places)
{
    places_detach(places);
    free_places(places);
    place_free(&places->host);
}
