#include "client/attachment.h"

#include "base/memory.h"
#include "base/protocol.h"
#include "base/text.h"
#include "client/events.h"

static struct list opened;

static char *find_scope(struct attachment *attachment, const char *exited)
{
    int status = metric_find(exited, &attachment->exited);
    bool is_first = true;

    if (status < 0)
        return mem_printf("cannot look up %s: %s", exited, pmErrStr(status));
    for (size_t i = 0; i < opened.count; i++)
        is_first &= ((struct attachment *)opened.items[i])->exited.id != attachment->exited.id;
    if (is_first)
        pmDelProfile(attachment->exited.desc.indom, 0, NULL);
    list_append(&opened, attachment);
    return NULL;
}

/* Of one instance, or with PM_IN_NULL of any. */
static bool is_running(const struct metric *exited, int instance)
{
    pmID id = exited->id;
    pmResult *result;
    bool running = false;

    if (pmFetch(1, &id, &result) < 0)
        return false;
    for (int i = 0; i < result->vset[0]->numval; i++) {
        long double flag = 1;

        metric_number_at(exited, result->vset[0], i, &flag);
        running |= flag == 0 &&
                   (instance == (int)PM_IN_NULL || result->vset[0]->vlist[i].inst == instance);
    }
    pmFreeResult(result);
    return running;
}

/* Takes `entry`. */
static char *attach(struct attachment *attachment, char *entry, const char *what)
{
    int status = context_store("papi.control.attach", entry);

    if (status == 0) {
        attachment->entry = entry;
        return NULL;
    }

    char *refusal = mem_printf("store.%s", entry);
    char *reason = event_reason(refusal, status);
    char *failure = mem_printf("cannot attach to %s: %s", what, reason);

    free(reason);
    free(refusal);
    free(entry);
    return failure;
}

char *attachment_open_task(struct attachment *attachment, int instance)
{
    bool is_thread = instance & THREAD_INSTANCE;
    int id = instance & ~THREAD_INSTANCE;
    char what[32];
    char *name;

    *attachment = (struct attachment){.instance = instance};
    snprintf(what, sizeof what, "%s %d", is_thread ? "thread" : "process", id);

    char *failure = find_scope(attachment, "papi.proc.exited");

    if (failure != NULL)
        return failure;
    pmAddProfile(attachment->exited.desc.indom, 1, &instance);
    if (!is_running(&attachment->exited, instance))
        failure =
            attach(attachment,
                   is_thread ? mem_printf("%c%d", THREAD_MARK, id) : mem_printf("%d", id), what);
    if (failure != NULL)
        return failure;

    int status = pmNameInDom(attachment->exited.desc.indom, instance, &name);

    if (status < 0)
        return mem_printf("%s was attached, but is no instance of papi.proc: %s", what,
                          pmErrStr(status));

    /* The instance is "PID NAME", with \ooo for what an instance's name cannot hold. */
    const char *space = strchr(name, ' ');

    attachment->name = mem_strdup(space != NULL ? space + 1 : "");
    text_unescape(attachment->name);
    free(name);
    return NULL;
}

/* The name of its instance, with what would split a store's list escaped too.  To free(). */
static char *entry_of(const char *name)
{
    return text_escaped(name, ",\"'");
}

char *attachment_open_cgroup(struct attachment *attachment, const char *path)
{
    *attachment = (struct attachment){0};

    char *failure = find_scope(attachment, "papi.cgroup.exited");
    char *name = text_instance_name(path);

    attachment->instance = metric_instance(&attachment->exited, name);
    if (failure == NULL && attachment->instance >= 0)
        pmAddProfile(attachment->exited.desc.indom, 1, &attachment->instance);
    if (failure == NULL &&
        (attachment->instance < 0 || !is_running(&attachment->exited, attachment->instance))) {
        failure = attach(attachment, entry_of(name), path);
        attachment->instance = metric_instance(&attachment->exited, name);
        pmAddProfile(attachment->exited.desc.indom, 1, &attachment->instance);
    }
    if (failure == NULL && attachment->instance < 0)
        failure = mem_printf("%s is no instance of papi.cgroup: %s", path,
                             pmErrStr(attachment->instance));
    free(name);
    return failure;
}

bool attachments_have_ended(const struct attachment *any)
{
    return !is_running(&any->exited, PM_IN_NULL);
}

void attachment_close(struct attachment *attachment)
{
    /* It fails only if it has been let go already. */
    if (attachment->entry != NULL)
        context_store("papi.control.detach", attachment->entry);
    list_remove(&opened, attachment);
    if (opened.count == 0)
        list_clear(&opened);
    free(attachment->entry);
    free(attachment->name);
    *attachment = (struct attachment){0};
}
