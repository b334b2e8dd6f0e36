#include "pmda/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "core/scoped_event.h"
#include "event/catalog.h"
#include "event/provider.h"
#include "event/temporary.h"
#include "event/twins.h"
#include "pmda/fixed.h"
#include "pmda/fleet.h"
#include "pmda/formulas.h"

enum {
    /* Clients that take the whole tree choke past 4,000 names; derived metrics need some. */
    LISTED_MOST = 3700,
    /* Definitions last for ever, and must not crowd out the rest.  Those counting are listed. */
    CUSTOMS_MOST = 500,
};

/* A name taken apart.  `event` is NULL above the views, and "" at a view or mode. */
struct path {
    struct metric metric;
    const char *event;
};

struct walk {
    const char *prefix;
    struct list names;
    struct map seen;
    enum view view;
    enum mode mode;
    size_t customs;  /* that this pass has come to */
    size_t count;    /* of the names that the whole tree lists, for native_budget() */
    bool everything; /* in this view, and not only what the whole tree lists there */
};

/* What follows `component` in `name`, without the dot; NULL if `name` does not begin with it. */
static const char *after(const char *name, const char *component)
{
    size_t length = strlen(component);

    if (name == NULL || strncmp(name, component, length) != 0)
        return NULL;
    return name[length] == '.' ? name + length + 1 : name[length] == '\0' ? name + length : NULL;
}

static struct path take_apart(const char *name)
{
    const char *rest = after(name, "papi");
    struct path path = {{0}, NULL};

    if (provider_of(rest) != NULL)
        return (struct path){{.view = VIEW_SYSTEM}, rest};
    for (enum view view = 0; view < VIEW_COUNT && path.event == NULL; view++) {
        path.metric.view = view;
        path.event = after(rest, view_name(view));
    }
    if (path.metric.view != VIEW_UNCORE && after(path.event, "user") != NULL)
        path =
            (struct path){{.view = path.metric.view, .mode = MODE_USER}, after(path.event, "user")};
    else if (path.metric.view != VIEW_UNCORE && after(path.event, "kernel") != NULL)
        path = (struct path){{.view = path.metric.view, .mode = MODE_KERNEL},
                             after(path.event, "kernel")};
    if (provider_of(path.event) != NULL)
        path.event = NULL;
    return path;
}

/* For papi.operands.VIEW.WORD, the word and its view; else NULL. */
static const char *operands_word(const char *name, enum view *view)
{
    const char *rest = after(name, "papi.operands");

    for (*view = 0; rest != NULL && *view < VIEW_COUNT; ++*view) {
        if (after(rest, view_name(*view)) != NULL)
            return after(rest, view_name(*view));
    }
    return NULL;
}

int names_pmid(const char *name, pmID *pmid)
{
    size_t count = 0;
    const struct fixed *table = fixed_table(&count);
    struct path path = take_apart(name);
    bool inner = path.event != NULL && path.event[0] == '\0';
    struct reason why;
    enum view view = VIEW_SYSTEM;
    const char *word = operands_word(name, &view);

    if (strcmp(name, FLEET_NAME) == 0)
        return PM_ERR_NONLEAF;
    if (word != NULL)
        return formulas_operands(word, view, NULL) ? PM_ERR_NONLEAF : PM_ERR_NAME;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(table[i].name, name) == 0) {
            *pmid = view_fixed_pmid(table[i].cluster, table[i].item);
            return 0;
        }
        inner |= after(table[i].name, name) != NULL;
    }
    if (inner || path.event == NULL)
        return inner ? PM_ERR_NONLEAF : PM_ERR_NAME;

    int error = catalog_id(path.event, &path.metric.id, &why);

    if (error == 0 && path.metric.view >= VIEW_PERPROCESS)
        error = twin_of(path.metric.id, &path.metric.twin, &why);
    if (error < 0)
        return error;
    if (path.metric.view == VIEW_UNCORE &&
        catalog_describe(path.metric.id, MODE_ALL)->family == NULL)
        return PM_ERR_NAME;
    *pmid = metric_pmid(path.metric);
    return 0;
}

static char *full_name(enum view view, enum mode mode, const char *event)
{
    if (provider_of(event) != NULL)
        return mem_printf("papi.%.*s", (int)strcspn(event, PROVIDER_MARK), event);
    return mem_printf("papi.%s.%s%s", view_name(view), mode_prefix(mode), event);
}

char *names_of(pmID pmid)
{
    const struct fixed *fixed = fixed_by_pmid(pmid);
    struct metric metric;

    if (fixed != NULL)
        return mem_strdup(fixed->name);
    if (metric_of(pmid, &metric) == NULL)
        return NULL;
    return full_name(metric.view, metric.mode, catalog_name(metric.id));
}

/* Takes `name`, and keeps it if it is new and below the walk's prefix. */
static void offer(struct walk *walk, char *name)
{
    uint64_t key = (uint64_t)text_hash(name) << 32 | text_hash(name + strlen(name) / 2) | 1;

    if (after(name, walk->prefix) != NULL && map_get(&walk->seen, key) == NULL) {
        map_put(&walk->seen, key, name);
        list_append(&walk->names, name);
    } else {
        free(name);
    }
}

static bool is_listed(const struct listing *listing, enum view view, enum mode mode,
                      bool everything)
{
    if ((mode == MODE_USER && !listing->user) || (mode == MODE_KERNEL && !listing->kernel))
        return false;
    if (listing->uncore)
        return view == VIEW_SYSTEM || view == VIEW_UNCORE;
    if (listing->partial && !everything && view != VIEW_PERCPU)
        return false;
    if (everything || listing->class == EVENT_PRESET || listing->class == EVENT_GENERIC)
        return view != VIEW_UNCORE;
    return (listing->partial || view == VIEW_SYSTEM) && mode == MODE_ALL;
}

static bool has_room(struct walk *walk, const struct listing *listing)
{
    return walk->everything || listing->class != EVENT_CUSTOM || walk->customs++ < CUSTOMS_MOST;
}

static void visit(const struct listing *listing, void *context)
{
    struct walk *walk = context;

    if (has_room(walk, listing) && is_listed(listing, walk->view, walk->mode, walk->everything))
        offer(walk, full_name(walk->view, walk->mode, listing->name));
}

static void count_listed(const struct listing *listing, void *context)
{
    struct walk *walk = context;

    if (!has_room(walk, listing))
        return;
    for (enum view view = 0; view < VIEW_PERPROCESS; view++) {
        for (enum mode mode = 0; mode < MODE_COUNT; mode++)
            walk->count += is_listed(listing, view, mode, false);
    }
}

static void offer_counted(struct walk *walk, enum view view)
{
    const struct list *events = scoped_events();

    for (size_t i = 0; i < events->count; i++) {
        const struct scoped_event *scoped = events->items[i];

        if ((scoped->counters.count > 0 || scoped->enabled) && scoped->scope == view_scope(view) &&
            metric_check(view, scoped->event, NULL) == 0 &&
            temporary_by_id(scoped->event->id) == NULL)
            offer(walk, full_name(view, MODE_ALL, scoped->event->name));
    }
}

/* What is left for native tables once all else is listed. */
static size_t native_budget(void)
{
    const struct list *events = scoped_events();
    struct walk walk = {0};
    size_t used = 0;

    (void)fixed_table(&used);
    catalog_walk("", 0, count_listed, &walk);
    used += walk.count;
    for (size_t i = 0; i < events->count; i++) {
        const struct scoped_event *scoped = events->items[i];

        if ((scoped->counters.count > 0 || scoped->enabled) &&
            (scoped->event->class >= EVENT_NATIVE || scope_has_tasks(scoped->scope)))
            used += 3;
    }
    return used < LISTED_MOST ? LISTED_MOST - used : 0;
}

/* A client that takes the whole tree should not have every thread of the host followed. */
static unsigned modes_listed(enum view view, const struct path *path)
{
    if (view >= VIEW_PERPROCESS && path->event == NULL)
        return 0;
    return view == VIEW_UNCORE ? 1 : MODE_COUNT;
}

/* Host totals come first, presets at their head, since that is the order that sweeps go in. */
static void walk_listed(struct walk *walk, const struct path *path)
{
    size_t budget = native_budget();

    for (enum view view = 0; view < VIEW_COUNT; view++) {
        if (path->event != NULL && path->metric.view != view)
            continue;
        walk->view = view;
        for (walk->mode = 0; walk->mode < modes_listed(view, path); walk->mode++) {
            bool natives = walk->mode == MODE_ALL &&
                           (view == VIEW_SYSTEM || view == VIEW_PERCPU || view == VIEW_UNCORE);

            walk->customs = 0;
            catalog_walk("", natives ? budget : 0, visit, walk);
        }
        offer_counted(walk, view);
    }
    while (walk->names.count > LISTED_MOST)
        free(walk->names.items[--walk->names.count]);
}

static void walk_below(struct walk *walk)
{
    struct path path = take_apart(walk->prefix);
    size_t count = 0;
    const struct fixed *table = fixed_table(&count);

    /* A client that takes the whole tree has no use for hundreds of formulas. */
    for (size_t i = 0; i < count; i++) {
        if (after(table[i].name, METRIC_PREFIX) == NULL ||
            after(walk->prefix, METRIC_PREFIX) != NULL)
            offer(walk, mem_strdup(table[i].name));
    }
    if (strcmp(walk->prefix, "papi") == 0 || (path.event != NULL && path.event[0] == '\0')) {
        walk_listed(walk, &path);
    } else if (path.event != NULL) {
        walk->view = path.metric.view;
        walk->mode = path.metric.mode;
        walk->everything = true;
        catalog_walk(path.event, 0, visit, walk);
        offer_counted(walk, walk->view);
    }
    map_clear(&walk->seen);
}

/* These names lie elsewhere, which only a traversal can tell.  So one config suits every CPU. */
static void walk_operands(struct walk *walk, const char *word, enum view view)
{
    struct list events = {0};

    (void)formulas_operands(word, view, &events);
    for (size_t i = 0; i < events.count; i++)
        list_append(&walk->names, full_name(view, MODE_ALL, events.items[i]));
    list_free_items(&events);
}

char **names_pack(char *const *names, size_t count)
{
    size_t size = count * sizeof(char *);

    for (size_t i = 0; i < count; i++)
        size += strlen(names[i]) + 1;

    char **packed = mem_alloc(size, 1);
    char *next = (char *)(packed + count);

    for (size_t i = 0; i < count; i++) {
        packed[i] = next;
        next = stpcpy(next, names[i]) + 1;
    }
    return packed;
}

/* Cuts each name down to its component below the prefix, once for each. */
static void keep_children(struct walk *walk, int *status)
{
    struct walk children = {.prefix = walk->prefix};
    size_t skip = strlen(walk->prefix) + 1;

    for (size_t i = 0; i < walk->names.count; i++) {
        const char *name = walk->names.items[i];
        size_t length = skip + strcspn(name + skip, ".");

        status[children.names.count] = name[length] == '.' ? PMNS_NONLEAF_STATUS : PMNS_LEAF_STATUS;
        offer(&children, mem_strndup(name, length));
    }
    for (size_t i = 0; i < children.names.count; i++) {
        char *name = children.names.items[i];

        memmove(name, name + skip, strlen(name + skip) + 1);
    }
    map_clear(&children.seen);
    list_free_items(&walk->names);
    walk->names = children.names;
}

int names_children(const char *name, int traverse, char ***children, int **status)
{
    struct walk walk = {.prefix = name};
    pmID pmid = PM_ID_NULL;
    int error = names_pmid(name, &pmid);
    enum view view = VIEW_SYSTEM;
    const char *word = operands_word(name, &view);

    *children = NULL;
    *status = NULL;
    if (error == 0 && traverse)
        list_append(&walk.names, mem_strdup(name));
    else if (strcmp(name, FLEET_NAME) == 0 && traverse)
        fleet_names(&walk.names);
    else if (error == PM_ERR_NONLEAF && word != NULL && traverse)
        walk_operands(&walk, word, view);
    else if (error == PM_ERR_NONLEAF)
        walk_below(&walk);
    else
        return error;
    if (walk.names.count == 0)
        return 0;
    *status = mem_alloc(walk.names.count + 1, sizeof(int));
    if (!traverse)
        keep_children(&walk, *status);
    *children = names_pack((char *const *)walk.names.items, walk.names.count);

    int count = (int)walk.names.count;

    list_free_items(&walk.names);
    return count;
}
