/* The kernel's uevent socket, played by one end of a socket pair. */
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <linux/netlink.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sim.h"

static int listener = -1;
static int kernel = -1;
static enum delivery delivery;
static struct array held; /* of strings, with newlines for the NULs */
static bool overrun;

static void deliver(char *notice)
{
    size_t length = strlen(notice);

    for (size_t i = 0; i < length; i++)
        if (notice[i] == '\n')
            notice[i] = '\0';
    if (kernel >= 0 && send(kernel, notice, length, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 &&
        errno == EAGAIN)
        overrun = true;
    free(notice);
}

void uevent_send(int cpu, bool online)
{
    static unsigned sequence;
    const char *action = online ? "online" : "offline";

    if (kernel < 0)
        return;
    if (delivery == DROP) {
        /* An overrun makes the socket readable; a notice that names nothing does that here. */
        if (!overrun)
            (void)send(kernel, "offline@", 8, MSG_DONTWAIT | MSG_NOSIGNAL);
        overrun = true;
        return;
    }
    array_add(&held, text("%s@/devices/system/cpu/cpu%d\nACTION=%s\n"
                          "DEVPATH=/devices/system/cpu/cpu%d\nSUBSYSTEM=cpu\nSEQNUM=%u\n",
                          action, cpu, action, cpu, ++sequence));
    uevent_delivery(delivery);
}

void uevent_delivery(enum delivery how)
{
    delivery = how;
    if (how == HOLD)
        return;
    for (size_t i = 0; i < held.count; i++)
        deliver(held.items[i]);
    held.count = 0;
}

bool uevent_listening(void)
{
    return listener >= 0;
}

void uevent_closed(int fd)
{
    if (fd < 0 || fd != listener)
        return;
    (void)NEXT(close)(kernel);
    listener = kernel = -1;
    overrun = false;
}

EXPORT int socket(int domain, int type, int protocol)
{
    int pair[2];

    if (domain != AF_NETLINK || protocol != NETLINK_KOBJECT_UEVENT)
        return NEXT(socket)(domain, type, protocol);
    if (listener >= 0)
        die("a second uevent socket");
    if (socketpair(AF_UNIX, SOCK_DGRAM | (type & (SOCK_NONBLOCK | SOCK_CLOEXEC)), 0, pair) < 0)
        return -1;
    listener = pair[0];
    kernel = pair[1];
    return listener;
}

EXPORT int bind(int fd, __CONST_SOCKADDR_ARG address, socklen_t size)
{
    return fd >= 0 && fd == listener ? 0 : NEXT(bind)(fd, address, size);
}

EXPORT ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    static const struct sockaddr_nl sender = {.nl_family = AF_NETLINK, .nl_groups = 1};
    socklen_t room = message->msg_namelen;

    if (fd < 0 || fd != listener)
        return NEXT(recvmsg)(fd, message, flags);
    if (overrun) {
        overrun = false;
        errno = ENOBUFS;
        return -1;
    }
    ssize_t length = NEXT(recvmsg)(fd, message, flags);
    if (length > 0 && message->msg_name != NULL && room >= sizeof sender) {
        memcpy(message->msg_name, &sender, sizeof sender);
        message->msg_namelen = sizeof sender;
    }
    return length;
}

EXPORT ssize_t recvfrom(int fd, void *buffer, size_t size, int flags, __SOCKADDR_ARG address,
                        socklen_t *room)
{
    struct iovec part = {buffer, size};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};

    if (fd < 0 || fd != listener)
        return NEXT(recvfrom)(fd, buffer, size, flags, address, room);
    memcpy((void *)&message.msg_name, (const void *)&address, sizeof message.msg_name);
    message.msg_namelen = room != NULL ? *room : 0;
    ssize_t length = recvmsg(fd, &message, flags);
    if (room != NULL)
        *room = message.msg_namelen;
    return length;
}

EXPORT ssize_t recv(int fd, void *buffer, size_t size, int flags)
{
    return recvfrom(fd, buffer, size, flags, (struct sockaddr *)NULL, NULL);
}
