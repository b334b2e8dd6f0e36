/*
 * What the kernel's side of this source, charge.bpf.c, shares with the agent.
 *
 * The kernel keeps no totals.  Each time slice goes into a row of one of two tables, and the agent
 * takes turns emptying them, so it never reads a row that is being written.
 */
#ifndef SOURCE_BPF_CHARGE_H
#define SOURCE_BPF_CHARGE_H

#include <linux/types.h>

enum {
    RENAMINGS = 64, /* that are remembered at once */
    SLOTS = 16,     /* kernel encodings that are shared out at once */
    LEVELS = 24,    /* of the cgroup hierarchy, from its root, that a row knows its ancestors for */
    COMMAND = 16,   /* TASK_COMM_LEN */
    NOTICE_PATH = 512,
};

/* What tells rows apart, beside their cgroup. */
enum follow {
    FOLLOW_COMMANDS = 1 << 0,
    FOLLOW_PROCESSES = 1 << 1,
    FOLLOW_THREADS = 1 << 2,
    FOLLOW_IDLE = 1 << 3, /* only in a key: the CPU had nothing to run */
};

struct row_key {
    __u64 cgroup;  /* its directory's inode */
    __u64 started; /* tells apart the tasks that have had one id */
    __u32 id;      /* of the thread, else of the process; 0 outside the agent's PID namespace */
    __u16 shard;   /* so that only a few CPUs write to one row */
    __u16 follow;
    __u64 command[COMMAND / 8];
};

enum row_flag {
    ROW_THREAD_ENDED = 1 << 0,
    ROW_PROCESS_ENDED = 1 << 1,
    ROW_PRIVILEGED = 1 << 2, /* its ids differ, or it has capabilities without being root's */
};

/* What one slot counted, for how long, and how long it had no counter.  Times in nanoseconds. */
struct slice {
    __u64 count;
    __u64 running;
    __u64 missed;
};

struct row {
    /* Of its latest slice. */
    __u64 charged_at; /* CLOCK_MONOTONIC */
    __u64 process_started;
    __u64 process_command[COMMAND / 8];
    __u32 pid;
    __u32 uid; /* real.  In a row of many processes, the latest that was not root. */
    __u32 flags;
    __u32 exits; /* of threads */
    struct slice slices[SLOTS];
    __u64 levels;
    __u64 ancestors[LEVELS]; /* from the root down to the cgroup itself */
};

enum record_kind {
    RECORD_ROW,    /* that found no place in the table */
    RECORD_MKDIR,  /* a struct notice */
    RECORD_RMDIR,  /* the same */
    RECORD_MOVED,  /* a task that runs on another CPU has changed its cgroup */
    RECORD_FILLED, /* a table is filling up */
};

/* In the ring, each record begins with its kind. */
struct row_record {
    __u64 kind;
    struct row_key key;
    struct row row;
};

struct notice {
    __u64 kind;
    __u64 cgroup;
    __u64 at;
    char path[NOTICE_PATH]; /* it fills all of this if it was cut short */
};

/* The kernel tells of a new name just before the task has it. */
struct renaming {
    __u64 started; /* with the pid, it tells the task */
    __u32 pid;
    __u64 before[2];
    __u64 after[2];
};

/* One of these for the whole host. */
struct shared {
    /* The agent writes these. */
    __u32 follow;
    __u32 hierarchy;  /* of cgroups: 0 for v2 */
    __u32 generation; /* the least that any CPU may be in; its lowest bit picks the table */
    __u32 table_size;
    __u64 pid_namespace;
    __u32 pid_level;

    __u32 rows[2];
    __u32 unseen_after; /* the process that ran before the last switch that went unseen */
    __u64 lost_tasks;   /* slices that kept only their cgroup */
    __u64 lost_rows;    /* slices that are gone */
    __u64 lost_notices; /* of cgroups */
    __u64 unseen;       /* switches that the kernel did not report */

    struct renaming renamings[RENAMINGS]; /* the latest, by pid */
};

/* Slots as bits. */
struct slot_masks {
    __u32 wanted;    /* it is to count on this CPU: without a counter, its time is missed */
    __u32 installed; /* it has a counter */
    __u32 bank;      /* in the second of its two places in the map of counters */
    __u32 timed;     /* it is in another group than the slot before it, so it has its own times */
};

/* One for each CPU.  Only that CPU writes to it, unless it is offline. */
struct cpu_state {
    __u64 task;   /* the address of the one that runs */
    __u64 cgroup; /* and of its cgroup */
    __u32 kernel_pid;
    __u32 kernel_tgid;
    __u32 busy;
    __u32 generation;
    struct slot_masks masks;
    __u64 charged_at; /* 0 after it has been offline */
    struct last_reading {
        __u64 counter;
        __u64 enabled;
        __u64 running;
    } last[SLOTS];
    struct row_record record; /* has the key of the slice in hand */
} __attribute__((aligned(128)));

/* What the agent has a CPU do.  Each but the first ends the slice in hand. */
enum order {
    ORDER_LEARN_NAMESPACE,
    ORDER_FLUSH,   /* and go on in the generation `value` */
    ORDER_INSTALL, /* and go on with the counters that `masks` describes */
};

struct order_arguments {
    __u64 order;
    __u64 value;
    struct slot_masks masks;
};

enum {
    ORDER_DONE,
    ORDER_BUSY, /* it has interrupted one of our other programs */
};

static inline __u32 counter_index(__u32 cpu, __u32 slot, __u32 bank)
{
    return (cpu * SLOTS + slot) * 2 + (bank >> slot & 1);
}

#endif
