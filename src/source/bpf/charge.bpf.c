/*
 * The kernel's side: whenever a CPU changes hands, it reads that CPU's counters and charges what
 * they have gained to whoever had it.
 */
#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "source/bpf/charge.h"
#include "source/bpf/kernel_types.h"

#define INLINE static __attribute__((always_inline))
#define ADD(field, amount) ((void)__sync_fetch_and_add(&(field), amount))

enum {
    CPUS_IN_A_SHARD = 16,
    LARGEST_ERRNO = 4095,
};

char program_license[] SEC("license") = "GPL";

/* The loader sets the sizes of the maps. */
struct shared shared;

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct cpu_state));
} cpus SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
} counters SEC(".maps");

struct table {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(key_size, sizeof(struct row_key));
    __uint(value_size, sizeof(struct row));
};

struct table even_rows SEC(".maps");
struct table odd_rows SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

extern void bpf_preempt_disable(void) __weak __ksym;
extern void bpf_preempt_enable(void) __weak __ksym;

INLINE __u64 word_at(const void *address)
{
    __u64 word = 0;

    (void)bpf_probe_read_kernel(&word, sizeof(word), address);
    return word;
}

/* The address in an array of pointers.  It is not one that the verifier follows. */
INLINE const void *pointer_at(const void *array, __u64 index)
{
    const void *pointer = NULL;

    (void)bpf_probe_read_kernel((void *)&pointer, sizeof(pointer),
                                (const char *)array + index * sizeof(__u64));
    return pointer;
}

INLINE void wake_agent(__u64 kind)
{
    /* If the ring is full, the agent has been woken already. */
    (void)bpf_ringbuf_output(&ring, &kind, sizeof(kind), 0);
}

/* As the agent knows it; 0 if it does not. */
INLINE __u32 id_of(const struct task_struct *task)
{
    if (shared.pid_level == 0)
        return (__u32)task->pid;

    const struct pid *pid = task->thread_pid;
    const struct upid *number = (const void *)((const char *)pid->numbers +
                                               shared.pid_level * bpf_core_type_size(struct upid));

    if (pid->level < shared.pid_level || word_at(&number->ns) != shared.pid_namespace)
        return 0;
    return (__u32)word_at(&number->nr);
}

/* The address of the task's cgroup, and its id. */
INLINE __u64 cgroup_of(const struct task_struct *task, __u64 *id)
{
    const struct css_set *set = task->cgroups;

    if (shared.hierarchy == 0 ||
        !bpf_core_enum_value_exists(enum cgroup_subsys_id, perf_event_cgrp_id)) {
        *id = set->dfl_cgrp->kn->id;
        return (__u64)set->dfl_cgrp;
    }

    const struct cgroup_subsys_state *state =
        pointer_at(set->subsys, bpf_core_enum_value(enum cgroup_subsys_id, perf_event_cgrp_id));
    const struct cgroup *cgroup = BPF_CORE_READ(state, cgroup);

    *id = BPF_CORE_READ(cgroup, kn, id);
    return (__u64)cgroup;
}

/* Plain loads, since each call of a helper is a good part of a switch's cost. */
INLINE void read_command(__u64 *command, const struct task_struct *task)
{
    const __u64 *words = (const void *)task->comm;

    command[0] = words[0];
    command[1] = words[1];
}

INLINE struct renaming *renaming_of(const struct task_struct *task)
{
    return &shared.renamings[(__u32)task->pid % RENAMINGS];
}

/* A slice that begins while the task is being renamed would else go to its old name, all of it. */
INLINE void read_coming_command(__u64 *command, const struct task_struct *task)
{
    const struct renaming *renaming = renaming_of(task);

    read_command(command, task);
    if (((renaming->pid ^ (__u32)task->pid) | (renaming->started ^ task->start_time) |
         (renaming->before[0] ^ command[0]) | (renaming->before[1] ^ command[1])) == 0) {
        command[0] = renaming->after[0];
        command[1] = renaming->after[1];
    }
}

/* Whose the task's time is.  Returns the address of its cgroup. */
INLINE __u64 make_key(struct row_key *key, const struct task_struct *task, __u32 cpu)
{
    __u32 follow = shared.follow;

    *key = (struct row_key){.shard = (__u16)(cpu / CPUS_IN_A_SHARD), .follow = (__u16)follow};
    if (task->pid == 0) {
        key->shard = (__u16)cpu;
        key->follow |= FOLLOW_IDLE;
    } else if (follow & FOLLOW_THREADS) {
        key->id = id_of(task);
        key->started = task->start_time;
    } else if (follow & FOLLOW_PROCESSES) {
        key->id = id_of(task->group_leader);
        key->started = task->group_leader->start_time;
    }
    if (task->pid != 0 && (follow & (FOLLOW_COMMANDS | FOLLOW_THREADS)))
        read_coming_command(key->command, task);
    return cgroup_of(task, &key->cgroup);
}

INLINE bool is_same_key(const struct row_key *a, const struct row_key *b)
{
    return ((a->cgroup ^ b->cgroup) | (a->started ^ b->started) | (a->id ^ b->id) |
            (a->follow ^ b->follow) | (a->command[0] ^ b->command[0]) |
            (a->command[1] ^ b->command[1])) == 0;
}

INLINE void begin_slice(struct cpu_state *state, const struct task_struct *task, __u32 cpu)
{
    state->task = (__u64)task;
    state->kernel_pid = (__u32)task->pid;
    state->kernel_tgid = (__u32)task->tgid;
    state->cgroup = make_key(&state->record.key, task, cpu);
}

/* The times that one group's counters share in a slice. */
struct times {
    __u64 elapsed;
    __u64 running;
    __u64 missed;
};

/*
 * A counter whose CPU has been offline reads frozen, without an error, so missed time goes by the
 * clock wherever a counter did not run at all.
 */
INLINE __u64 read_timed(struct last_reading *last, __u32 index, struct times *times)
{
    struct bpf_perf_event_value now;
    __u64 before = last->counter;

    times->running = 0;
    times->missed = times->elapsed;
    if (bpf_perf_event_read_value(&counters, index, &now, sizeof(now)) != 0)
        return 0;

    __s64 running = (__s64)(now.running - last->running);
    __s64 missed = (__s64)(now.enabled - last->enabled) - running;

    if (running > 0) {
        times->running = (__u64)running;
        times->missed = missed > 0 ? (__u64)missed : 0;
    }
    *last = (struct last_reading){now.counter, now.enabled, now.running};
    return now.counter - before;
}

INLINE __u64 read_untimed(struct last_reading *last, __u32 index)
{
    __u64 now = bpf_perf_event_read(&counters, index);
    __u64 before = last->counter;

    /* It fails only together with the first of its group. */
    if (now >= -(__u64)LARGEST_ERRNO)
        return 0;
    last->counter = now;
    return now - before;
}

/* Into the record's slices.  A global function is verified once, not on each path to it. */
__attribute__((noinline)) int read_counters(__u32 cpu)
{
    struct cpu_state *state = bpf_map_lookup_elem(&cpus, &cpu);

    if (state == NULL)
        return 0;

    __u64 now = bpf_ktime_get_ns();
    struct times times = {.elapsed = state->charged_at != 0 ? now - state->charged_at : 0};

    state->charged_at = state->record.row.charged_at = now;
    for (__u32 slot = 0; slot < SLOTS && state->masks.wanted >> slot != 0; slot++) {
        struct slice *slice = &state->record.row.slices[slot];
        __u32 index = counter_index(cpu, slot, state->masks.bank);

        if (!(state->masks.installed >> slot & 1)) {
            *slice = (struct slice){0, 0, times.elapsed * (state->masks.wanted >> slot & 1)};
            continue;
        }
        slice->count = state->masks.timed >> slot & 1
                           ? read_timed(&state->last[slot], index, &times)
                           : read_untimed(&state->last[slot], index);
        slice->running = times.running;
        slice->missed = times.missed;
    }
    return 0;
}

/* False if the cgroup has been freed since the slice began. */
INLINE bool read_ancestors(struct cpu_state *state)
{
    const struct cgroup *cgroup = pointer_at(&state->cgroup, 0);
    const struct cgroup___before_6_1 *old = (const void *)cgroup;
    struct row *row = &state->record.row;

    row->levels = (__u64)BPF_CORE_READ(cgroup, level) + 1;
    for (__u32 level = 0; level < LEVELS && level < row->levels; level++) {
        if (bpf_core_field_exists(cgroup->ancestors)) {
            const struct cgroup *ancestor = pointer_at(cgroup->ancestors, level);

            row->ancestors[level] = BPF_CORE_READ(ancestor, kn, id);
        } else {
            row->ancestors[level] = (__u64)pointer_at(old->ancestor_ids, level);
        }
    }
    return BPF_CORE_READ(cgroup, kn, id) == state->record.key.cgroup;
}

INLINE void add_to_row(struct row *row, const struct cpu_state *state)
{
    const struct row *more = &state->record.row;
    bool alone = (state->record.key.follow & FOLLOW_THREADS) && state->record.key.id != 0;

    /* A thread runs on one CPU at a time, and needs no atomic sums. */
    for (__u32 slot = 0; alone && slot < SLOTS && state->masks.wanted >> slot != 0; slot++) {
        row->slices[slot].count += more->slices[slot].count;
        row->slices[slot].running += more->slices[slot].running;
        row->slices[slot].missed += more->slices[slot].missed;
    }
    for (__u32 slot = 0; !alone && slot < SLOTS && state->masks.wanted >> slot != 0; slot++) {
        if (more->slices[slot].count != 0)
            ADD(row->slices[slot].count, more->slices[slot].count);
        ADD(row->slices[slot].running, more->slices[slot].running);
        if (more->slices[slot].missed != 0)
            ADD(row->slices[slot].missed, more->slices[slot].missed);
    }
    if (more->exits != 0)
        ADD(row->exits, 1);
    if (state->record.key.id == 0) {
        row->uid = more->uid != 0 ? more->uid : row->uid;
        return;
    }
    row->charged_at = more->charged_at;
    row->process_command[0] = more->process_command[0];
    row->process_command[1] = more->process_command[1];
    row->uid = more->uid;
    row->flags = more->flags;
}

/* The rest of a table is kept for cgroups, so that no flood of tasks can cost them anything. */
INLINE bool is_crowded(const struct row_key *key, __u32 side)
{
    return (key->follow & ~FOLLOW_IDLE) != 0 && shared.rows[side] >= shared.table_size / 4 * 3;
}

/* If the table does not take it, the ring may. */
INLINE bool add_row(void *table, __u32 side, struct row_record *record)
{
    if (bpf_map_update_elem(table, &record->key, &record->row, BPF_NOEXIST) != 0)
        return bpf_ringbuf_output(&ring, record, sizeof(*record), 0) == 0;
    ADD(shared.rows[side], 1);
    if (shared.rows[side] >= shared.table_size / 2 && shared.rows[side] % 16 == 0)
        wake_agent(RECORD_FILLED);
    return true;
}

/* Adds the record to its row. */
__attribute__((noinline)) int file_record(__u32 cpu)
{
    struct cpu_state *state = bpf_map_lookup_elem(&cpus, &cpu);

    if (state == NULL)
        return 0;

    struct row_record *record = &state->record;
    /* A CPU that has been offline has missed its orders. */
    __u32 generation =
        (__s32)(state->generation - shared.generation) > 0 ? state->generation : shared.generation;
    __u32 side = generation & 1;
    void *table = side ? (void *)&odd_rows : (void *)&even_rows;
    struct row_key *key = &record->key;
    struct row *row = bpf_map_lookup_elem(table, key);

    if (row == NULL && is_crowded(key, side) && !(key->follow & FOLLOW_IDLE)) {
        ADD(shared.lost_tasks, 1);
        *key = (struct row_key){.cgroup = key->cgroup, .shard = key->shard};
        row = bpf_map_lookup_elem(table, key);
    }
    if (row != NULL)
        add_to_row(row, state);
    else if (!read_ancestors(state) || !add_row(table, side, record))
        ADD(shared.lost_rows, 1);
    return 0;
}

INLINE bool is_privileged(const struct cred *cred)
{
    __u32 uid = cred->uid.val;
    __u32 gid = cred->gid.val;

    return ((uid ^ cred->euid.val) | (uid ^ cred->suid.val) | (gid ^ cred->egid.val) |
            (gid ^ cred->sgid.val)) != 0 ||
           (uid != 0 && *(const __u64 *)&cred->cap_permitted != 0);
}

INLINE void describe(struct cpu_state *state, const struct task_struct *task, bool dead)
{
    const struct task_struct *leader = task->group_leader;
    struct row *row = &state->record.row;

    row->uid = task->real_cred->uid.val;
    row->exits = dead;
    if (state->record.key.id == 0)
        return;
    row->pid = state->record.key.follow & FOLLOW_THREADS ? id_of(leader) : state->record.key.id;
    row->process_started = leader->start_time;
    read_command(row->process_command, leader);
    /* A thread that calls exec takes the id of its process, and its own has ended. */
    row->flags = (dead || state->kernel_pid != (__u32)task->pid ? ROW_THREAD_ENDED : 0) |
                 (dead && task->signal->live.counter == 0 ? ROW_PROCESS_ENDED : 0) |
                 (is_privileged(task->real_cred) ? ROW_PRIVILEGED : 0);
}

/* Ends the slice of the task that runs.  If its coming went unseen, it gets all of that. */
INLINE void charge(struct cpu_state *state, const struct task_struct *task, __u32 cpu, bool dead)
{
    if (state->task != (__u64)task && state->task != 0) {
        ADD(shared.unseen, 1);
        shared.unseen_after = state->kernel_tgid;
    }
    if (state->task != (__u64)task)
        begin_slice(state, task, cpu);
    (void)read_counters(cpu);
    describe(state, task, dead);
    (void)file_record(cpu);
}

/* NULL if we have interrupted another of our programs.  Else set `busy` back afterwards. */
INLINE struct cpu_state *enter(__u32 cpu)
{
    struct cpu_state *state = bpf_map_lookup_elem(&cpus, &cpu);

    if (state == NULL || state->busy)
        return NULL;
    state->busy = true;
    __asm__ volatile("" ::: "memory");
    return state;
}

INLINE void leave(struct cpu_state *state)
{
    __asm__ volatile("" ::: "memory");
    state->busy = false;
}

INLINE bool is_dead(const struct task_struct *task)
{
    if (bpf_core_field_exists(task->__state))
        return task->__state & TASK_DEAD;
    return ((const struct task_struct___before_5_14 *)task)->state & TASK_DEAD;
}

struct switch_arguments {
    __u64 preempt;
    const struct task_struct *prev;
    const struct task_struct *next;
};

SEC("tp_btf/sched_switch")
int papi_switch(const struct switch_arguments *arguments)
{
    const struct task_struct *prev = arguments->prev;
    const struct task_struct *next = arguments->next;
    __u32 cpu = bpf_get_smp_processor_id();
    struct cpu_state *state = enter(cpu);
    struct row_key key;

    if (state == NULL)
        return 0;

    __u64 cgroup = make_key(&key, next, cpu);
    bool dead = shared.follow != 0 && is_dead(prev);

    /*
     * While the CPU stays with one row, there is no need to read anything.  But a process whose
     * leaving may go unseen should have as little as possible on its slice.
     */
    if (dead || state->task != (__u64)prev || (__u32)next->tgid == shared.unseen_after ||
        !is_same_key(&key, &state->record.key))
        charge(state, prev, cpu, dead);
    state->record.key = key;
    state->cgroup = cgroup;
    state->task = (__u64)next;
    state->kernel_pid = (__u32)next->pid;
    state->kernel_tgid = (__u32)next->tgid;
    leave(state);
    return 0;
}

struct rename_arguments {
    const struct task_struct *task;
    const char *name; /* which it does not have yet */
};

/* An exec comes here too, so a command's count begins where that of `perf stat COMMAND` does. */
INLINE void rename_current(const struct rename_arguments *arguments)
{
    const struct task_struct *task = arguments->task;
    __u32 cpu = bpf_get_smp_processor_id();

    struct renaming *renaming = renaming_of(task);
    struct renaming news = {.started = task->start_time, .pid = (__u32)task->pid};

    read_command(news.before, task);
    (void)bpf_probe_read_kernel_str(news.after, COMMAND, arguments->name);

    bool charges = (shared.follow & (FOLLOW_COMMANDS | FOLLOW_THREADS)) &&
                   (__u64)task == bpf_get_current_task();
    struct cpu_state *state = charges ? enter(cpu) : NULL;

    if (state != NULL)
        charge(state, task, cpu, false);
    *renaming = news;
    if (state != NULL) {
        begin_slice(state, task, cpu);
        /* Another CPU may have taken the place of `renaming` already. */
        state->record.key.command[0] = news.after[0];
        state->record.key.command[1] = news.after[1];
        leave(state);
    }
}

SEC("tp_btf/task_rename")
int papi_rename(const struct rename_arguments *arguments)
{
    rename_current(arguments);
    return 0;
}

/* For kernels whose tracepoints can be preempted.  The loader takes it wherever it can. */
SEC("tp_btf/task_rename")
int papi_rename_atomic(const struct rename_arguments *arguments)
{
    bpf_preempt_disable();
    rename_current(arguments);
    bpf_preempt_enable();
    return 0;
}

struct cgroup_arguments {
    const struct cgroup *cgroup;
    const char *path;
    const struct task_struct *task; /* these two only for a move */
    __u64 whole_process;
};

INLINE bool is_ours(const struct cgroup *cgroup)
{
    return (__u32)cgroup->root->hierarchy_id == shared.hierarchy;
}

SEC("tp_btf/cgroup_attach_task")
int papi_move(const struct cgroup_arguments *arguments)
{
    const struct task_struct *moved = arguments->task;
    const struct task_struct *current = bpf_get_current_task_btf();
    __u32 cpu = bpf_get_smp_processor_id();

    if (!is_ours(arguments->cgroup))
        return 0;
    if ((moved != current && bpf_core_field_exists(moved->on_cpu) &&
         BPF_CORE_READ_BITFIELD_PROBED(moved, on_cpu)) ||
        ((__u8)arguments->whole_process && moved->signal->nr_threads > 1))
        wake_agent(RECORD_MOVED);

    struct cpu_state *state = moved->tgid == current->tgid ? enter(cpu) : NULL;

    if (state != NULL) {
        charge(state, current, cpu, false);
        begin_slice(state, current, cpu);
        leave(state);
    }
    return 0;
}

INLINE int give_notice(const struct cgroup_arguments *arguments, __u64 kind)
{
    if (!is_ours(arguments->cgroup))
        return 0;

    struct notice *notice = bpf_ringbuf_reserve(&ring, sizeof(*notice), 0);

    if (notice == NULL) {
        ADD(shared.lost_notices, 1);
        return 0;
    }
    notice->kind = kind;
    notice->cgroup = arguments->cgroup->kn->id;
    notice->at = bpf_ktime_get_ns();
    (void)bpf_probe_read_kernel_str(notice->path, sizeof(notice->path), arguments->path);
    bpf_ringbuf_submit(notice, 0);
    return 0;
}

SEC("tp_btf/cgroup_mkdir")
int papi_mkdir(const struct cgroup_arguments *arguments)
{
    return give_notice(arguments, RECORD_MKDIR);
}

SEC("tp_btf/cgroup_rmdir")
int papi_rmdir(const struct cgroup_arguments *arguments)
{
    return give_notice(arguments, RECORD_RMDIR);
}

INLINE void learn_namespace(const struct task_struct *agent)
{
    const struct pid *pid = agent->thread_pid;
    const struct upid *number =
        (const void *)((const char *)pid->numbers + pid->level * bpf_core_type_size(struct upid));

    shared.pid_level = pid->level;
    shared.pid_namespace = word_at(&number->ns);
}

/* The agent runs this on one CPU at a time.  Without it, the slices in hand would be missing. */
SEC("raw_tp")
int papi_order(const struct order_arguments *arguments)
{
    const struct task_struct *current = bpf_get_current_task_btf();
    __u32 cpu = bpf_get_smp_processor_id();

    if (arguments->order == ORDER_LEARN_NAMESPACE) {
        learn_namespace(current);
        return ORDER_DONE;
    }

    struct cpu_state *state = enter(cpu);

    if (state == NULL)
        return ORDER_BUSY;
    charge(state, current, cpu, false);
    begin_slice(state, current, cpu);
    if (arguments->order == ORDER_FLUSH) {
        state->generation = (__u32)arguments->value;
    } else {
        state->masks = arguments->masks;
        __builtin_memset(state->record.row.slices, 0, sizeof(state->record.row.slices));
        (void)read_counters(cpu);
    }
    leave(state);
    return ORDER_DONE;
}
