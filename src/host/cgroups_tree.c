#include "host/cgroups_tree.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/map.h"
#include "base/memory.h"
#include "host/cgroups_mount.h"

/* IN_ATTRIB, because a cgroup that was made private may be opened up afterwards. */
#define WATCHED (IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_ONLYDIR)

enum {
    DRAIN_READS = 16, /* of up to 512 notices each */
    LEAF_LINKS = 2,   /* of a directory with none inside it */
};

static const struct tree_listener *listener;
static char *mount;
static dev_t device;
static struct tree_node *root;
static void *by_path; /* tsearch()'s */
static uint32_t depth_limit;
static uint64_t listings;

static int inotify = -1;
static struct map by_watch;
static bool followed;

static int compare_paths(const void *left, const void *right)
{
    return strcmp(((const struct tree_node *)left)->cgroup.path,
                  ((const struct tree_node *)right)->cgroup.path);
}

struct tree_node *tree_find(const char *path)
{
    const struct tree_node key = {.cgroup.path = (char *)path};
    struct tree_node *const *found = tfind(&key, &by_path, compare_paths);

    return found != NULL ? *found : NULL;
}

struct tree_node *tree_next(const struct tree_node *node)
{
    if (node == NULL)
        return root;
    if (node->first_child != NULL)
        return node->first_child;
    while (node != NULL && node->next == NULL)
        node = node->parent;
    return node != NULL ? node->next : NULL;
}

const char *tree_mount(void)
{
    return root != NULL ? mount : NULL;
}

static struct tree_node *add_node(struct tree_node *parent, const char *path, uint64_t inode)
{
    struct tree_node *node = mem_alloc(1, sizeof(*node));

    node->cgroup.path = mem_strdup(path);
    node->cgroup.inode = inode;
    node->parent = parent;
    if (parent != NULL) {
        node->depth = parent->depth + 1;
        node->next = parent->first_child;
        if (node->next != NULL)
            node->next->previous = node;
        parent->first_child = node;
    }
    node = *(struct tree_node **)mem_check(tsearch(node, &by_path, compare_paths));
    listener->appeared(node);
    return node;
}

static void remove_leaf(struct tree_node *node)
{
    listener->vanished(node);
    /* A v1 cgroup that is renamed keeps its watch, which the new name may have taken over. */
    if (node->watch != 0 && map_get(&by_watch, (uint64_t)node->watch) == node) {
        map_remove(&by_watch, (uint64_t)node->watch);
        (void)inotify_rm_watch(inotify, node->watch);
    }
    if (node->next != NULL)
        node->next->previous = node->previous;
    if (node->previous != NULL)
        node->previous->next = node->next;
    else if (node->parent != NULL)
        node->parent->first_child = node->next;
    (void)tdelete(node, &by_path, compare_paths);
    free(node->cgroup.path);
    free(node);
}

static void remove_subtree(struct tree_node *top)
{
    struct tree_node *node = top;

    for (bool last = false; !last;) {
        while (node->first_child != NULL)
            node = node->first_child;

        struct tree_node *parent = node->parent;

        last = node == top;
        remove_leaf(node);
        node = parent;
    }
}

/* Whether an error only means that the directory is gone, or closed to us. */
static bool is_final(int error)
{
    return error == ENOENT || error == ENODEV || error == ENOTDIR || error == EACCES ||
           error == ENAMETOOLONG;
}

static void watch(struct tree_node *node, const char *full)
{
    static bool warned;

    if (inotify < 0 || node->watch != 0)
        return;

    int id = inotify_add_watch(inotify, full, WATCHED);

    if (id > 0) {
        node->watch = id;
        map_put(&by_watch, (uint64_t)id, node);
    } else if (!is_final(errno)) {
        followed = false;
        if (!warned)
            log_warning("cannot watch %s: %s; each fetch will walk the cgroup tree until "
                        "fs.inotify.max_user_watches allows more",
                        full, strerror(errno));
        warned = true;
    }
}

/* Makes the mirror agree on one name in `parent`.  Its node, or NULL if there is no such cgroup. */
static struct tree_node *check_child(struct tree_node *parent, const char *name)
{
    char full[PATH_MAX];
    struct stat status;
    int length = snprintf(full, sizeof(full), "%s%s/%s", mount,
                          parent == root ? "" : parent->cgroup.path, name);

    if (length < 0 || (size_t)length >= sizeof(full))
        return NULL;

    const char *path = full + strlen(mount);
    struct tree_node *node = tree_find(path);
    bool exists = stat(full, &status) == 0 && S_ISDIR(status.st_mode) && status.st_dev == device;

    /* A name that was removed and made again has another inode. */
    if (node != NULL && (!exists || node->cgroup.inode != status.st_ino)) {
        remove_subtree(node);
        node = NULL;
    }
    return node == NULL && exists ? add_node(parent, path, status.st_ino) : node;
}

/* Marks the children that are there.  False if that cannot be told just now. */
static bool list_children(struct tree_node *node, uint64_t listing)
{
    char full[PATH_MAX];
    struct stat status;

    (void)snprintf(full, sizeof(full), "%s%s", mount, node->cgroup.path);
    /* The watch comes first, so that what the listing misses is noticed. */
    watch(node, full);
    /* Most cgroups are leaves, and listing their dozens of files is the dear part of a walk. */
    if (stat(full, &status) == 0 && status.st_nlink == LEAF_LINKS)
        return true;

    DIR *folder = opendir(full);

    if (folder == NULL)
        return is_final(errno);
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        if ((entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN) ||
            strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;

        struct tree_node *child = check_child(node, entry->d_name);

        if (child != NULL)
            child->seen = listing;
    }
    (void)closedir(folder);
    return true;
}

static void check_children(struct tree_node *node)
{
    uint64_t listing = ++listings;

    if (node->depth < depth_limit && !list_children(node, listing)) {
        followed = false;
        return;
    }
    for (struct tree_node *child = node->first_child, *next = NULL; child != NULL; child = next) {
        next = child->next;
        if (child->seen != listing)
            remove_subtree(child);
    }
}

static void check_subtree(struct tree_node *top)
{
    struct tree_node *node = top;

    do {
        check_children(node);
        node = tree_next(node);
    } while (node != NULL && node->depth > top->depth);
}

static void forget_hierarchy(void)
{
    if (root != NULL)
        remove_subtree(root);
    root = NULL;
    free(mount);
    mount = NULL;
    followed = false;
}

static int find_hierarchy(struct reason *why)
{
    struct stat status;

    if (root != NULL && stat(mount, &status) == 0 && status.st_dev == device)
        return 0;
    forget_hierarchy();

    int error = cgroups_mount_find(&mount, why);

    if (error < 0)
        return error;
    if (stat(mount, &status) < 0)
        return reason_set(why, -EOPNOTSUPP, "cannot reach the cgroups at %s: %s", mount,
                          strerror(errno));
    device = status.st_dev;
    root = add_node(NULL, "/", status.st_ino);
    return 0;
}

int tree_walk(uint32_t depth, struct reason *why)
{
    int error = find_hierarchy(why);

    if (error < 0)
        return error;
    depth_limit = depth < TREE_MAX_DEPTH ? depth : TREE_MAX_DEPTH;
    followed = inotify >= 0;
    check_subtree(root);
    return 0;
}

/* Each notice is checked against the hierarchy as it is now, so their order does not matter. */
static void apply_notice(const struct inotify_event *notice)
{
    if ((notice->mask & (IN_Q_OVERFLOW | IN_UNMOUNT)) != 0) {
        followed = false;
        return;
    }

    struct tree_node *parent = map_get(&by_watch, (uint64_t)notice->wd);

    if (parent == NULL || notice->len == 0 || (notice->mask & IN_ISDIR) == 0 ||
        parent->depth >= depth_limit)
        return;

    struct tree_node *child = check_child(parent, notice->name);

    if (child != NULL && child->watch == 0)
        check_subtree(child);
}

bool tree_drain(void)
{
    _Alignas(struct inotify_event) char notices[16384];

    for (int reads = 0; reads < DRAIN_READS; reads++) {
        ssize_t length = inotify >= 0 ? read(inotify, notices, sizeof(notices)) : 0;

        if (length <= 0)
            return true;
        for (size_t at = 0; at < (size_t)length;) {
            const struct inotify_event *notice = (const void *)(notices + at);

            apply_notice(notice);
            at += sizeof(*notice) + notice->len;
        }
    }
    return false;
}

bool tree_is_followed(void)
{
    return followed;
}

int tree_watch(void)
{
    if (inotify < 0)
        inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    return inotify < 0 ? -errno : inotify;
}

void tree_unwatch(void)
{
    if (inotify >= 0)
        (void)close(inotify);
    inotify = -1;
    followed = false;
    map_clear(&by_watch);
    for (struct tree_node *node = root; node != NULL; node = tree_next(node))
        node->watch = 0;
}

void tree_start(const struct tree_listener *new_listener)
{
    listener = new_listener;
}

void tree_finish(void)
{
    tree_unwatch();
    forget_hierarchy();
}
