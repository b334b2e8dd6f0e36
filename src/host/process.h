/* One process, held so that a reused pid is never taken for it.  Errors are negative errnos. */
#ifndef HOST_PROCESS_H
#define HOST_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/list.h"

enum {
    PROCESS_DESCRIPTORS = 2 /* that an open process holds */
};

struct process;

struct process_facts {
    char command[64]; /* the kernel's short name for it: any bytes */
    pid_t pid;        /* of the process, also for one thread */
    uid_t uid;        /* real */
    gid_t gid;        /* real */
    /*
     * Its real, effective and saved ids differ, it holds capabilities without being root's, or
     * it is not dumpable: the kernel would not let its own user count it.
     */
    bool privileged;
};

/* -ESRCH if there is no such process, it has ended, or `pid` is a thread's id. */
int process_open(pid_t pid, struct process **process);
/* The same for one thread, which then stands for all.  It has no exit_fd and no CPU time. */
int process_open_thread(pid_t tid, struct process **process);
void process_close(struct process *process);
pid_t process_pid(const struct process *process);
/* Becomes readable when its last thread ends; -1 on kernels without pidfd_open. */
int process_exit_fd(const struct process *process);
/* -ESRCH once its last thread has ended, reaped or not. */
int process_facts(const struct process *process, struct process_facts *facts);
/* Also answers for one that has ended, until it is reaped; after that it is false. */
bool process_gained_privileges(const struct process *process, const struct process_facts *before);
/* False from the moment that it begins to exit. */
bool process_first_thread_lives(const struct process *process);
/* CPU time of all its threads so far, in nanoseconds. */
int process_cpu_time(const struct process *process, uint64_t *time);
/* Its threads' ids in rising order, to free(). */
int process_threads(const struct process *process, pid_t **threads, size_t *count);

/* By fnmatch(), or as the whole of a name that the kernel has cut short. */
bool process_command_matches(const char *pattern, const char *command);
/*
 * Calls `found` for each user process, from the pid `first` on, whose command fits one of the
 * struct config_entry.  Returns 0, or the pid to go on from if the time ran out.
 */
pid_t processes_matching(const struct list *patterns, pid_t first, void (*found)(pid_t pid));

#endif
