/* The config file: its settings as plain data, their defaults, and the parser. */
#ifndef BASE_CONFIG_H
#define BASE_CONFIG_H

#include <stdbool.h>
#include <stdint.h>

#include "base/cpuset.h"
#include "base/list.h"
#include "base/log.h"

enum engine_choice {
    ENGINE_CHOICE_AUTO,
    ENGINE_CHOICE_PAPI,
    ENGINE_CHOICE_PERF,
};

enum cgroup_source {
    CGROUP_SOURCE_AUTO,
    CGROUP_SOURCE_BPF,
    CGROUP_SOURCE_PERF,
};

/* What a class of clients may do; the comments give the words of the [access] section. */
enum right {
    RIGHT_READ = 1 << 0,          /* read: host-wide events that are being counted */
    RIGHT_START = 1 << 1,         /* start: start them by fetching; implies read */
    RIGHT_READ_CGROUPS = 1 << 2,  /* read_cgroups */
    RIGHT_START_CGROUPS = 1 << 3, /* start_cgroups: implies read_cgroups */
    RIGHT_OWN_PROCESSES = 1 << 4, /* own_processes: attach and count them, under a quota */
    RIGHT_ALL_PROCESSES = 1 << 5, /* all_processes: implies own_processes */
    RIGHT_CONTROL = 1 << 6,       /* control: read and store papi.control */
    RIGHT_COMPONENTS = 1 << 7,    /* components: read and start hold for papi.component too */
    RIGHT_START_TASKS = 1 << 8,   /* start_tasks: start papi.perprocess, perthread and percommand */
    RIGHT_ALL = (1 << 9) - 1,     /* all; and "none" is 0 */
};

/* One entry of a list, with the line that it stands on. */
struct config_entry {
    const char *path; /* the config's own */
    int line;
    char text[];
};

struct cgroup_rules {
    uint32_t depth;      /* [cgroups] depth = 2: levels below the root that are instances */
    bool containers;     /* [cgroups] containers = yes: and containers and jobs at any depth */
    bool steps;          /* [cgroups] steps = no: and the steps of those jobs */
    struct list include; /* [cgroups] include: fnmatch patterns, of struct config_entry */
    struct list exclude; /* [cgroups] exclude: the same; it outranks the four above */
    uint32_t limit;      /* [limits] cgroups = 1024 */
};

struct config {
    char *path;       /* for messages */
    char *fleet_path; /* of fleet.conf, beside it; NULL if there is none */

    enum engine_choice engine; /* [agent] engine = auto */
    uint64_t cache_age;        /* [agent] cache_age = 1msec, in nanoseconds */
    double min_coverage;       /* [agent] min_coverage = 10% (or 0.1): above 0, at most 1 */
    uint32_t auto_enable;      /* [agent] auto_enable = 120, in seconds */
    bool auto_enable_given;    /* the file sets it, so it is obeyed to the letter */
    bool multiplex;            /* [agent] multiplex = yes */
    uint64_t keep_ended;       /* [agent] keep_ended = 3min, in nanoseconds */
    char *tables;              /* [agent] tables; NULL for where the package has them */
    bool cpus_given;
    int cpus_line;
    struct cpuset cpus; /* [agent] cpus = all */

    struct list enable; /* [events] enable: of struct config_entry */

    uint32_t descriptors;      /* [limits] descriptors = 0: what the hard limit allows */
    uint32_t processes;        /* [limits] processes = 1024, or 8 a CPU */
    uint32_t user_processes;   /* [limits] user_processes = 128, or 2 a CPU */
    uint32_t user_descriptors; /* [limits] user_descriptors = 2048, or 32 a CPU */
    uint32_t ended;            /* [limits] ended = 4096, each of cgroups, processes and threads */
    uint32_t commands;         /* [limits] commands = 4096 */
    uint32_t bpf_rows;         /* [limits] bpf_rows = 32768, or 256 a CPU; read only at the start */

    enum cgroup_source cgroup_source; /* [cgroups] source = auto */
    struct cgroup_rules cgroups;
    struct list process_match; /* [processes] match: patterns of command names, as above */

    struct list component_counters; /* [components] counters: PATTERN or PATTERN:UNIT, as above */
    struct list component_levels;   /* [components] levels: the same */

    unsigned pcp_rights;    /* [access] pcp = start start_cgroups components */
    unsigned user_rights;   /* [access] users = read own_processes */
    unsigned remote_rights; /* [access] remote = read */
};

void config_defaults(struct config *config);
/*
 * Defaults, then fleet.conf, then the file.  A missing file is an error only if `required`.  On
 * failure `why` begins with "PATH:LINE: " and `config` holds nothing to free.
 */
int config_load(struct config *config, const char *path, bool required, struct reason *why);
void config_free(struct config *config);

#endif
