/*
 * The simulated machine: its CPUs, its PMUs and what truly happens on them.
 * It shares no code with the agent, so that one fault cannot hide in both.
 */
#ifndef SIM_H
#define SIM_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define EXPORT __attribute__((visibility("default")))
#define PRINTF(index) __attribute__((format(printf, index, (index) + 1)))
/* The function that ours of the same name stands in front of. */
#define NEXT(name)                                                                                 \
    __extension__({                                                                                \
        static __typeof__(name) *next;                                                             \
        if (next == NULL)                                                                          \
            next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);                                    \
        next;                                                                                      \
    })

__extension__ typedef unsigned __int128 wide;

enum {
    MAX_CPUS = 1024,
    MAX_WORDS = 32,
    MAX_RULES = 64,
    FIRST_FIXED = 32 /* in a mask of counters, the general ones come below this bit */
};

struct array {
    void **items;
    size_t count;
};

enum scope {
    SCOPE_CORE,     /* each CPU's own counters */
    SCOPE_SOFTWARE, /* may join any group */
    SCOPE_CPU,      /* counts on each CPU without counters or modes, as msr */
    SCOPE_NODE,     /* this and the next two are uncore: one unit for each such domain */
    SCOPE_SOCKET,
    SCOPE_MACHINE,
};

/* Events whose code, under `mask`, is from `code` to `last` may use `counters` and no others. */
struct constraint {
    uint64_t code, last, mask, counters;
    uint64_t leader; /* if not 0, the code of the event that must lead its group */
};

/* What the boxes of one kind have in common. */
struct kind {
    enum scope scope;
    unsigned counters; /* general; 0 if its events never compete */
    uint64_t mask;     /* the bits of config that the driver keeps */
    uint64_t selector; /* without any of these bits or a stated rate, an event counts nothing */
    bool dealt;        /* each box is in one domain only */
    bool quiet;        /* an event without a stated rate opens and counts nothing */
    bool strict;       /* an event without a stated rate is refused */
    bool lax;          /* the driver accepts groups that can never fit */
    bool blind;        /* the driver leaves a disabled leader out of its check of a group */
    bool unextended;   /* a generic event may not name this PMU */
    bool host_only;    /* the driver requires exclude_guest */
    bool entangled;    /* no groups; an open clears all its counters, and a stop halts them all */
    int first, last;   /* hybrid hosts: the CPUs that have it */
    struct constraint constraints[MAX_RULES];
    size_t constraint_count;
    struct {
        uint64_t type, config, code, filter;
    } generics[MAX_RULES];
    size_t generic_count;
    struct array boxes; /* of struct pmu */
};

/* One thing that happens, whether or not it is counted. */
struct signal {
    uint64_t code, filter; /* config and config1 */
    wide rate;             /* thousandths a second */
    bool stated, clock;
    wide *offset; /* for each unit: makes up for earlier rates */
};

/* A CPU's, or a domain's, share of a PMU. */
struct unit {
    struct pmu *pmu;
    int index;
    int cpu;           /* that serves it; -1 while none can */
    uint64_t pace;     /* hundredths of a percent of the stated rates */
    uint64_t since;    /* when `work` and `uptime` were last brought up to date */
    wide work;         /* pace x nanoseconds */
    bool halted;       /* of an entangled PMU */
    uint64_t uptime;   /* nanoseconds */
    struct array runs; /* of struct run: the host's first, then those of tasks and cgroups */
};

struct pmu {
    char *name;
    struct kind *kind;
    uint32_t type;
    int box;
    bool removed;       /* its module is not loaded */
    struct array files; /* of its folder in sysfs: each one's name, then its text */
    struct array signals;
    struct unit *units;
    int unit_count;
};

struct machine {
    char vendor[16], title[64];
    unsigned family, model, stepping;
    int cpus, sockets, nodes, threads;
    bool offline[MAX_CPUS];
    unsigned load[MAX_CPUS]; /* percent */
    uint64_t seed;           /* 0: all CPUs and boxes run at exactly the stated rates */
    uint64_t tick;           /* between two turns of multiplexed groups */
    int paranoid;
    bool guest_has_pmu; /* a virtual machine with KVM's mediated PMU exists */
    struct array pmus;
    bool built;
};

extern struct machine machine;

/* util.c */
__attribute__((noreturn)) void die(const char *format, ...) PRINTF(1);
void *allocate(size_t count, size_t size);
char *text(const char *format, ...) PRINTF(1);
void array_insert(struct array *array, size_t index, void *item);
void array_add(struct array *array, void *item);
void array_remove(struct array *array, const void *item);
uint64_t mix(uint64_t a, uint64_t b);
/* These three end the process on bad text: a test with a typo must not go on. */
uint64_t parse_number(const char *word);
uint64_t parse_duration(const char *word);
void parse_cpus(const char *word, bool cpus[MAX_CPUS]);
/* Splits in place at white space; the array ends with NULL and the rest of it is NULL too. */
size_t split(char *line, char *words[MAX_WORDS]);

/* describe.c: false if the line is not part of a description. */
bool describe(char **words);
void describe_file(const char *path);
/* One that no PMU has had. */
uint32_t new_pmu_type(void);

/* machine.c */
void machine_build(void);
int cpu_socket(int cpu);
int cpu_node(int cpu);
bool pmu_is_uncore(const struct pmu *pmu);
/* The unit that an event opened on `cpu` counts, or NULL. */
struct unit *pmu_unit(const struct pmu *pmu, int cpu);
struct signal *pmu_signal(struct pmu *pmu, uint64_t code, uint64_t filter);
void pmu_set_rate(struct pmu *pmu, uint64_t code, double rate);
void machine_set_load(int cpu, unsigned percent);
void machine_set_online(int cpu, bool online);
/* Quarters of a signal that happen in user mode; the rest are the kernel's. */
enum {
    USER_QUARTERS = 3
};
/* What `time` at the unit's present pace adds, in the fine steps that whole_events() rounds. */
wide signal_over(const struct signal *signal, const struct unit *unit, uint64_t time,
                 unsigned quarters);
uint64_t whole_events(wide steps);
wide fine_steps(uint64_t events);
uint64_t signal_truth(const struct signal *signal, struct unit *unit, unsigned quarters);

/* sysfs.c */
void sysfs_build(void);
void sysfs_update(int cpu);
void sysfs_show_pmu(const struct pmu *pmu);
void sysfs_setting(const char *name, int value);

/* files.c */
void file_put(char *content, const char *path, ...) PRINTF(2);
void file_remove(const char *path, ...) PRINTF(1);
/* Makes a real directory of all that is played of /sys. */
void files_write(const char *directory);

/* clock.c */
uint64_t now(void);
bool clock_is_driven(void);
void clock_drive(bool driven);
void clock_skip(uint64_t time);
/* Passes in the simulation if the clock is driven, and for real if not. */
void clock_spend(uint64_t time);
/* The same, but on the CPU. */
void clock_spin(uint64_t time);

/* uevent.c */
enum delivery {
    DELIVER,
    HOLD,
    DROP
};
void uevent_send(int cpu, bool online);
void uevent_delivery(enum delivery how);
void uevent_closed(int fd);
bool uevent_listening(void);

/* commands.c: all but those that let the agent run. */
void command(char **words, FILE *reply);

/* control.c */
void control_start(const char *path);
extern uint64_t wakeups;         /* by the agent's timers */
extern uint64_t longest_absence; /* from ppoll(), in nanoseconds */
extern uint64_t first_poll;
extern bool timer_pending;

#endif
