#include "host/cpus.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/filter.h>
#include <linux/netlink.h>

#include "base/memory.h"
#include "host/sysfs.h"

#define CPU_FOLDER "/sys/devices/system/cpu"

int cpus_online(struct cpuset *online)
{
    return sysfs_read_cpus(online, CPU_FOLDER "/online");
}

/* N, if `text` is exactly `prefix` and N; or -1. */
static int number_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    char *end = NULL;

    if (strncmp(text, prefix, length) != 0 || text[length] < '0' || text[length] > '9')
        return -1;

    long number = strtol(text + length, &end, 10);

    return *end == '\0' && number <= INT_MAX ? (int)number : -1;
}

/* Some firmware gives -1 for what it does not know. */
static int topology(int cpu, const char *file, int fallback)
{
    long long number = -1;

    (void)sysfs_read_number(&number, CPU_FOLDER "/cpu%d/topology/%s", cpu, file);
    return number >= 0 && number <= INT_MAX ? (int)number : fallback;
}

static int node_of(int cpu)
{
    struct list names = {0};
    int node = -1;

    (void)sysfs_list(&names, CPU_FOLDER "/cpu%d", cpu);
    for (size_t i = 0; i < names.count && node < 0; i++)
        node = number_after(names.items[i], "node");
    list_free_items(&names);
    return node >= 0 ? node : 0;
}

void cpus_place(int cpu, struct cpu_place *place)
{
    place->core = topology(cpu, "core_id", cpu);
    place->socket = topology(cpu, "physical_package_id", 0);
    place->node = node_of(cpu);
}

int cpus_listen(void)
{
    /* Passes "online@..." and "offline@...", so that disks and containers' links wake nobody. */
    static struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0x6f6e6c69 /* onli */, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0x6f66666c /* offl */, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, 0),
        BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
    };
    const struct sock_fprog filter = {COUNT_OF(code), code};
    const struct sockaddr_nl kernel = {.nl_family = AF_NETLINK, .nl_groups = 1};
    int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT);

    if (fd < 0)
        return -errno;
    (void)setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter));
    if (bind(fd, (const struct sockaddr *)&kernel, sizeof(kernel)) < 0) {
        int error = -errno;

        (void)close(fd);
        return error;
    }
    return fd;
}

int cpus_drain(int fd, struct cpuset *changed)
{
    char notice[256]; /* only its first string matters */
    int notices = 0;
    bool dropped = false;

    for (;;) {
        ssize_t length = recv(fd, notice, sizeof(notice) - 1, MSG_DONTWAIT);

        if (length < 0 && (errno == ENOBUFS || errno == EINTR)) {
            dropped |= errno == ENOBUFS;
            continue;
        }
        if (length <= 0)
            return dropped ? -ENOBUFS : notices;
        notice[length] = '\0';

        int cpu = number_after(notice, "online@/devices/system/cpu/cpu");

        if (cpu < 0)
            cpu = number_after(notice, "offline@/devices/system/cpu/cpu");
        if (cpu >= 0) {
            cpuset_add(changed, cpu);
            notices++;
        }
    }
}
