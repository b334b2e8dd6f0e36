/* The perf engine for a process: one inherited group for each thread that it has. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "host/perf_event.h"
#include "source/perf/driver.h"

/* The times of a task that is running just then can be a moment behind. */
#define TIME_SLACK ((int64_t)(10 * MILLISECOND))

/*
 * A thread that was born while we opened may or may not have inherited a counter, and nothing
 * tells which.  Opening it could count it twice and leaving it could miss it, so we start over.
 */
static int check_no_newcomer(const struct process *process, const pid_t *known, size_t known_count)
{
    pid_t *threads = NULL;
    size_t count = 0;
    int error = process_threads(process, &threads, &count);

    for (size_t i = 0, k = 0; error == 0 && i < count; i++) {
        while (k < known_count && known[k] < threads[i])
            k++;
        if (k == known_count || known[k] != threads[i])
            error = -EAGAIN;
    }
    free(threads);
    return error;
}

/* Running from the start: an enable can miss a thread that is being cloned just then. */
static int open_member(struct group *group, int cgroup_fd)
{
    size_t member = group->opened % group->count;
    struct perf_place thread = {group->threads[group->opened / group->count], -1, cgroup_fd};

    /* Its leader has found the thread gone. */
    if (group->fd_count % group->count != member)
        return 0;

    int fd = perf_open(&group->members[member].evsel->encoding, PERF_INHERITED, thread,
                       member > 0 ? group->fds[group->fd_count - member] : -1);

    if (fd >= 0)
        group->fds[group->fd_count++] = fd;
    while (fd == -ESRCH && group->fd_count % group->count != 0)
        group_close_last(group);
    return fd >= 0 || fd == -ESRCH ? 0 : fd;
}

static int open_for_process(struct group *group, int cgroup_fd)
{
    int error = open_member(group, cgroup_fd);

    if (error < 0 || group->opened + 1 < group->size)
        return error;
    error = check_no_newcomer(group->process, group->threads, group->size / group->count);
    return error == 0 && group->fd_count == 0 ? -ESRCH : error;
}

/* Each by itself: reading an inherited group at once fails while threads come and go. */
static bool read_member(const struct group *group, size_t member, struct thread_sum *sum)
{
    const struct thread_sum before = group->before[member];

    *sum = (struct thread_sum){-before.count, -before.enabled, -before.running};
    for (size_t i = member; i < group->fd_count; i += group->count) {
        uint64_t words[3];

        if (group_read_words(group->fds[i], words, 3) != 3)
            return false;
        sum->count += words[0];
        sum->enabled += words[1];
        sum->running += words[2];
    }
    return true;
}

/*
 * A member's time began before the leader's and is read after it.  If it is the shorter, a child
 * was born between their opens, and lacks the member.
 */
static enum group_health read_for_process(struct group *group, struct reading *reading)
{
    for (size_t i = 0; i < group->count; i++) {
        struct thread_sum sum;

        if (!read_member(group, i, &sum) ||
            (i > 0 && (int64_t)(reading->enabled - sum.enabled) > TIME_SLACK))
            return GROUP_LOST;
        reading->counts[i] = sum.count;
        if (i == 0) {
            reading->enabled = sum.enabled;
            reading->running = sum.running;
        }
    }
    return GROUP_ALIVE;
}

static int start_for_process(struct group *group)
{
    for (size_t i = group->count; i-- > 0;) {
        if (!read_member(group, i, &group->before[i]))
            return -EIO;
    }
    return 0;
}

static void stop_for_process(struct group *group)
{
    for (size_t i = 0; i < group->fd_count; i++)
        (void)ioctl(group->fds[i], PERF_EVENT_IOC_DISABLE, 0);
}

const struct driver process_driver = {
    .open = open_for_process,
    .start = start_for_process,
    .stop = stop_for_process,
    .read = read_for_process,
    .release = group_close_last,
};
