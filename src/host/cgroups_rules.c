#include "host/cgroups_rules.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum {
    OVERRIDES_KEPT = 4096 /* past this, those of cgroups that are gone are forgotten */
};

/* A path attached or detached by hand.  It outlives the cgroup, as services remake theirs. */
struct override {
    bool attached;
    char path[];
};

static struct list overrides; /* sorted by path, since every cgroup in the tree is looked up */
static size_t forget_at = OVERRIDES_KEPT;

/* Where the path is, or belongs. */
static size_t place_of(const char *path)
{
    size_t low = 0;

    for (size_t high = overrides.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (strcmp(((const struct override *)overrides.items[middle])->path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct override *find_override(const char *path)
{
    size_t place = place_of(path);
    struct override *override = place < overrides.count ? overrides.items[place] : NULL;

    return override != NULL && strcmp(override->path, path) == 0 ? override : NULL;
}

/* A pattern may spell the path as it is, or as its instance is named. */
static bool matches(const struct list *patterns, const char *path)
{
    char *name = patterns->count > 0 ? text_instance_name(path) : NULL;
    bool found = false;

    for (size_t i = 0; i < patterns->count && !found; i++) {
        const struct config_entry *pattern = patterns->items[i];

        /* A backslash is an ordinary character: systemd writes \x2d in its names. */
        found = fnmatch(pattern->text, path, FNM_NOESCAPE) == 0 ||
                fnmatch(pattern->text, name, FNM_NOESCAPE) == 0;
    }
    free(name);
    return found;
}

bool rules_want(const struct cgroup_rules *rules, const struct tree_node *node)
{
    const char *path = node->cgroup.path;
    const struct override *override = find_override(path);

    if (override != NULL)
        return override->attached;
    if (node->depth == 0 || matches(&rules->exclude, path))
        return false;
    return node->depth <= rules->depth ||
           (rules->containers && node->is_container &&
            (rules->steps || node->cgroup.container.step == NULL)) ||
           matches(&rules->include, path);
}

uint32_t rules_depth(const struct cgroup_rules *rules)
{
    bool anywhere = rules->containers || rules->include.count > 0 || overrides.count > 0;

    return anywhere ? TREE_MAX_DEPTH : rules->depth;
}

static void forget_vanished(void)
{
    size_t kept = 0;

    for (size_t i = 0; i < overrides.count; i++) {
        struct override *override = overrides.items[i];

        if (tree_find(override->path) != NULL)
            overrides.items[kept++] = override;
        else
            free(override);
    }
    overrides.count = kept;
    forget_at = kept * 2 > OVERRIDES_KEPT ? kept * 2 : OVERRIDES_KEPT;
}

void rules_override(const char *path, bool attached)
{
    struct override *override = find_override(path);

    if (override == NULL) {
        /* During a walk the mirror may lack cgroups that are there. */
        if (overrides.count >= forget_at && !tree_is_walking())
            forget_vanished();
        override = mem_alloc(1, sizeof(*override) + strlen(path) + 1);
        memcpy(override->path, path, strlen(path) + 1);
        list_insert(&overrides, place_of(path), override);
    }
    override->attached = attached;
}

void rules_forget_overrides(void)
{
    list_free_items(&overrides);
}
