#include "host/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/config.h"
#include "base/deadline.h"
#include "base/memory.h"
#include "base/text.h"
#include "host/sysfs.h"

enum {
    COMMAND_MAX_BYTES = 15,          /* the kernel cuts a command's name here */
    FLAG_EXITING = 0x00000004,       /* PF_EXITING */
    FLAG_KERNEL_THREAD = 0x00200000, /* PF_KTHREAD */
};

struct process {
    pid_t pid;
    int folder; /* /proc/PID, which stays with this process when the pid is reused */
    int exit_fd;
    bool is_thread; /* one thread, with its own folder, in place of all */
};

/* What one thread's status file says. */
struct status {
    unsigned long uids[3]; /* real, effective, saved */
    unsigned long gids[3];
    pid_t group;
    long threads;
    bool dead;
    bool capable;
    bool has_memory; /* a thread loses it as it ends */
    uid_t file_owner;
};

/* /proc says ENOENT or ESRCH, by how far the process has gone. */
static int last_error(void)
{
    return errno == ENOENT || errno == 0 ? -ESRCH : -errno;
}

static void parse_ids(const char *text, unsigned long ids[3])
{
    for (int i = 0; i < 3; i++) {
        char *end = NULL;

        ids[i] = strtoul(text, &end, 10);
        text = end;
    }
}

/* True for the last line that matters. */
static bool parse_status_line(const char *line, struct status *status)
{
    const char *value = NULL;

    if ((value = text_after(line, "State:\t")) != NULL) {
        status->dead = *value == 'Z' || *value == 'X';
    } else if ((value = text_after(line, "Tgid:")) != NULL) {
        status->group = (pid_t)strtol(value, NULL, 10);
    } else if ((value = text_after(line, "Uid:")) != NULL) {
        parse_ids(value, status->uids);
    } else if ((value = text_after(line, "Gid:")) != NULL) {
        parse_ids(value, status->gids);
    } else if (text_after(line, "VmSize:") != NULL) {
        status->has_memory = true;
    } else if ((value = text_after(line, "Threads:")) != NULL) {
        status->threads = strtol(value, NULL, 10);
    } else if ((value = text_after(line, "CapPrm:")) != NULL) {
        status->capable = strtoull(value, NULL, 16) != 0;
        return true;
    }
    return false;
}

static int read_status(int folder, const char *path, struct status *status)
{
    struct stat file_status;
    int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    /* The owner first: if the text then shows memory, the owner was not an effect of exiting. */
    FILE *file = fd >= 0 && fstat(fd, &file_status) == 0 ? fdopen(fd, "r") : NULL;

    *status = (struct status){0};
    if (file == NULL) {
        int error = last_error();

        if (fd >= 0)
            (void)close(fd);
        return error;
    }
    status->file_owner = file_status.st_uid;

    char *line = NULL;
    size_t size = 0;
    bool whole = false;

    while (!whole && getline(&line, &size, file) > 0)
        whole = parse_status_line(line, status);
    free(line);
    (void)fclose(file);
    return whole ? 0 : -ESRCH;
}

/* Where the first thread has left the others behind, only they can say if it is dumpable. */
static void prefer_living_thread(const struct process *process, struct status *status)
{
    pid_t *threads = NULL;
    size_t count = 0;

    if (process_threads(process, &threads, &count) < 0)
        return;
    for (size_t i = 0; i < count && !status->has_memory; i++) {
        char path[64];
        struct status other;

        (void)snprintf(path, sizeof(path), "task/%d/status", (int)threads[i]);
        if (read_status(process->folder, path, &other) == 0 && other.has_memory)
            *status = other;
    }
    free(threads);
}

static bool is_privileged(const struct status *status)
{
    for (int i = 1; i < 3; i++) {
        if (status->uids[i] != status->uids[0] || status->gids[i] != status->gids[0])
            return true;
    }
    /* The kernel gives the files of a process that is not dumpable to root. */
    return (status->capable && status->uids[0] != 0) ||
           (status->has_memory && status->file_owner != status->uids[1]);
}

static int read_command(const struct process *process, char *command, size_t size)
{
    int fd = openat(process->folder, "comm", O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return last_error();

    ssize_t length = read(fd, command, size);

    (void)close(fd);
    if (length <= 0)
        return -ESRCH;
    command[length - 1] = '\0'; /* the kernel's newline; any others belong to the name */
    return 0;
}

int process_facts(const struct process *process, struct process_facts *facts)
{
    struct status status;
    struct process_facts found = {0};
    int error = read_status(process->folder, "status", &status);

    if (error < 0)
        return error;
    if (process->is_thread ? status.dead
                           : status.group != process->pid || (status.dead && status.threads <= 1))
        return -ESRCH;
    if (!process->is_thread && !status.has_memory && status.threads > 1)
        prefer_living_thread(process, &status);
    error = read_command(process, found.command, sizeof(found.command));
    if (error < 0)
        return error;
    found.pid = status.group;
    found.uid = (uid_t)status.uids[0];
    found.gid = (gid_t)status.gids[0];
    found.privileged = is_privileged(&status);
    *facts = found;
    return 0;
}

bool process_gained_privileges(const struct process *process, const struct process_facts *before)
{
    struct status status;

    if (before->privileged || read_status(process->folder, "status", &status) < 0)
        return false;
    return is_privileged(&status) || (before->uid != 0 && status.uids[0] != before->uid);
}

/* A descriptor, -ENOSYS where the kernel or a seccomp filter has none to give, or an error. */
static int open_exit_fd(pid_t pid)
{
#ifdef SYS_pidfd_open
    int fd = (int)syscall(SYS_pidfd_open, pid, 0);

    if (fd >= 0)
        return fd;
    if (errno == EMFILE || errno == ENFILE)
        return -errno;
    if (errno == ESRCH || errno == EINVAL || errno == ENOENT)
        return -ESRCH;
#endif
    return -ENOSYS;
}

int process_open(pid_t pid, struct process **process)
{
    char path[32];
    struct process_facts facts;

    *process = NULL;
    if (pid <= 0)
        return -ESRCH;
    (void)snprintf(path, sizeof(path), "/proc/%d", (int)pid);

    struct process *opened = mem_alloc(1, sizeof(*opened));

    opened->pid = pid;
    opened->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    int error = opened->folder < 0 ? last_error() : 0;
    int exit_fd = open_exit_fd(pid);

    opened->exit_fd = exit_fd < 0 ? -1 : exit_fd;
    if (error == -ESRCH && exit_fd >= 0 && !sysfs_exists("/proc/1"))
        error = -EACCES; /* it is there, but /proc is mounted with hidepid */
    if (error == 0 && exit_fd < 0 && exit_fd != -ENOSYS)
        error = exit_fd;
    /* Still alive now, so both descriptors are of one process. */
    if (error == 0)
        error = process_facts(opened, &facts);
    if (error < 0)
        process_close(opened);
    else
        *process = opened;
    return error;
}

int process_open_thread(pid_t tid, struct process **process)
{
    char path[48];
    struct process_facts facts;

    (void)snprintf(path, sizeof(path), "/proc/%d/task/%d", (int)tid, (int)tid);
    *process = mem_alloc(1, sizeof(**process));
    **process = (struct process){tid, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), -1, true};

    int error = (*process)->folder < 0 ? last_error() : process_facts(*process, &facts);

    if (error < 0) {
        process_close(*process);
        *process = NULL;
    }
    return error;
}

void process_close(struct process *process)
{
    if (process == NULL)
        return;
    if (process->folder >= 0)
        (void)close(process->folder);
    if (process->exit_fd >= 0)
        (void)close(process->exit_fd);
    free(process);
}

pid_t process_pid(const struct process *process)
{
    return process->pid;
}

int process_exit_fd(const struct process *process)
{
    return process->exit_fd;
}

int process_cpu_time(const struct process *process, uint64_t *time)
{
    clockid_t clock = 0;
    struct timespec used;

    /* The clock goes by pid, so the folder is asked afterwards whether that is still ours. */
    if (process->is_thread || clock_getcpuclockid(process->pid, &clock) != 0 ||
        clock_gettime(clock, &used) < 0 || faccessat(process->folder, "stat", F_OK, 0) < 0)
        return -ESRCH;
    *time = (uint64_t)used.tv_sec * SECOND + (uint64_t)used.tv_nsec;
    return 0;
}

/* The id that a name in /proc stands for, or 0. */
static pid_t id_of(const char *name)
{
    char *end = NULL;
    long id = strtol(name, &end, 10);

    return *end == '\0' && id > 0 && id <= INT_MAX ? (pid_t)id : 0;
}

static int by_id(const void *left, const void *right)
{
    return *(const pid_t *)left - *(const pid_t *)right;
}

int process_threads(const struct process *process, pid_t **threads, size_t *count)
{
    if (process->is_thread) {
        *count = faccessat(process->folder, "stat", F_OK, 0) == 0;
        *threads =
            *count > 0 ? memcpy(mem_alloc(1, sizeof(pid_t)), &process->pid, sizeof(pid_t)) : NULL;
        return *count > 0 ? 0 : -ESRCH;
    }

    int fd = openat(process->folder, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
    size_t capacity = 0;

    *threads = NULL;
    *count = 0;
    if (folder == NULL) {
        int error = last_error();

        if (fd >= 0)
            (void)close(fd);
        return error;
    }
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        if (id_of(entry->d_name) == 0)
            continue;
        if (*count == capacity) {
            capacity = capacity * 2 + 16;
            *threads = mem_resize(*threads, capacity, sizeof(pid_t));
        }
        (*threads)[(*count)++] = id_of(entry->d_name);
    }
    (void)closedir(folder);
    if (*count == 0)
        return -ESRCH;
    qsort(*threads, *count, sizeof(pid_t), by_id);
    return 0;
}

bool process_command_matches(const char *pattern, const char *command)
{
    /* People write systemd-journald, which the kernel knows as systemd-journal. */
    return fnmatch(pattern, command, 0) == 0 || (strlen(command) == COMMAND_MAX_BYTES &&
                                                 strncmp(pattern, command, COMMAND_MAX_BYTES) == 0);
}

/* The command in the text of /proc/PID/stat; NULL if the thread has one of these flags. */
static const char *command_unless(char *line, unsigned long unwanted)
{
    const char *start = strchr(line, '(');
    char *end = strrchr(line, ')');
    const char *flags = end;

    if (start == NULL || end == NULL)
        return NULL;
    /* After the name: state, parent, group, session, terminal, its group, flags. */
    for (int i = 0; i < 7 && flags != NULL; i++)
        flags = strchr(flags + 1, ' ');
    if (flags == NULL || (strtoul(flags, NULL, 10) & unwanted) != 0)
        return NULL;
    *end = '\0';
    return start + 1;
}

bool process_first_thread_lives(const struct process *process)
{
    char line[2048] = "";
    int fd = openat(process->folder, "stat", O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;

    ssize_t length = read(fd, line, sizeof(line) - 1);

    (void)close(fd);
    return length > 0 && command_unless(line, FLAG_EXITING) != NULL;
}

static bool matches_any(const struct list *patterns, const char *command)
{
    for (size_t i = 0; i < patterns->count; i++) {
        const struct config_entry *pattern = patterns->items[i];

        if (process_command_matches(pattern->text, command))
            return true;
    }
    return false;
}

pid_t processes_matching(const struct list *patterns, pid_t first, void (*found)(pid_t pid))
{
    struct list names = {0};
    pid_t next = 0;

    if (patterns->count > 0)
        (void)sysfs_list(&names, "/proc");
    for (size_t i = 0; i < names.count && next == 0; i++) {
        char line[2048];
        pid_t pid = id_of(names.items[i]);

        if (pid > first && deadline_long_passed())
            next = pid;
        if (pid == 0 || pid < first || next != 0 ||
            sysfs_read(line, sizeof(line), "/proc/%d/stat", (int)pid) < 0)
            continue;

        const char *command = command_unless(line, FLAG_KERNEL_THREAD);

        if (command != NULL && matches_any(patterns, command))
            found(pid);
    }
    list_free_items(&names);
    return next;
}
