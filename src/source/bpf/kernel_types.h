/*
 * The fields of the kernel's structs that charge.bpf.c reads.  libbpf finds their offsets in the
 * running kernel's BTF, and ignores what follows "___" in a name.
 */
#ifndef SOURCE_BPF_KERNEL_TYPES_H
#define SOURCE_BPF_KERNEL_TYPES_H

#include <linux/types.h>

enum {
    TASK_DEAD = 0x80
};

enum cgroup_subsys_id {
    perf_event_cgrp_id
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct kernfs_node {
    __u64 id;
};

struct cgroup_root {
    int hierarchy_id;
};

struct cgroup {
    int level;
    struct kernfs_node *kn;
    struct cgroup_root *root;
    struct cgroup *ancestors[1];
};

struct cgroup___before_6_1 {
    __u64 ancestor_ids[1];
};

struct cgroup_subsys_state {
    struct cgroup *cgroup;
};

struct css_set {
    struct cgroup_subsys_state *subsys[1];
    struct cgroup *dfl_cgrp;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

typedef struct {
    __u32 val;
} kuid_t;

typedef struct {
    __u32 val;
} kgid_t;

typedef struct {
    __u64 val;
} kernel_cap_t;

struct cred {
    kuid_t uid, suid, euid;
    kgid_t gid, sgid, egid;
    kernel_cap_t cap_permitted;
};

typedef struct {
    int counter;
} atomic_t;

struct signal_struct {
    atomic_t live;
    int nr_threads;
};

struct task_struct {
    unsigned int __state; // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
    int on_cpu;
    int pid;
    int tgid;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    __u64 start_time;
    const struct cred *real_cred;
    char comm[16];
    struct signal_struct *signal;
    struct css_set *cgroups;
};

struct task_struct___before_5_14 {
    long state;
};

#pragma clang attribute pop

#endif
