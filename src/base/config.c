#include "base/config.h"

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/entries.h"
#include "base/file.h"
#include "base/inifile.h"
#include "base/memory.h"
#include "base/setting.h"
#include "base/text.h"

enum {
    CONFIG_MAX_BYTES = 4 << 20,
    LIST_MAX_ENTRIES = 8192,
    LEAST_ROWS = 64,
    MOST_ROWS = 1 << 20,
    FIRST_KEYS = 20, /* those of release 1.0.0 */
};

enum kind {
    KIND_SWITCH,
    KIND_COUNT,
    KIND_INTERVAL,
    KIND_LEASE,
    KIND_SHARE,
    KIND_ENGINE,
    KIND_SOURCE,
    KIND_ROWS,
    KIND_CPUS,
    KIND_DIRECTORY,
    /* From here on they are lists. */
    KIND_EVENTS,
    KIND_PATHS,
    KIND_COMMANDS,
    KIND_DECLARATIONS,
    KIND_RIGHTS,
};

#define FIELD(member) offsetof(struct config, member)

static const struct key {
    const char *section;
    const char *name;
    enum kind kind;
    size_t field;
} keys[] = {
    {"agent", "engine", KIND_ENGINE, FIELD(engine)},
    {"agent", "cache_age", KIND_INTERVAL, FIELD(cache_age)},
    {"agent", "min_coverage", KIND_SHARE, FIELD(min_coverage)},
    {"agent", "auto_enable", KIND_LEASE, FIELD(auto_enable)},
    {"agent", "multiplex", KIND_SWITCH, FIELD(multiplex)},
    {"agent", "cpus", KIND_CPUS, FIELD(cpus)},
    {"events", "enable", KIND_EVENTS, FIELD(enable)},
    {"limits", "descriptors", KIND_COUNT, FIELD(descriptors)},
    {"limits", "cgroups", KIND_COUNT, FIELD(cgroups.limit)},
    {"limits", "processes", KIND_COUNT, FIELD(processes)},
    {"limits", "user_processes", KIND_COUNT, FIELD(user_processes)},
    {"limits", "user_descriptors", KIND_COUNT, FIELD(user_descriptors)},
    {"cgroups", "depth", KIND_COUNT, FIELD(cgroups.depth)},
    {"cgroups", "containers", KIND_SWITCH, FIELD(cgroups.containers)},
    {"cgroups", "include", KIND_PATHS, FIELD(cgroups.include)},
    {"cgroups", "exclude", KIND_PATHS, FIELD(cgroups.exclude)},
    {"processes", "match", KIND_COMMANDS, FIELD(process_match)},
    {"access", "pcp", KIND_RIGHTS, FIELD(pcp_rights)},
    {"access", "users", KIND_RIGHTS, FIELD(user_rights)},
    {"access", "remote", KIND_RIGHTS, FIELD(remote_rights)},
    /* From here on they are later than the FIRST_KEYS. */
    {"components", "counters", KIND_DECLARATIONS, FIELD(component_counters)},
    {"components", "levels", KIND_DECLARATIONS, FIELD(component_levels)},
    {"agent", "keep_ended", KIND_INTERVAL, FIELD(keep_ended)},
    {"limits", "ended", KIND_COUNT, FIELD(ended)},
    {"limits", "commands", KIND_COUNT, FIELD(commands)},
    {"limits", "bpf_rows", KIND_ROWS, FIELD(bpf_rows)},
    {"cgroups", "source", KIND_SOURCE, FIELD(cgroup_source)},
    {"agent", "tables", KIND_DIRECTORY, FIELD(tables)},
    {"cgroups", "steps", KIND_SWITCH, FIELD(cgroups.steps)},
};

struct loader {
    struct config *config;
    const char *path;
    const char *section;
    const struct key *key;
    int set_on[COUNT_OF(keys)]; /* the line, or 0 */
    size_t entries;             /* that the current key has had */
    bool none;                  /* among its rights */

    /* A brace or a quote may close on a later line: the text so far, and why it is not whole. */
    struct buffer open;
    int open_line;
    struct reason open_why;
};

/* A limit that leaves room for a job with a rank on each CPU. */
static uint32_t for_cpus(uint32_t least, uint32_t each)
{
    long cpus = sysconf(_SC_NPROCESSORS_CONF);

    return cpus > least / each ? (uint32_t)cpus * each : least;
}

void config_defaults(struct config *config)
{
    *config = (struct config){
        .engine = ENGINE_CHOICE_AUTO,
        .cache_age = MILLISECOND,
        .min_coverage = 0.1,
        .auto_enable = 120,
        .multiplex = true,
        .keep_ended = 180 * SECOND,
        .ended = 4096,
        .commands = 4096,
        .bpf_rows = for_cpus(32768, 256),
        .processes = for_cpus(1024, 8),
        .user_processes = for_cpus(128, 2),
        .user_descriptors = for_cpus(2048, 32),
        .cgroups = {.depth = 2, .containers = true, .limit = 1024},
        .pcp_rights =
            RIGHT_READ | RIGHT_START | RIGHT_READ_CGROUPS | RIGHT_START_CGROUPS | RIGHT_COMPONENTS,
        .user_rights = RIGHT_READ | RIGHT_OWN_PROCESSES,
        .remote_rights = RIGHT_READ,
    };
}

void config_free(struct config *config)
{
    free(config->path);
    free(config->fleet_path);
    free(config->tables);
    config->path = config->fleet_path = config->tables = NULL;
    list_free_items(&config->enable);
    list_free_items(&config->cgroups.include);
    list_free_items(&config->cgroups.exclude);
    list_free_items(&config->process_match);
    list_free_items(&config->component_counters);
    list_free_items(&config->component_levels);
}

static void *field_of(const struct loader *loader)
{
    return (char *)loader->config + loader->key->field;
}

/* No two sections have a key of the same name. */
static const struct key *find_key(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (setting_is(name, keys[i].name))
            return &keys[i];
    }
    return NULL;
}

/* An event may be named like a key that its config's release did not have: "levels=cycles". */
static bool is_key(void *context, const char *word)
{
    const struct loader *loader = context;
    const struct key *key = find_key(word);

    return key != NULL && (key < keys + FIRST_KEYS || strcmp(key->section, loader->section) == 0);
}

static int begin_section(void *context, const char *name, struct reason *why)
{
    struct loader *loader = context;

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (setting_is(name, keys[i].section)) {
            loader->section = keys[i].section;
            return 0;
        }
    }
    return reason_set(why, -EINVAL,
                      "unknown section [%.60s]; the sections are agent, events, limits, cgroups, "
                      "processes, components and access",
                      name);
}

static int refuse_key(const char *section, const char *name, struct reason *why)
{
    struct buffer known = {0};

    if (section == NULL)
        return reason_set(why, -EINVAL, "unknown key \"%s\" before any [section]", name);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strcmp(keys[i].section, section) == 0)
            buffer_printf(&known, "%s%s", known.length > 0 ? ", " : "", keys[i].name);
    }
    reason_set(why, -EINVAL, "unknown key \"%s\" in [%s], which has %s", name, section, known.text);
    free(known.text);
    return -EINVAL;
}

static int begin_key(void *context, const char *name, int line, struct reason *why)
{
    struct loader *loader = context;
    const struct key *key = find_key(name);

    if (key == NULL)
        return refuse_key(loader->section, name, why);
    if (loader->section == NULL || strcmp(key->section, loader->section) != 0)
        return reason_set(why, -EINVAL, "%s belongs in the section [%s]", key->name, key->section);

    int *set_on = &loader->set_on[key - keys];

    /* Lists add up.  Rights do not, since a second line may be meant to take some away. */
    if (*set_on != 0 && (key->kind < KIND_EVENTS || key->kind == KIND_RIGHTS))
        return reason_set(why, -EINVAL, "%s is already set on line %d; keep one of them", key->name,
                          *set_on);
    *set_on = line;
    loader->key = key;
    loader->entries = 0;
    loader->none = false;
    if (key->kind == KIND_RIGHTS)
        *(unsigned *)field_of(loader) = 0;
    return key->kind >= KIND_EVENTS;
}

static int set_cpus(struct config *config, const char *text, struct reason *why)
{
    config->cpus_given = !setting_is(text, "all");
    if (config->cpus_given &&
        (cpuset_parse(&config->cpus, text) < 0 || cpuset_count(&config->cpus) == 0))
        return reason_set(why, -EINVAL, "write all, or CPU numbers such as 0-3,8");
    return 0;
}

static int parse_single(struct loader *loader, const char *text, struct reason *why)
{
    void *field = field_of(loader);

    switch (loader->key->kind) {
    case KIND_SWITCH:
        return setting_switch(text, field, why);
    case KIND_INTERVAL:
        return setting_interval(text, field, why);
    case KIND_LEASE:
        loader->config->auto_enable_given = true;
        return setting_seconds(text, field, why);
    case KIND_SHARE:
        return setting_share(text, field, why);
    case KIND_ENGINE:
        return setting_engine(text, field, why);
    case KIND_SOURCE:
        return setting_source(text, field, why);
    case KIND_ROWS:
        return setting_count_between(text, LEAST_ROWS, MOST_ROWS, field, why);
    case KIND_DIRECTORY:
        if (text[0] != '/')
            return reason_set(why, -EINVAL, "write the directory's whole path, from /");
        free(*(char **)field);
        *(char **)field = mem_strdup(text);
        return 0;
    case KIND_CPUS:
        loader->config->cpus_line = loader->set_on[loader->key - keys];
        return set_cpus(loader->config, text, why);
    default:
        return setting_count(text, field, why);
    }
}

static int take_single(struct loader *loader, const char *text, struct reason *why)
{
    size_t length = strlen(text);
    bool quoted = length >= 2 && strchr("\"'", text[0]) != NULL && text[length - 1] == text[0];
    char *bare = quoted ? mem_strndup(text + 1, length - 2) : mem_strdup(text);
    struct reason advice = {""};
    int error = parse_single(loader, bare, &advice);

    if (error < 0)
        reason_set(why, error, "%s cannot be \"%.60s\"; %s", loader->key->name, bare, advice.text);
    free(bare);
    return error;
}

static int add_right(struct loader *loader, const char *word, struct reason *why)
{
    unsigned *rights = field_of(loader);
    unsigned right = 0;
    struct reason advice = {""};

    if (setting_right(word, &right, &advice) < 0)
        return reason_set(why, -EINVAL, "unknown right \"%.60s\"; %s", word, advice.text);
    *rights |= right;
    loader->none |= right == 0;
    if (loader->none && *rights != 0)
        return reason_set(why, -EINVAL, "%s has both none and other rights", loader->key->name);
    return 0;
}

/* Refuses a pattern that would match nothing without anyone noticing. */
static int check_pattern(enum kind kind, char *pattern, struct reason *why)
{
    if (strchr(pattern, ',') != NULL || (kind == KIND_PATHS && strstr(pattern, " /") != NULL))
        return reason_set(why, -EINVAL,
                          "\"%.60s\" looks like a list, but quotes make it one pattern; quote each "
                          "by itself, and write ? for a comma in a name",
                          pattern);
    if (kind == KIND_DECLARATIONS)
        return setting_declaration(pattern, why);
    if (kind != KIND_PATHS)
        return 0;
    if (pattern[0] != '/' && pattern[0] != '*')
        return reason_set(why, -EINVAL, "the pattern \"%.60s\" must begin with / or *", pattern);
    if (strncmp(pattern, "/sys/fs/cgroup/", strlen("/sys/fs/cgroup/")) == 0)
        return reason_set(why, -EINVAL,
                          "the pattern \"%.60s\" begins with the mount point; write the path "
                          "below it, such as /system.slice/*",
                          pattern);
    for (size_t end = strlen(pattern); end > 1 && pattern[end - 1] == '/'; end--)
        pattern[end - 1] = '\0';
    return 0;
}

static int add_entry(struct loader *loader, char *text, struct reason *why)
{
    enum kind kind = loader->key->kind;

    loader->entries++;
    if (kind == KIND_RIGHTS)
        return add_right(loader, text, why);
    if (kind != KIND_EVENTS && check_pattern(kind, text, why) < 0)
        return -EINVAL;

    if (((const struct list *)field_of(loader))->count == LIST_MAX_ENTRIES)
        return reason_set(why, -EINVAL, "%s has more than %d entries, which is the limit",
                          loader->key->name, LIST_MAX_ENTRIES);

    size_t size = strlen(text) + 1;
    struct config_entry *entry = mem_alloc(1, sizeof(*entry) + size);

    entry->path = loader->path;
    entry->line = loader->open_line;
    memcpy(entry->text, text, size);
    list_append(field_of(loader), entry);
    return 0;
}

static int split_list(enum kind kind, const char *text, struct list *entries, struct reason *why)
{
    enum entry_syntax syntax = kind == KIND_EVENTS ? ENTRY_EVENTS : ENTRY_WORDS;
    struct list quoted = {0};

    if (kind != KIND_EVENTS && kind != KIND_RIGHTS)
        return entries_split(text, syntax, entries, why);

    /* No event or right has a bare space or comma in it, so such quotes are round a whole list. */
    int error = entries_split(text, syntax, &quoted, why);

    for (size_t i = 0; i < quoted.count && error == 0; i++)
        error = entries_split(quoted.items[i], syntax, entries, why);
    list_free_items(&quoted);
    return error;
}

static int take_list(struct loader *loader, const char *text, int line, struct reason *why)
{
    struct list entries = {0};
    int error = 0;

    if (loader->open.length == 0)
        loader->open_line = line;
    buffer_printf(&loader->open, "%s%s", loader->open.length > 0 ? " " : "", text);
    if (split_list(loader->key->kind, loader->open.text, &entries, &loader->open_why) == 0) {
        loader->open.length = 0;
        for (size_t i = 0; i < entries.count && error == 0; i++)
            error = add_entry(loader, entries.items[i], why);
    } else if (loader->open.length > ENTRIES_MAX_BYTES) {
        error = reason_set(why, -EINVAL, "%s: %s, so break it into several lines",
                           loader->key->name, loader->open_why.text);
    }
    list_free_items(&entries);
    return error;
}

static int take_value(void *context, const char *text, int line, struct reason *why)
{
    struct loader *loader = context;

    return loader->key->kind >= KIND_EVENTS ? take_list(loader, text, line, why)
                                            : take_single(loader, text, why);
}

static int end_key(void *context, int *line, struct reason *why)
{
    const struct loader *loader = context;

    if (loader->open.length > 0) {
        *line = loader->open_line;
        return reason_set(why, -EINVAL, "%s: %s", loader->key->name, loader->open_why.text);
    }
    if (loader->key->kind == KIND_RIGHTS && loader->entries == 0) {
        *line = loader->set_on[loader->key - keys];
        return reason_set(why, -EINVAL, "%s has no value; write none to allow nothing",
                          loader->key->name);
    }
    return 0;
}

static int parse(struct config *config, const char *path, const struct buffer *file,
                 struct reason *why)
{
    static const struct inifile_handler handler = {is_key, begin_section, begin_key, take_value,
                                                   end_key};
    struct loader loader = {.config = config, .path = path};
    struct reason cause = {""};
    int line = 0;
    int error = inifile_parse(file->text, file->length, &handler, &loader, &line, &cause);

    free(loader.open.text);
    return error < 0 ? reason_set(why, error, "%s:%d: %s", path, line, cause.text) : 0;
}

/* -ENOENT has its reason too. */
static int load_file(struct config *config, const char *path, struct reason *why)
{
    struct buffer file = {0};
    int error = file_read(path, CONFIG_MAX_BYTES, &file);

    if (error == -ESPIPE)
        reason_set(why, error, "%s: it is a named pipe, not a file", path);
    else if (error < 0)
        reason_set(why, error, "%s: cannot read it: %s", path, strerror(-error));
    else
        error = parse(config, path, &file, why);
    free(file.text);
    return error;
}

int config_load(struct config *config, const char *path, bool required, struct reason *why)
{
    int error = 0;

    config_defaults(config);
    config->path = mem_strdup(path);
    config->fleet_path = file_beside(path, "fleet.conf");
    if (strcmp(config->fleet_path, path) != 0 && access(config->fleet_path, F_OK) == 0) {
        error = load_file(config, config->fleet_path, why);
    } else {
        free(config->fleet_path);
        config->fleet_path = NULL;
    }
    if (error == 0 && (error = load_file(config, config->path, why)) == -ENOENT && !required)
        error = 0;
    if (error < 0) {
        config_free(config);
        config_defaults(config);
    }
    return error;
}
