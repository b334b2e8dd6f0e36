#include "host/pod_names.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

#define LINKS "/var/log/containers"

enum {
    LINK_LIMIT = 8192,
    LEAST_ID = 6, /* digits: the kubelet cuts a long link's name, and the id with it */
};

/* POD_NAMESPACE_CONTAINER-ID.log leads to .../NAMESPACE_POD_UID/CONTAINER/0.log. */
struct link {
    char id[65];
    char uid[40];
    char namespace[64];
    char container[64];
    char pod[254];
};

static struct list links;
static struct timespec read_version;

static bool parse(const char *name, char *target, struct link *link)
{
    const char *dash = strrchr(name, '-');
    char *parts[3] = {0};

    for (size_t i = COUNT_OF(parts); i-- > 0 && (parts[i] = strrchr(target, '/')) != NULL;)
        *parts[i]++ = '\0';
    if (dash == NULL || sscanf(dash + 1, "%64[0-9a-f]", link->id) != 1 ||
        strlen(link->id) < LEAST_ID)
        link->id[0] = '\0';
    return parts[0] != NULL &&
           sscanf(parts[0], "%63[^_]_%253[^_]_%39s", link->namespace, link->pod, link->uid) == 3 &&
           sscanf(parts[1], "%63s", link->container) == 1;
}

static void read_links(void)
{
    DIR *folder = opendir(LINKS);

    list_free_items(&links);
    for (const struct dirent *entry;
         folder != NULL && links.count < LINK_LIMIT && (entry = readdir(folder)) != NULL;) {
        char target[PATH_MAX] = "";
        struct link link;

        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1) > 0 &&
            parse(entry->d_name, target, &link))
            list_append(&links, memcpy(mem_alloc(1, sizeof(link)), &link, sizeof(link)));
    }
    if (folder != NULL)
        (void)closedir(folder);
}

bool pod_names_refresh(void)
{
    struct stat status;

    if (stat(LINKS, &status) < 0 || (status.st_mtim.tv_sec == read_version.tv_sec &&
                                     status.st_mtim.tv_nsec == read_version.tv_nsec))
        return false;
    /* A further change in the same tick of the file system's clock would not show. */
    read_version = status.st_mtim;
    if (labs(time(NULL) - status.st_mtim.tv_sec) <= 1)
        read_version.tv_sec = 0;
    read_links();
    return true;
}

static bool set(char **field, const char *text)
{
    if (*field != NULL && strcmp(*field, text) == 0)
        return false;
    free(*field);
    *field = mem_strdup(text);
    return true;
}

bool pod_names_give(struct container *container)
{
    bool news = false;

    for (size_t i = 0; container->pod != NULL && i < links.count; i++) {
        const struct link *link = links.items[i];

        if (strcmp(link->uid, container->pod) != 0)
            continue;
        news |= set(&container->pod_name, link->pod);
        news |= set(&container->namespace, link->namespace);
        if (container->id != NULL && link->id[0] != '\0' &&
            text_after(container->id, link->id) != NULL)
            news |= set(&container->name, link->container);
    }
    return news;
}

void pod_names_finish(void)
{
    list_free_items(&links);
    read_version = (struct timespec){0};
}
