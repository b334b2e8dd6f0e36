/*
 * An event, as all above the catalog see it: which kernel counters, on which PMUs, add up to it.
 * Events and PMUs never move, so pointers identify them.
 */
#ifndef EVENT_EVENT_H
#define EVENT_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/cpuset.h"
#include "host/perf_event.h"

enum pmu_kind {
    PMU_SOFTWARE,   /* the kernel's own events */
    PMU_TRACEPOINT, /* the same, but slow to close */
    PMU_CORE,       /* a CPU's counters; hybrid hosts have one PMU for each kind of core */
    PMU_PER_CPU,    /* any other that counts on every CPU and for tasks, such as msr */
    PMU_UNCORE,     /* one box: opened once on each CPU of its cpumask, for the host only */
};

/* One PMU of the kernel. */
struct pmu {
    const char *name;      /* in sysfs: "cpu", "uncore_imc_3" */
    const char *family;    /* shared by the boxes of one kind: "uncore_imc" */
    const char *core_type; /* on hybrid hosts, "performance" or "efficiency" or the PMU's name */
    enum pmu_kind kind;
    unsigned index;   /* dense from 0, and the same from run to run on one host */
    int box;          /* 3; or 0 for the only one */
    unsigned general; /* general counters; 0 if its events never compete for any */
    unsigned fixed;   /* counters that serve one event each */
};

/* Reads the online CPUs to open its events on, as they are now.  0 or a negative errno. */
int pmu_cpus(const struct pmu *pmu, struct cpuset *cpus);

struct term {
    struct encoding encoding;
    int64_t weight; /* 0: it is only there because the kernel requires it in the group */
    /*
     * 1 to 31: a fixed counter (or top-down metric) of its PMU that can take it in place of a
     * general one.  Terms with the same number compete for that counter.  0: none.
     */
    uint8_t fixed;
    bool leads; /* must be the first of its group, as Intel's slots; its part cannot be split */
};

/* What one PMU adds to the event: the weighted sum of its terms. */
struct part {
    const struct pmu *pmu;
    const struct term *terms;
    size_t term_count;
};

enum mode {
    MODE_ALL,
    MODE_USER,
    MODE_KERNEL,
    MODE_COUNT
};

/* "", "user." or "kernel.". */
const char *mode_prefix(enum mode mode);

enum event_class {
    EVENT_PRESET,
    EVENT_GENERIC,
    EVENT_NATIVE, /* of libpfm4's tables or sysfs, tracepoints and portable names included */
    EVENT_CUSTOM,
    EVENT_PROVIDED, /* a source's own, with no parts: see provider.h */
};

enum unit {
    UNIT_COUNT,
    UNIT_NANOSECONDS,
    UNIT_MICROSECONDS,
    UNIT_MILLISECONDS,
    UNIT_SECONDS,
    UNIT_BYTES,
    UNIT_KIBIBYTES,
    UNIT_MEBIBYTES,
    UNIT_OTHER, /* one that PCP has no dimension for; `unit_name` says which, if known */
};

struct event {
    const char *name; /* the listed spelling, with its mode: "user.TOT_INS", "custom.pf" */
    uint32_t id;      /* of that spelling, without the mode */
    enum mode mode;
    enum event_class class;
    const char *summary; /* one line */
    const char *help;    /* the original name, the formula and the encoding */

    /*
     * 0, or why this host cannot count it in this mode: -EOPNOTSUPP or PM_ERR_PERMISSION, with
     * `reason`, and no parts; PM_ERR_AGAIN until the kernel has been asked.  The fields that
     * describe the metric are right either way.
     */
    int error;
    const char *reason;

    const struct part *parts; /* one for each kind of core, or box, that has it */
    size_t part_count;
    bool partial;       /* some kind of core lacks it, so it has no totals; `reason` says which */
    bool whole_cores;   /* each CPU counts for all threads of its core, so it only has totals */
    bool uncore;        /* its parts are boxes, of one family */
    const char *family; /* of those boxes, even where there are none here; else NULL */
    bool clock;         /* counts time, whatever the mode, so it shows nothing of the kernel */
    bool user_only;     /* it leaves out the kernel, by its mode or by its definition */
    bool shows_others;  /* for a task, it may tell of more than that task's own work on a core */
    bool user;          /* the same name with "user." before it means something */
    bool kernel;
    const struct cpuset *cpus; /* from :cpu=, or a PMU's on hybrid hosts; NULL for all */

    int64_t divisor; /* of the weighted sum: 1, but for a few presets */
    double scale;    /* 0: a 64-bit integer.  Otherwise a double, the sum times this. */
    bool floating;   /* with a scale: its values hold the bits of a double */
    bool snapshot;   /* a level, not a counter: the value is the latest reading */
    enum unit unit;
    const char *unit_name; /* "Joules"; NULL unless UNIT_OTHER */
};

#endif
