/* What a test can do to the machine, and ask of it.  README.md lists the commands. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "perf.h"

#define CHOICE(word, ...) choose(word, (const char *const[]){__VA_ARGS__, NULL})

static unsigned choose(const char *word, const char *const *choices)
{
    for (unsigned i = 0; choices[i] != NULL; i++)
        if (strcmp(word, choices[i]) == 0)
            return i;
    die("\"%s\" is not one of the choices, such as \"%s\"", word, choices[0]);
}

static struct call_plan *call_named(const char *word)
{
    return &calls[CHOICE(word, "open", "read", "ioctl", "close")];
}

static void do_clock(char **words)
{
    clock_drive(CHOICE(words[1], "real", "driven") == 1);
}

static void do_jump(char **words)
{
    clock_skip(parse_duration(words[1]));
}

static void do_hotplug(char **words)
{
    bool cpus[MAX_CPUS];

    parse_cpus(words[1], cpus);
    for (int cpu = 0; cpu < machine.cpus; cpu++)
        if (cpus[cpu])
            machine_set_online(cpu, strcmp(words[0], "online") == 0);
}

static void do_uevents(char **words)
{
    uevent_delivery((enum delivery)CHOICE(words[1], "deliver", "hold", "drop"));
}

static void do_load(char **words)
{
    bool cpus[MAX_CPUS];

    parse_cpus(words[1], cpus);
    for (int cpu = 0; cpu < machine.cpus; cpu++)
        if (cpus[cpu])
            machine_set_load(cpu, (unsigned)parse_number(words[2]));
}

static void do_rate(char **words)
{
    for (size_t i = 0; i < machine.pmus.count; i++) {
        struct pmu *pmu = machine.pmus.items[i];

        if (fnmatch(words[1], pmu->name, 0) == 0)
            pmu_set_rate(pmu, parse_number(words[2]), strtod(words[3], NULL));
    }
}

/* A module that is loaded again gets whatever types are free by then. */
static void do_module(char **words)
{
    bool removed = strcmp(words[0], "rmmod") == 0;

    for (size_t i = 0; i < machine.pmus.count; i++) {
        struct pmu *pmu = machine.pmus.items[i];

        if (fnmatch(words[1], pmu->name, 0) != 0 || pmu->removed == removed)
            continue;
        pmu->removed = removed;
        if (removed) {
            file_remove("/sys/devices/%s", pmu->name);
        } else {
            pmu->type = new_pmu_type();
            sysfs_show_pmu(pmu);
        }
    }
}

static void do_mediated(char **words)
{
    file_put(text("%c\n", "NY"[CHOICE(words[1], "off", "on")]),
             "/sys/module/kvm_%s/parameters/enable_mediated_pmu",
             strcmp(machine.vendor, "AuthenticAMD") == 0 ? "amd" : "intel");
}

/* perf_create_mediated_pmu() refuses while any event would count guests. */
static void tell_vm(char **words, FILE *reply)
{
    bool start = CHOICE(words[1], "stop", "start") == 1;

    for (int fd = 0; start && fd < perf_descriptor_end(); fd++) {
        if (perf_event_of(fd) != NULL && perf_event_of(fd)->guests) {
            (void)fputs("EBUSY\n", reply);
            return;
        }
    }
    machine.guest_has_pmu = start;
    (void)fputs("ok\n", reply);
}

static void do_share(char **words)
{
    struct stat status;

    if (stat(words[1], &status) < 0)
        die("there is no cgroup %s", words[1]);
    cgroup_set_share(status.st_ino, (unsigned)parse_number(words[2]));
}

static void do_leave(char **words)
{
    others_remove(words[1]);
}

static void do_watchdog(char **words)
{
    char line[] = "other watchdog pinned all 1 cycles";
    char *other[MAX_WORDS];
    bool on = CHOICE(words[1], "off", "on") == 1;

    others_remove("watchdog");
    if (on && split(line, other) > 0)
        others_add(other);
    sysfs_setting("nmi_watchdog", on);
}

static void do_sysfs(char **words)
{
    files_write(words[1]);
}

static void do_paranoid(char **words)
{
    machine.paranoid = (int)parse_number(words[1]);
    sysfs_setting("perf_event_paranoid", machine.paranoid);
}

static void do_slow(char **words)
{
    call_named(words[1])->cost = parse_duration(words[2]);
}

static void do_interrupt(char **words)
{
    interrupt_cost = parse_duration(words[1]);
}

static void do_fail(char **words)
{
    struct call_plan *plan = call_named(words[1]);

    for (plan->error = 1; plan->error < 200; plan->error++) {
        const char *name = strerrorname_np(plan->error);

        if (name != NULL && strcmp(name, words[2]) == 0) {
            plan->fail = strcmp(words[3], "all") == 0 ? UINT64_MAX : parse_number(words[3]);
            plan->pass = words[4] != NULL ? parse_number(words[4]) : 0;
            return;
        }
    }
    die("\"%s\" is not an errno", words[2]);
}

static void tell_truth(char **words, FILE *reply)
{
    static const unsigned quarters[] = {4, USER_QUARTERS, 4 - USER_QUARTERS};
    unsigned mode = words[3] != NULL ? CHOICE(words[3], "all", "user", "kernel") : 0;

    for (size_t i = 0; i < machine.pmus.count; i++) {
        struct pmu *pmu = machine.pmus.items[i];
        const struct unit *last = NULL;

        if (fnmatch(words[1], pmu->name, 0) != 0)
            continue;
        const struct signal *signal = pmu_signal(pmu, parse_number(words[2]), 0);
        for (int cpu = 0; cpu < machine.cpus; cpu++) {
            struct unit *unit = pmu_unit(pmu, cpu);

            if (unit == NULL || unit == last)
                continue;
            last = unit;
            if (pmu_is_uncore(pmu))
                (void)fprintf(reply, "%s@%d=", pmu->name, unit->index);
            else
                (void)fprintf(reply, "cpu%d=", cpu);
            (void)fprintf(reply, "%" PRIu64 " ", signal_truth(signal, unit, quarters[mode]));
        }
    }
    (void)fputc('\n', reply);
}

static void tell_times(char **words, FILE *reply)
{
    others_report(words[1], reply);
}

static void tell_stats(char **words, FILE *reply)
{
    unsigned descriptors = 0;
    unsigned hardware = 0;
    unsigned pinned = 0;
    unsigned groups = 0;
    unsigned dead = 0;

    (void)words;
    for (int fd = 0; fd < perf_descriptor_end(); fd++) {
        const struct event *event = perf_event_of(fd);

        if (event == NULL)
            continue;
        descriptors++;
        hardware += event->counters != 0;
        pinned += event->counters != 0 && event->group->pinned;
        groups += event->group->events.items[0] == event;
        dead += event->group->run == NULL;
    }
    (void)fprintf(reply, "descriptors=%u hardware=%u pinned=%u groups=%u dead=%u ", descriptors,
                  hardware, pinned, groups, dead);
    (void)fprintf(reply, "opens=%" PRIu64 " reads=%" PRIu64 " failures=%" PRIu64 " ",
                  calls[CALL_OPEN].made, calls[CALL_READ].made,
                  calls[CALL_OPEN].failed + calls[CALL_READ].failed + calls[CALL_IOCTL].failed);
    (void)fprintf(reply, "ready=%" PRIu64 " longest=%" PRIu64 " ", first_poll, longest_absence);
    (void)fprintf(reply, "listening=%d timer=%d wakeups=%" PRIu64 " now=%" PRIu64 "\n",
                  uevent_listening(), timer_pending, wakeups, now());
}

static void tell_events(char **words, FILE *reply)
{
    (void)words;
    for (int fd = 0; fd < perf_descriptor_end(); fd++) {
        const struct event *event = perf_event_of(fd);

        if (event == NULL)
            continue;
        const struct event *leader = event->group->events.items[0];
        (void)fprintf(reply, "pmu=%s code=%#" PRIx64 " cpu=%d group=%" PRIu64 "\n",
                      event->unit->pmu->name, event->signal->code, event->group->cpu, leader->id);
    }
}

void command(char **words, FILE *reply)
{
    static const struct {
        const char *name;
        size_t arguments;
        void (*act)(char **words);
        void (*tell)(char **words, FILE *reply);
    } commands[] = {
        {"clock", 1, do_clock, NULL},       {"jump", 1, do_jump, NULL},
        {"online", 1, do_hotplug, NULL},    {"offline", 1, do_hotplug, NULL},
        {"uevents", 1, do_uevents, NULL},   {"load", 2, do_load, NULL},
        {"rate", 3, do_rate, NULL},         {"share", 2, do_share, NULL},
        {"other", 4, others_add, NULL},     {"leave", 1, do_leave, NULL},
        {"watchdog", 1, do_watchdog, NULL}, {"paranoid", 1, do_paranoid, NULL},
        {"slow", 2, do_slow, NULL},         {"fail", 3, do_fail, NULL},
        {"rmmod", 1, do_module, NULL},      {"modprobe", 1, do_module, NULL},
        {"mediated", 1, do_mediated, NULL}, {"vm", 1, NULL, tell_vm},
        {"truth", 2, NULL, tell_truth},     {"times", 1, NULL, tell_times},
        {"stats", 0, NULL, tell_stats},     {"events", 0, NULL, tell_events},
        {"sysfs", 1, do_sysfs, NULL},       {"interrupt", 1, do_interrupt, NULL},
    };

    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(words[0], commands[i].name) != 0)
            continue;
        if (words[commands[i].arguments] == NULL)
            die("\"%s\" needs %zu arguments", words[0], commands[i].arguments);
        if (commands[i].act != NULL)
            commands[i].act(words);
        else
            commands[i].tell(words, reply);
        return;
    }
    die("\"%s\" is not a command", words[0]);
}

/* For a program that drives its own machine. */
EXPORT void simulator_command(char *line);
void simulator_command(char *line)
{
    char *words[MAX_WORDS];

    if (split(line, words) > 0)
        command(words, stdout);
}
