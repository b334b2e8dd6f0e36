/*
 * A mirror of the cgroup hierarchy's directories, kept true by walking it or, while it is
 * watched, by inotify.  It knows nothing of which cgroups are instances.
 */
#ifndef HOST_CGROUPS_TREE_H
#define HOST_CGROUPS_TREE_H

#include <stdbool.h>
#include <stdint.h>

#include "host/cgroups.h"

enum {
    TREE_MAX_DEPTH = 64
};

enum node_standing {
    NODE_UNWANTED,
    NODE_WAITING, /* wanted, but not yet an instance */
    NODE_SELECTED,
};

struct tree_node {
    struct cgroup cgroup; /* the tree sets `path` and `inode` */
    uint32_t depth;       /* the root's is 0 */

    /* The tree's user's. */
    enum node_standing standing;
    bool is_container;

    /* The tree's own. */
    struct tree_node *parent, *first_child, *next, *previous;
    uint64_t seen; /* in which listing of its parent */
    int watch;     /* 0: none */
};

struct tree_listener {
    void (*appeared)(struct tree_node *node); /* parents first */
    void (*vanished)(struct tree_node *node); /* children first */
};

void tree_start(const struct tree_listener *listener);
/* Everything vanishes. */
void tree_finish(void);

/* Compares the mirror with the hierarchy, down to `depth`, and watches it if asked to. */
int tree_walk(uint32_t depth, struct reason *why);
/* NULL before the first walk that succeeds. */
const char *tree_mount(void);
struct tree_node *tree_find(const char *path);
/* Every node in turn, parents first.  Start with NULL. */
struct tree_node *tree_next(const struct tree_node *node);

/* An inotify descriptor to wait on, which the next walk puts to use; or a negative errno. */
int tree_watch(void);
void tree_unwatch(void);
/* Applies the notices that wait.  False if some are left, because there were too many. */
bool tree_drain(void);
/* Whether notices alone keep it true.  If not, it takes a walk. */
bool tree_is_followed(void);

#endif
