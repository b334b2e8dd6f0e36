#include "host/perf_event.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <pcp/pmapi.h>

#include "base/memory.h"
#include "host/kernel.h"

bool encoding_equal(const struct encoding *a, const struct encoding *b)
{
    return (a->raw_type != 0 ? a->raw_type : a->type) ==
               (b->raw_type != 0 ? b->raw_type : b->type) &&
           (a->raw_type != 0 ? a->raw_config : a->config) ==
               (b->raw_type != 0 ? b->raw_config : b->config) &&
           a->config1 == b->config1 && a->config2 == b->config2 && a->exclude == b->exclude;
}

int perf_open(const struct encoding *encoding, enum perf_role role, struct perf_place place,
              int leader)
{
    const unsigned times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    bool leads = role == PERF_LEADER || role == PERF_STAND_IN;
    struct perf_event_attr attr = {
        .type = encoding->type,
        .size = sizeof(attr),
        .config = encoding->config,
        .config1 = encoding->config1,
        .config2 = encoding->config2,
        .read_format = (role == PERF_STAND_IN ? 0 : times) | (leads ? PERF_FORMAT_GROUP : 0),
        .disabled = leads,
        .inherit = role == PERF_INHERITED,
        .exclude_user = (encoding->exclude & EXCLUDE_USER) != 0,
        .exclude_kernel = (encoding->exclude & EXCLUDE_KERNEL) != 0,
        .exclude_hv = (encoding->exclude & EXCLUDE_HV) != 0,
        .exclude_idle = (encoding->exclude & EXCLUDE_IDLE) != 0,
        .exclude_host = (encoding->exclude & EXCLUDE_HOST) != 0,
        .exclude_guest = (encoding->exclude & EXCLUDE_GUEST) != 0,
    };
    bool cgroup = place.cgroup_fd >= 0;
    long fd = syscall(SYS_perf_event_open, &attr, cgroup ? place.cgroup_fd : place.pid, place.cpu,
                      leader, PERF_FLAG_FD_CLOEXEC | (cgroup ? PERF_FLAG_PID_CGROUP : 0));

    return fd < 0 ? -errno : (int)fd;
}

size_t perf_probe(const struct encoding *encodings, size_t count, int cpu, int *error)
{
    int *fds = mem_alloc(count, sizeof(*fds));
    size_t opened = 0;

    *error = 0;
    while (opened < count && *error == 0) {
        int fd = perf_open(&encodings[opened], opened ? PERF_MEMBER : PERF_LEADER,
                           (struct perf_place){-1, cpu, -1}, opened ? fds[0] : -1);

        if (fd < 0)
            *error = fd;
        else
            fds[opened++] = fd;
    }
    for (size_t i = opened; i-- > 0;)
        (void)close(fds[i]);
    free(fds);
    return opened;
}

int perf_explain(int error, struct reason *why)
{
    const char *said = strerror(-error);

    switch (-error) {
    case EACCES:
    case EPERM:
        return reason_set(why, PM_ERR_PERMISSION,
                          "the kernel refuses perf_event_open (%s): check "
                          "kernel.perf_event_paranoid (now %d), the agent's capabilities, and any "
                          "seccomp or SELinux policy",
                          said, kernel_paranoid());
    case ENOSYS:
        return reason_set(why, PM_ERR_PERMISSION,
                          "perf_event_open is missing or filtered (%s): check the kernel's "
                          "CONFIG_PERF_EVENTS, kernel.perf_event_paranoid and any seccomp policy",
                          said);
    case EMFILE:
    case ENFILE:
        return reason_set(why, -EMFILE, "no descriptor is left (%s): raise pmcd's limit", said);
    case EBUSY:
    case ENOSPC:
    case EAGAIN:
    case EINTR:
    case ENOMEM:
    case EIO:
        return reason_set(why, -EBUSY, "the kernel cannot give a counter now (%s)", said);
    default:
        return reason_set(why, -EOPNOTSUPP, "this host's kernel or CPU does not count it (%s)",
                          said);
    }
}

bool encoding_is_generic(const struct encoding *encoding)
{
    return encoding->type == PERF_TYPE_HARDWARE || encoding->type == PERF_TYPE_HW_CACHE;
}
