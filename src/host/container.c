#include "host/container.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define HEX DIGITS "abcdef"

enum {
    ID_LENGTH = 64,
    POD_MIN_LENGTH = 32, /* a static pod's hash; others have a UUID */
    POD_MAX_LENGTH = 36,
    SLUID_DIGITS = 13,
};

/* The systemd driver writes PREFIX-ID.scope; the cgroupfs driver leaves out .scope, or both. */
static const struct {
    const char *prefix;
    const char *runtime;
} prefixes[] = {
    {"docker-", "docker"},
    {"libpod-", "podman"},
    {"cri-containerd-", "containerd"},
    {"nerdctl-", "containerd"},
    {"crio-", "cri-o"},
    {"libpod-payload-", "podman"}, /* --cgroups=split, as under Quadlet */
};

static bool is_id(const char *text)
{
    return text != NULL && strspn(text, HEX) == ID_LENGTH &&
           (text[ID_LENGTH] == '\0' || strcmp(text + ID_LENGTH, ".scope") == 0);
}

/* The uid in "podUID" or "kubepods-burstable-podUID.slice", and where it ends. */
static char *pod_in(const char *path, const char **end)
{
    const char *at = strstr(path, "kubepods");
    const char *found = NULL;

    /* The last one, since a cluster can run inside a pod. */
    for (; at != NULL && (at = strstr(at + 1, "pod")) != NULL;) {
        size_t length = strspn(at + 3, HEX "-_");

        if (strchr("/-", at[-1]) != NULL && length >= POD_MIN_LENGTH && length <= POD_MAX_LENGTH) {
            found = at + 3;
            *end = found + length;
        }
    }
    if (found == NULL)
        return NULL;

    char *uid = mem_strndup(found, (size_t)(*end - found));

    /* A dash would start another slice, so systemd's names have underscores for them. */
    for (char *dash = uid; (dash = strchr(dash, '_')) != NULL;)
        *dash = '-';
    return uid;
}

/* The runtime, and where the id begins, if the last part of the path is a container's. */
static const char *runtime_of(const char *path, const char *leaf, bool in_pod, const char **id)
{
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        *id = text_after(leaf, prefixes[i].prefix);
        if (is_id(*id))
            return prefixes[i].runtime;
    }

    /* containerd, given a systemd path without the systemd driver: SLICE:cri-containerd:ID */
    const char *colon = strstr(leaf, ":cri-containerd:");

    *id = colon != NULL ? text_after(colon, ":cri-containerd:") : leaf;
    if (!is_id(*id))
        return NULL;
    if (colon != NULL)
        return "containerd";
    if (leaf - path >= 8 && text_after(leaf - 8, "/docker/") != NULL)
        return "docker";
    if (in_pod)
        return "kubernetes";
    /* Otherwise the parent is a namespace of containerd's, or one given to --cgroup-parent. */
    return text_after(path, "/default/") == leaf || text_after(path, "/k8s.io/") == leaf
               ? "containerd"
               : "";
}

/* From 26.05 Slurm names a job's cgroup by its SLUID: "s" and a number in Crockford's base 32. */
static bool is_sluid(const char *leaf)
{
    return leaf[0] == 's' && strspn(leaf + 1, DIGITS "ABCDEFGHJKMNPQRSTVWXYZ") == SLUID_DIGITS &&
           leaf[1 + SLUID_DIGITS] == '\0';
}

/* /slurm/uid_N/job_N in v1, and .../slurmstepd.scope/job_N in v2; a node's name may be added. */
static char *job_of(const char *path, const char *leaf)
{
    const char *number = text_after(leaf, "job_");

    if (strstr(path, "slurm") == NULL)
        return NULL;
    if (is_sluid(leaf))
        return mem_strdup(leaf);
    if (number == NULL || *number == '\0' || number[strspn(number, DIGITS)] != '\0')
        return NULL;
    return mem_strdup(number);
}

/* .../job_N/step_NAME */
static void find_step(const char *path, const char *leaf, struct container *container)
{
    const char *step = text_after(leaf, "step_");

    if (step == NULL || *step == '\0' || leaf <= path + 1)
        return;

    char *above = mem_strndup(path, (size_t)(leaf - 1 - path));

    container->job = job_of(above, strrchr(above, '/') != NULL ? strrchr(above, '/') + 1 : above);
    container->step = container->job != NULL ? mem_strdup(step) : NULL;
    free(above);
}

bool container_recognise(const char *path, struct container *container)
{
    const char *slash = strrchr(path, '/');
    const char *leaf = slash != NULL ? slash + 1 : path;
    const char *pod_end = NULL;
    const char *id = NULL;
    char *pod = pod_in(path, &pod_end);
    const char *runtime = runtime_of(path, leaf, pod != NULL, &id);
    const char *lxc = text_after(leaf, "lxc.payload.");

    *container = (struct container){.pod = pod, .job = job_of(path, leaf)};
    find_step(path, leaf, container);
    if (runtime != NULL) {
        container->id = mem_strndup(id, ID_LENGTH);
    } else if (pod != NULL && (*pod_end == '\0' || strcmp(pod_end, ".slice") == 0)) {
        runtime = "kubernetes";
    } else if (container->job != NULL) {
        runtime = "slurm";
    } else if (lxc != NULL && *lxc != '\0') {
        runtime = "lxc";
        container->name = mem_strdup(lxc);
    } else {
        container_clear(container);
        return false;
    }
    if (*runtime != '\0')
        container->runtime = mem_strdup(runtime);
    return true;
}

bool container_is_one(const struct container *container)
{
    return container->runtime != NULL || container->id != NULL;
}

/* A pod is made of containers, and a step is part of a job. */
static bool is_workload(const char *path)
{
    struct container container;
    bool is = container_recognise(path, &container) && container.step == NULL &&
              (container.id != NULL || container.job != NULL || container.name != NULL);

    container_clear(&container);
    return is;
}

bool container_is_outermost(const char *path)
{
    char *above = mem_strdup(path);
    bool outermost = is_workload(path);

    for (char *slash; outermost && (slash = strrchr(above, '/')) != NULL && slash > above;) {
        *slash = '\0';
        outermost = !is_workload(above);
    }
    free(above);
    return outermost;
}

void container_clear(struct container *container)
{
    free(container->runtime);
    free(container->id);
    free(container->name);
    free(container->pod);
    free(container->pod_name);
    free(container->namespace);
    free(container->job);
    free(container->step);
    *container = (struct container){0};
}
