#include "client/verify/worker.h"

#include <errno.h>
#include <inttypes.h>
#include <mntent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cpuset.h"
#include "base/memory.h"
#include "client/failure.h"
#include "client/seconds.h"

struct order {
    const struct workload *workload;
    double seconds; /* negative: only prepare it */
};

/* Answers "NAME COUNT" after work, and "prepared ERRNO". */
_Noreturn static void serve(int line)
{
    struct order order;

    while (recv(line, &order, sizeof order, 0) == sizeof order) {
        const struct workload *workload = order.workload;
        double until = seconds_now() + order.seconds;
        uint64_t answer = 0;
        char text[64];

        if (order.seconds < 0 && workload->prepare != NULL)
            answer = (uint64_t)workload->prepare();
        while (order.seconds >= 0 && (answer += workload->step()) > 0 && seconds_now() < until)
            continue;
        snprintf(text, sizeof text, "%s %" PRIu64, order.seconds < 0 ? "prepared" : workload->name,
                 answer);
        send(line, text, strlen(text), MSG_NOSIGNAL);
    }
    _exit(0);
}

static uint64_t give(const struct worker *worker, struct order order)
{
    char text[64] = "";

    if (write(worker->line, &order, sizeof order) != sizeof order ||
        recv(worker->line, text, sizeof text - 1, 0) <= 0)
        die("the process that does the workloads has ended");
    return strtoull(text + strcspn(text, " "), NULL, 10);
}

int worker_prepare(const struct worker *worker, const struct workload *workload)
{
    return (int)give(worker, (struct order){workload, -1});
}

uint64_t worker_run(const struct worker *worker, const struct workload *workload, double seconds)
{
    return give(worker, (struct order){workload, seconds});
}

bool worker_move(const struct worker *worker, int cpu)
{
    cpu_set_t *set = mem_check(CPU_ALLOC(CPU_LIMIT));
    size_t size = CPU_ALLOC_SIZE(CPU_LIMIT);
    bool allowed = sched_getaffinity(0, size, set) == 0 && CPU_ISSET_S((size_t)cpu, size, set);

    CPU_ZERO_S(size, set);
    CPU_SET_S((size_t)cpu, size, set);
    allowed = allowed && sched_setaffinity(worker->pid, size, set) == 0;
    CPU_FREE(set);
    return allowed;
}

/* Where the perf_event controller is, as for the agent.  To free(), or NULL. */
static char *cgroup_mount(void)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    char *found = NULL;

    for (const struct mntent *each; table != NULL && (each = getmntent(table)) != NULL;) {
        if (strcmp(each->mnt_type, "cgroup") == 0
                ? hasmntopt(each, "perf_event") != NULL
                : found == NULL && strcmp(each->mnt_type, "cgroup2") == 0) {
            free(found);
            found = mem_strdup(each->mnt_dir);
        }
    }
    if (table != NULL)
        endmntent(table);
    return found;
}

static void enter_cgroup(struct worker *worker)
{
    char *mount = cgroup_mount();

    snprintf(worker->cgroup, sizeof worker->cgroup, "/papi-%s", worker->name);
    if (mount == NULL) {
        worker->no_cgroup = mem_strdup("no cgroup hierarchy is mounted");
        return;
    }
    worker->folder = mem_printf("%s%s", mount, worker->cgroup);

    char *procs = mem_printf("%s/cgroup.procs", worker->folder);
    FILE *file = mkdir(worker->folder, 0755) == 0 ? fopen(procs, "we") : NULL;

    if (file == NULL || (fprintf(file, "%d\n", (int)worker->pid) < 0) | (fclose(file) != 0))
        worker->no_cgroup = mem_printf("cannot make a cgroup for the work: %s", strerror(errno));
    free(procs);
    free(mount);
}

void worker_start(struct worker *worker)
{
    int ends[2];

    *worker = (struct worker){0};
    snprintf(worker->name, sizeof worker->name, "verify-%d", (int)getpid());
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 ||
        (worker->pid = fork()) < 0)
        die("cannot start a process for the workloads: %s", strerror(errno));
    if (worker->pid == 0) {
        close(ends[0]);
        prctl(PR_SET_NAME, worker->name);
        serve(ends[1]);
    }
    close(ends[1]);
    worker->line = ends[0];
    enter_cgroup(worker);
}

void worker_stop(struct worker *worker)
{
    close(worker->line);
    waitpid(worker->pid, NULL, 0);
    if (worker->folder != NULL)
        rmdir(worker->folder);
    free(worker->folder);
    free(worker->no_cgroup);
    *worker = (struct worker){0};
}
