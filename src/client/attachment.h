/*
 * A process or a thread as an instance of papi.proc, or a cgroup as one of papi.cgroup: attaching
 * it, watching for its end, and leaving the agent as it was found.
 */
#ifndef CLIENT_ATTACHMENT_H
#define CLIENT_ATTACHMENT_H

#include "client/context.h"

struct attachment {
    int instance;
    char *name;  /* a task's short name, as the agent knows it */
    char *entry; /* to detach it by; NULL if it was an instance before */
    struct metric exited;
};

/*
 * Both add it to the context's profile, which they empty first unless others are open.  They
 * return NULL, or why not, to free().  `instance` is a pid, or a thread's with THREAD_INSTANCE.
 */
char *attachment_open_task(struct attachment *attachment, int instance);
char *attachment_open_cgroup(struct attachment *attachment, const char *path);
/* True if all in the profile have ended or are no longer attached, or if pmcd is gone. */
bool attachments_have_ended(const struct attachment *any);
/* Takes one that did not open, too. */
void attachment_close(struct attachment *attachment);

#endif
