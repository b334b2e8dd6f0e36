#include "client/attachment.h"

#include "client/events.h"

static int store_pid(const char *metric, pid_t pid)
{
    char text[16];

    snprintf(text, sizeof text, "%d", (int)pid);
    return source_store(metric, text);
}

static bool is_octal(char digit)
{
    return digit >= '0' && digit <= '7';
}

/* What follows the pid in an instance's name, with \ooo turned back into bytes; to free(). */
static char *name_of(const char *instance)
{
    const char *space = strchr(instance, ' ');
    const char *at = space != NULL ? space + 1 : "";
    char *name = formatted("%s", at);
    size_t used = 0;

    while (*at != '\0') {
        if (at[0] == '\\' && is_octal(at[1]) && is_octal(at[2]) && is_octal(at[3])) {
            name[used++] = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
            at += 4;
        } else {
            name[used++] = *at++;
        }
    }
    name[used] = '\0';
    return name;
}

void attachment_open(struct attachment *attachment, pid_t pid)
{
    int id = pid;
    char *instance;

    *attachment = (struct attachment){.pid = pid};

    int status = metric_find("papi.proc.exited", &attachment->exited);

    if (status < 0)
        die("cannot look up papi.proc.exited: %s", pmErrStr(status));
    pmDelProfile(attachment->exited.desc.indom, 0, NULL);
    pmAddProfile(attachment->exited.desc.indom, 1, &id);
    attachment->ours = attachment_has_ended(attachment);
    status = attachment->ours ? store_pid("papi.control.attach", pid) : 0;
    if (status < 0) {
        char store[32];

        snprintf(store, sizeof store, "store.%d", id);
        attachment->name = event_reason(store, status);
        die("cannot attach to process %d: %s", id, attachment->name);
    }
    status = pmNameInDom(attachment->exited.desc.indom, id, &instance);
    if (status < 0)
        die("process %d was attached, but is no instance of papi.proc: %s", id, pmErrStr(status));
    attachment->name = name_of(instance);
    free(instance);
}

bool attachment_has_ended(const struct attachment *attachment)
{
    pmID id = attachment->exited.id;
    pmResult *result;
    long double exited = 1;

    if (pmFetch(1, &id, &result) >= 0) {
        metric_number(&attachment->exited, result->vset[0], attachment->pid, &exited);
        pmFreeResult(result);
    }
    return exited > 0;
}

void attachment_close(struct attachment *attachment)
{
    /* It fails only if the process has been let go already. */
    if (attachment->ours)
        store_pid("papi.control.detach", attachment->pid);
    free(attachment->name);
    *attachment = (struct attachment){0};
}
