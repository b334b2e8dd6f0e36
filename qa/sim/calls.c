/*
 * The system calls on perf descriptors.  Each of those is a real descriptor of /dev/null, so that
 * their numbers, their flags and the limit on them are the kernel's own.
 */
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "perf.h"

enum {
    MAX_DESCRIPTORS = 1 << 20,
    DRIVEN_COST = 1000 /* so that a driven clock, too, moves between an open and a read */
};

struct call_plan calls[CALL_COUNT];
uint64_t interrupt_cost;
static struct event *descriptors[MAX_DESCRIPTORS];
static int descriptor_end;
static bool started_as_root;

void perf_start(void)
{
    started_as_root = geteuid() == 0;
}

struct event *perf_event_of(int fd)
{
    return fd >= 0 && fd < descriptor_end ? descriptors[fd] : NULL;
}

int perf_descriptor_end(void)
{
    return descriptor_end;
}

static void assign(int fd, struct event *event)
{
    if (perf_event_of(fd) != NULL) {
        event_release(descriptors[fd]);
        descriptors[fd] = NULL;
    }
    if (event == NULL)
        return;
    if (fd >= MAX_DESCRIPTORS)
        die("too many descriptors");
    descriptors[fd] = event;
    if (fd >= descriptor_end)
        descriptor_end = fd + 1;
}

static void take_time(enum call call)
{
    if (calls[call].cost > 0 || clock_is_driven())
        clock_spend(calls[call].cost > 0 ? calls[call].cost : DRIVEN_COST);
}

/* 0, or the error that the call is to fail with. */
static int begin(enum call call)
{
    struct call_plan *plan = &calls[call];

    plan->made++;
    if (call != CALL_READ)
        take_time(call);
    if (plan->pass > 0) {
        plan->pass--;
    } else if (plan->fail > 0) {
        plan->fail--;
        plan->failed++;
        return -plan->error;
    }
    return 0;
}

static long finish(long result)
{
    if (result >= 0)
        return result;
    errno = (int)-result;
    return -1;
}

/* Whoever was never root has no capability to keep, and is let through. */
static bool allowed(const struct perf_event_attr *attr, enum target target)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[2] = {{0}};

    if (!started_as_root || NEXT(syscall)(SYS_capget, &header, held) < 0 ||
        (held[0].effective & CAP_TO_MASK(CAP_SYS_ADMIN)) != 0)
        return true;
    if (machine.paranoid > 2) /* Debian's addition */
        return false;
    return (held[1].effective & CAP_TO_MASK(CAP_PERFMON)) != 0 ||
           ((target == TARGET_TASK || machine.paranoid < 1) &&
            (attr->exclude_kernel || machine.paranoid < 2));
}

static int open_event(const struct perf_event_attr *attr, pid_t pid, int cpu, int group,
                      unsigned long flags)
{
    enum target target = pid == -1 ? TARGET_HOST : TARGET_TASK;
    uint64_t key = pid > 0 ? (uint64_t)pid : 0;
    struct event *event;
    struct stat status;
    int error = begin(CALL_OPEN);

    if (error < 0)
        return error;
    if (flags & PERF_FLAG_PID_CGROUP) {
        if (fstat(pid, &status) < 0 || !S_ISDIR(status.st_mode))
            return -EBADF;
        target = TARGET_CGROUP;
        key = status.st_ino;
    }
    if (!allowed(attr, target))
        return -EACCES;
    if (cpu < (target == TARGET_TASK ? -1 : 0) || cpu >= machine.cpus ||
        attr->read_format >= PERF_FORMAT_GROUP << 1)
        return -EINVAL;
    if (group != -1 && perf_event_of(group) == NULL)
        return -EBADF;
    if (target == TARGET_TASK && pid > 0 && kill(pid, 0) < 0 && errno == ESRCH)
        return -ESRCH;

    int fd = open("/dev/null", O_RDWR | (flags & PERF_FLAG_FD_CLOEXEC ? O_CLOEXEC : 0));
    if (fd < 0)
        return -errno;
    error = event_open(attr, target, key, cpu, perf_event_of(group), &event);
    if (error < 0) {
        (void)NEXT(close)(fd);
        return error;
    }
    assign(fd, event);
    return fd;
}

EXPORT long syscall(long number, ...)
{
    va_list list;

    va_start(list, number);
    void *first = va_arg(list, void *);
    long rest[5];
    for (size_t i = 0; i < 5; i++)
        rest[i] = va_arg(list, long);
    va_end(list);
    /* No BPF program could read the simulated counters. */
    if (number == SYS_bpf)
        return finish(-ENOSYS);
    if (number != SYS_perf_event_open)
        return NEXT(syscall)(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
    return finish(open_event(first, (pid_t)rest[0], (int)rest[1], (int)rest[2], (unsigned)rest[3]));
}

EXPORT ssize_t read(int fd, void *buffer, size_t size)
{
    struct event *event = perf_event_of(fd);

    if (event == NULL)
        return NEXT(read)(fd, buffer, size);
    int error = begin(CALL_READ);
    ssize_t result = error < 0 ? error : event_read(event, buffer, size);

    /* As perf_event_read() does for an active event.  The agent is taken to run on the first CPU.
     */
    if (interrupt_cost > 0 && result > 0 && event->group->cpu > 0 &&
        group_is_counting(event->group))
        clock_spin(interrupt_cost);
    take_time(CALL_READ); /* after the sample, which is the worse case for its reader */
    return finish(result);
}

/* What read() becomes in a fortified program. */
EXPORT ssize_t checked_read(int fd, void *buffer, size_t size, size_t room) __asm__("__read_chk");
ssize_t checked_read(int fd, void *buffer, size_t size, size_t room)
{
    if (size > room)
        die("a read of %zu bytes into %zu", size, room);
    return read(fd, buffer, size);
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    struct event *event = perf_event_of(fd);
    va_list list;

    va_start(list, request);
    void *argument = va_arg(list, void *);
    va_end(list);
    if (event == NULL)
        return NEXT(ioctl)(fd, request, argument);

    bool whole_group = ((uintptr_t)argument & PERF_IOC_FLAG_GROUP) != 0;
    int error = begin(CALL_IOCTL);
    if (error < 0)
        return (int)finish(error);
    if (request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE)
        event_switch(event, request == PERF_EVENT_IOC_ENABLE, whole_group);
    else if (request == PERF_EVENT_IOC_RESET)
        event_reset(event, whole_group);
    else if (request == PERF_EVENT_IOC_ID)
        memcpy(argument, &event->id, sizeof event->id);
    else
        return (int)finish(-ENOTTY);
    return 0;
}

EXPORT int close(int fd)
{
    if (perf_event_of(fd) != NULL) {
        (void)begin(CALL_CLOSE);
        assign(fd, NULL);
    }
    uevent_closed(fd);
    return NEXT(close)(fd);
}

static int duplicated(int old, int new)
{
    struct event *event = perf_event_of(old);

    if (new >= 0 && new != old) {
        if (event != NULL)
            event->references++;
        assign(new, event);
    }
    return new;
}

EXPORT int dup(int old)
{
    return duplicated(old, NEXT(dup)(old));
}

EXPORT int dup2(int old, int new)
{
    return duplicated(old, NEXT(dup2)(old, new));
}

EXPORT int dup3(int old, int new, int flags)
{
    return duplicated(old, NEXT(dup3)(old, new, flags));
}

/*
 * The page offers rdpmc, as on any x86.  Whoever takes the offer would get the wrong CPU's counter
 * there, and gets SIGSEGV here.
 */
EXPORT void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (perf_event_of(fd) == NULL)
        return NEXT(mmap)(address, size, protection, flags, fd, offset);

    struct perf_event_mmap_page *page =
        NEXT(mmap)(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED) {
        page->cap_bit0_is_deprecated = page->cap_user_rdpmc = 1;
        page->index = 1;
        page->pmc_width = 48;
    }
    return page;
}
