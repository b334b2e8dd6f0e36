#include "host/cgroups.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/deadline.h"
#include "base/loop.h"
#include "base/memory.h"
#include "base/text.h"
#include "host/cgroups_mount.h"
#include "host/cgroups_rules.h"
#include "host/cgroups_tree.h"
#include "host/container.h"
#include "host/container_names.h"
#include "host/pod_names.h"

enum {
    NAMED_LEFT_OUT = 3,
    ROOT_INODE = 1,
    MIN_ID_PREFIX = 4, /* shorter ones are too easily a word */
};

static void on_notices(void *context);
static void on_timer(void);

static const struct cgroup_rules *rules;
static const struct cgroup_listener *listener;
static bool rules_changed;
static struct list selected; /* of struct tree_node, oldest first */
static struct list waiting;  /* of struct tree_node */
static bool waiting_sorted;
static struct list kept; /* of struct cgroup, oldest first */
static bool vanishing;
static bool has_pods; /* or has had */

static bool listening;
static bool updating; /* the listener may call back in */
static bool notices_left;
static bool walk_wanted;
static struct input notices = {.fd = -1, .ready = on_notices};
static struct timer walk_timer = {.fire = on_timer};

/* True if the name is news. */
static bool take_name(struct container *container)
{
    const char *name = container->id != NULL ? container_name_of(container->id) : NULL;

    /* The kubelet's name for a container is the one that its users know. */
    if (name == NULL || (container->name != NULL &&
                         (container->pod_name != NULL || strcmp(container->name, name) == 0)))
        return false;
    free(container->name);
    container->name = mem_strdup(name);
    return true;
}

/* A tree_node begins with its cgroup. */
static bool take_names(const struct list *cgroups)
{
    bool all = true;

    for (size_t i = 0; i < cgroups->count; i++) {
        struct cgroup *cgroup = cgroups->items[i];

        if (take_name(&cgroup->container) && listener->named != NULL)
            listener->named(cgroup);
        all &= cgroup->container.id == NULL || cgroup->container.name != NULL;
    }
    return all;
}

static bool on_names(void)
{
    bool living = take_names(&selected);

    return take_names(&kept) && living;
}

static void take_pod_names(const struct list *cgroups)
{
    for (size_t i = 0; i < cgroups->count; i++) {
        struct cgroup *cgroup = cgroups->items[i];

        if (pod_names_give(&cgroup->container) && listener->named != NULL)
            listener->named(cgroup);
    }
}

static void ask_for_name(struct container *container)
{
    has_pods |= container->pod != NULL;
    (void)pod_names_give(container);
    if (container->id != NULL && !take_name(container) && container->name == NULL)
        container_names_request();
}

static void start_waiting(struct tree_node *node)
{
    node->place = waiting.count;
    list_append(&waiting, node);
    waiting_sorted = false;
}

/* Without a search, since a whole tree may be waiting and vanish at once. */
static void stop_waiting(const struct tree_node *node)
{
    struct tree_node *last = waiting.items[--waiting.count];

    waiting.items[node->place] = last;
    last->place = node->place;
    waiting_sorted = waiting_sorted && last == node;
}

static void set_standing(struct tree_node *node, enum node_standing standing)
{
    enum node_standing old = node->standing;

    if (old == standing)
        return;
    if (old == NODE_SELECTED)
        list_remove(&selected, node);
    else if (old == NODE_WAITING)
        stop_waiting(node);
    if (standing == NODE_SELECTED)
        list_append(&selected, node);
    else if (standing == NODE_WAITING)
        start_waiting(node);
    node->standing = standing;
    if (old == NODE_SELECTED) {
        listener->removed(&node->cgroup, vanishing && rules != NULL);
        node->cgroup.owner = NULL;
    } else if (standing == NODE_SELECTED) {
        ask_for_name(&node->cgroup.container);
        listener->added(&node->cgroup);
    }
}

static void judge(struct tree_node *node)
{
    if (!rules_want(rules, node))
        set_standing(node, NODE_UNWANTED);
    else if (node->standing == NODE_UNWANTED)
        set_standing(node, NODE_WAITING);
}

static void on_appeared(struct tree_node *node)
{
    node->is_container = container_recognise(node->cgroup.path, &node->cgroup.container);
    judge(node);
}

static void on_vanished(struct tree_node *node)
{
    vanishing = true;
    set_standing(node, NODE_UNWANTED);
    vanishing = false;
    container_clear(&node->cgroup.container);
}

/* Puts the next to be selected last: the shallowest, and among those the first by name. */
static int by_claim(const void *left, const void *right)
{
    const struct tree_node *a = *(struct tree_node *const *)left;
    const struct tree_node *b = *(struct tree_node *const *)right;

    if (a->depth != b->depth)
        return a->depth < b->depth ? 1 : -1;
    return strverscmp(b->cgroup.path, a->cgroup.path);
}

static void sort_waiting(void)
{
    if (waiting_sorted || waiting.count == 0)
        return;
    qsort(waiting.items, waiting.count, sizeof(void *), by_claim);
    for (size_t i = 0; i < waiting.count; i++)
        ((struct tree_node *)waiting.items[i])->place = i;
    waiting_sorted = true;
}

/* An instance never loses its place to a newcomer; only a lower limit takes the newest away. */
static void fill_places(void)
{
    while (selected.count > rules->limit)
        set_standing(selected.items[selected.count - 1], NODE_WAITING);
    if (selected.count < rules->limit)
        sort_waiting();
    while (selected.count < rules->limit && waiting.count > 0)
        set_standing(waiting.items[waiting.count - 1], NODE_SELECTED);
}

static void apply_listening(void)
{
    static bool warned;

    if (!listening && notices.fd >= 0) {
        loop_remove(&notices);
        tree_unwatch();
        notices.fd = -1;
        notices_left = walk_wanted = false;
    }
    if (listening && notices.fd < 0) {
        notices.fd = tree_watch();

        int error = notices.fd < 0 ? notices.fd : loop_add(&notices);

        if (error < 0) {
            tree_unwatch();
            notices.fd = -1;
            if (!warned)
                log_warning("cannot watch the cgroup tree: %s; each fetch will walk it (see "
                            "fs.inotify.max_user_instances)",
                            strerror(-error));
            warned = true;
        } else {
            walk_wanted = true;
            timer_set(&walk_timer, clock_now());
        }
    }
}

static void judge_again(void)
{
    for (struct tree_node *node = NULL; rules_changed && (node = tree_next(node)) != NULL;)
        judge(node);
    rules_changed = false;
}

/* Half of the time that is left, so that the request can still start the cgroups' counters. */
static uint64_t request_deadline(void)
{
    return clock_now() / 2 + deadline_time() / 2;
}

static void walk_for_request(void)
{
    if (tree_is_walking())
        tree_walk_until(request_deadline());
}

static int begin_walk(uint32_t depth, struct reason *why)
{
    judge_again();
    walk_wanted = false;
    return tree_begin_walk(depth, why);
}

static void end_update(void)
{
    fill_places();
    updating = false;
    apply_listening();
    if (tree_is_walking())
        timer_set(&walk_timer, clock_now());
}

static void on_notices(void *context)
{
    uint64_t deadline = deadline_time();

    (void)context;
    updating = true;
    notices_left = !tree_drain(deadline);
    if (rules_changed || (!tree_is_followed() && !tree_is_walking()))
        (void)begin_walk(rules_depth(rules), NULL);
    tree_walk_until(deadline);
    end_update();
}

static void on_timer(void)
{
    updating = true;
    if (walk_wanted)
        (void)begin_walk(rules_depth(rules), NULL);
    tree_walk_until(deadline_time());
    end_update();
}

int cgroups_refresh(struct reason *why)
{
    int error = 0;

    if (updating)
        return 0;
    updating = true;
    if (notices_left || loop_is_behind())
        notices_left = !tree_drain(request_deadline());
    /* A walk that is under way may be past a change, but a huge tree's must get to its end. */
    walk_for_request();
    /* A new one also makes up for notices that are still waiting. */
    if (rules_changed || walk_wanted ||
        ((notices_left || !tree_is_followed()) && !tree_is_walking()))
        error = begin_walk(rules_depth(rules), why);
    walk_for_request();
    end_update();
    if (has_pods && pod_names_refresh()) {
        take_pod_names(&selected);
        take_pod_names(&kept);
    }
    return error;
}

void cgroups_listen(bool listen)
{
    listening = listen;
    if (!updating)
        apply_listening();
}

void cgroups_start(const struct cgroup_rules *new_rules, const struct cgroup_listener *new_listener)
{
    static const struct tree_listener tree_listener = {on_appeared, on_vanished};

    rules = new_rules;
    listener = new_listener;
    tree_start(&tree_listener);
}

void cgroups_configure(const struct cgroup_rules *new_rules)
{
    rules = new_rules;
    rules_changed = true;
}

void cgroups_connect_root(void)
{
    container_names_start(on_names);
}

void cgroups_finish(void)
{
    cgroups_listen(false);
    updating = true;
    rules = NULL;
    tree_finish();
    updating = listening = rules_changed = has_pods = false;
    timer_set(&walk_timer, NEVER);
    container_names_finish();
    pod_names_finish();
    rules_forget_overrides();
    list_clear(&selected);
    list_clear(&waiting);
    list_clear(&kept);
}

const struct cgroup *cgroups_parent_of(const struct cgroup *cgroup)
{
    const struct tree_node *node = ((const struct tree_node *)cgroup)->parent;

    while (node != NULL && node->standing != NODE_SELECTED)
        node = node->parent;
    return node != NULL ? &node->cgroup : NULL;
}

bool cgroups_has_children(const struct cgroup *cgroup)
{
    return ((const struct tree_node *)cgroup)->first_child != NULL;
}

bool cgroups_is_selected(const char *path)
{
    const struct tree_node *node = tree_find(path);

    return node != NULL && node->standing == NODE_SELECTED;
}

static void keep_name(char **copy, const char *name)
{
    if (*copy == NULL && name != NULL)
        *copy = mem_strdup(name);
}

struct cgroup *cgroups_keep(const struct cgroup *cgroup)
{
    struct cgroup *copy = mem_alloc(1, sizeof(*copy));

    *copy = *cgroup;
    copy->path = mem_strdup(cgroup->path);
    (void)container_recognise(copy->path, &copy->container);
    keep_name(&copy->container.name, cgroup->container.name);
    keep_name(&copy->container.pod_name, cgroup->container.pod_name);
    keep_name(&copy->container.namespace, cgroup->container.namespace);
    list_append(&kept, copy);
    return copy;
}

struct cgroup *cgroups_keep_unseen(const char *path, uint64_t inode)
{
    const struct tree_node *root = tree_next(NULL);
    struct tree_node node = {.cgroup = {.path = (char *)path, .inode = inode}};

    /* In a cgroup namespace, the kernel's paths are not ours. */
    if (root == NULL || root->cgroup.inode != ROOT_INODE || selected.count >= rules->limit)
        return NULL;
    for (const char *at = path; *at != '\0'; at++)
        node.depth += *at == '/';
    node.is_container = container_recognise(path, &node.cgroup.container);

    bool wanted = rules_want(rules, &node);

    container_clear(&node.cgroup.container);
    if (!wanted)
        return NULL;

    struct cgroup *copy = cgroups_keep(&node.cgroup);

    ask_for_name(&copy->container);
    return copy;
}

void cgroups_release(struct cgroup *copy)
{
    list_remove(&kept, copy);
    container_clear(&copy->container);
    free(copy->path);
    free(copy);
}

size_t cgroups_left_out(struct reason *which)
{
    struct buffer some = {0};

    if (which == NULL)
        return waiting.count;
    which->text[0] = '\0';
    if (waiting.count == 0)
        return 0;
    sort_waiting();
    for (size_t i = 1; i <= NAMED_LEFT_OUT && i <= waiting.count; i++) {
        const struct tree_node *node = waiting.items[waiting.count - i];

        buffer_printf(&some, "%s%.90s", i > 1 ? ", " : "", node->cgroup.path);
    }
    reason_set(which, 0, "[limits] cgroups = %u leaves out %zu: %s%s; raise it, or exclude others",
               rules->limit, waiting.count, some.text,
               waiting.count > NAMED_LEFT_OUT ? " and more" : "");
    free(some.text);
    return waiting.count;
}

/* A walk of a huge tree may not have come to the path yet. */
static struct tree_node *find_path(const char *path)
{
    if (tree_is_walking())
        tree_check_path(path);
    return tree_find(path);
}

/* Finds a path as it was typed, or as an instance's name with its escapes. */
static struct tree_node *find_typed(const char *typed, int *error, struct reason *why)
{
    char *path = cgroups_clean_path(tree_mount(), typed);

    if (path == NULL) {
        *error = reason_set(why, -EINVAL,
                            "%.200s is outside the cgroup tree; write a path such as "
                            "/system.slice, without ..",
                            typed);
        return NULL;
    }

    struct tree_node *node = find_path(path);

    if (node == NULL) {
        text_unescape(path);
        node = find_path(path);
    }
    free(path);
    *error = 0;
    if (node == NULL)
        *error =
            reason_set(why, -ENOENT, "there is no cgroup %.200s under %s", typed, tree_mount());
    return node;
}

/* A store may hold thousands of paths, so the tree is walked only for one that is not known. */
static struct tree_node *find_fresh(const char *typed, int *error, struct reason *why)
{
    bool settled = tree_mount() != NULL && !rules_changed && selected.count < rules->limit;
    struct tree_node *node = settled ? find_typed(typed, error, NULL) : NULL;
    int fd = node != NULL ? cgroup_open(&node->cgroup, NULL) : -1;

    if (fd >= 0) {
        (void)close(fd);
        return node;
    }
    *error = begin_walk(TREE_MAX_DEPTH, why);
    if (*error < 0)
        return NULL;
    walk_for_request();
    return find_typed(typed, error, why);
}

int cgroups_attach(const char *path, struct reason *why)
{
    int error = 0;

    updating = true;

    struct tree_node *node = find_fresh(path, &error, why);

    if (node != NULL && node->standing != NODE_SELECTED && selected.count >= rules->limit) {
        error = reason_set(why, -ENOSPC,
                           "no room for %.200s: [limits] cgroups = %u is reached; raise it, or "
                           "detach another",
                           path, rules->limit);
    } else if (node != NULL) {
        rules_override(node->cgroup.path, true);
        judge(node);
        /* Where there is room for all, parents that were found with it still come first. */
        if (selected.count + waiting.count > rules->limit)
            set_standing(node, NODE_SELECTED);
    }
    end_update();
    return error;
}

int cgroups_detach(const char *path, struct reason *why)
{
    int error = 0;

    updating = true;

    struct tree_node *node = find_fresh(path, &error, why);

    fill_places();
    if (node != NULL && node->standing != NODE_SELECTED) {
        error = reason_set(why, -ENOENT, "the cgroup %.200s is not an instance", path);
    } else if (node != NULL) {
        rules_override(node->cgroup.path, false);
        judge(node);
    }
    end_update();
    return error;
}

/* The newest of that name. */
static struct cgroup *find_among(const struct list *cgroups, const char *name)
{
    struct cgroup *job = NULL;
    struct cgroup *by_prefix = NULL;
    size_t prefixed = 0;

    for (size_t i = cgroups->count; i-- > 0;) {
        struct cgroup *cgroup = cgroups->items[i];
        const struct container *container = &cgroup->container;

        if (container->name != NULL && strcmp(container->name, name) == 0)
            return cgroup;
        if (container->job != NULL && container->step == NULL && strcmp(container->job, name) == 0)
            job = cgroup;
        if (container->id != NULL && strlen(name) >= MIN_ID_PREFIX &&
            strncmp(container->id, name, strlen(name)) == 0) {
            by_prefix = cgroup;
            prefixed++;
        }
    }
    return job != NULL ? job : prefixed == 1 ? by_prefix : NULL;
}

struct cgroup *cgroups_find_container(const char *name)
{
    struct cgroup *cgroup = find_among(&selected, name);

    if (cgroup == NULL) {
        container_names_look_up(name);
        cgroup = find_among(&selected, name);
    }
    return cgroup != NULL ? cgroup : find_among(&kept, name);
}
