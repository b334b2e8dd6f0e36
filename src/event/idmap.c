#include "event/idmap.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/statefile.h"
#include "base/text.h"
#include "event/ids.h"
#include "event/names.h"

#define HEADER "pmdapapi ids 1\n"
#define HEADER_STEM "pmdapapi ids "

enum {
    MAP_MAX_BYTES = 64 << 20,
    LARGE_MAP = 8192, /* names: more than one host has */
};

static struct {
    char *directory;
    bool loaded;
    struct list entries; /* by id, from FIRST_MAPPED_ID, with no gaps */
    struct list customs;
    struct map by_name;
    /* What idmap_trim() let go of, which the file must still begin with. */
    size_t trimmed;
    uint32_t trimmed_hash;
    /* After a failure: a walk asks for thousands of names, each of which would try again. */
    int error;
    uint64_t retry;
    struct reason trouble;
} ids;

static void append(const char *name, const char *definition)
{
    size_t name_size = strlen(name) + 1;
    size_t definition_size = definition != NULL ? strlen(definition) + 1 : 0;
    struct mapped *entry = mem_alloc(1, sizeof(*entry) + name_size + definition_size);
    char *text = (char *)(entry + 1);

    entry->name = memcpy(text, name, name_size);
    entry->id = FIRST_MAPPED_ID + (uint32_t)ids.entries.count;
    if (definition != NULL) {
        entry->definition = memcpy(text + name_size, definition, definition_size);
        list_append(&ids.customs, entry);
    }
    list_append(&ids.entries, entry);
    name_index_put(&ids.by_name, entry);
}

static void keep_first(size_t count)
{
    if (count == ids.entries.count)
        return;
    while (ids.entries.count > count) {
        struct mapped *last = ids.entries.items[ids.entries.count - 1];

        if (last->definition != NULL)
            list_remove_at(&ids.customs, ids.customs.count - 1);
        list_remove_at(&ids.entries, ids.entries.count - 1);
        free(last);
    }
    map_clear(&ids.by_name);
    for (size_t i = 0; i < count; i++)
        name_index_put(&ids.by_name, ids.entries.items[i]);
}

static int damaged(struct reason *why, const char *how)
{
    return reason_set(why, -EIO,
                      "the id map %s/" IDMAP_FILE " %s, so new native and custom events have no "
                      "PMIDs; restore it, or remove it and start new archives",
                      ids.directory, how);
}

/* "ID NAME", or "ID custom.NAME DEFINITION".  What is known already must be the same. */
static int merge_line(char *line, size_t place, struct reason *why)
{
    char *end = NULL;
    unsigned long id = strtoul(strsep(&line, " "), &end, 10);
    const char *name = strsep(&line, " ");
    const char *definition = line;

    if (*end != '\0' || id != FIRST_MAPPED_ID + place || id >= CATALOG_ID_LIMIT || name == NULL ||
        name_within(name, "custom") != (definition != NULL))
        return damaged(why, "has a bad line");
    if (place < ids.entries.count) {
        const struct mapped *known = ids.entries.items[place];

        if (strcmp(known->name, name) != 0 ||
            (definition != NULL && strcmp(known->definition, definition) != 0))
            return damaged(why, "was replaced by one with other ids");
        return 0;
    }
    if (name_index_get(&ids.by_name, name) != NULL)
        return damaged(why, "has a name twice");
    append(name, definition);
    return 0;
}

static uint32_t hash_of_first(size_t count)
{
    uint32_t hash = 0;

    for (size_t i = 0; i < count; i++) {
        const struct mapped *entry = ids.entries.items[i];

        hash = hash * 31 + text_hash(entry->name) +
               text_hash(entry->definition ? entry->definition : "");
    }
    return hash;
}

/* Without the checksum, a file that was cut short would give its lost ids out again. */
static int merge(char *text, size_t length, struct reason *why)
{
    size_t known = ids.entries.count;
    int error = 0;

    if (length > strlen(HEADER) && name_after(text, HEADER_STEM) != NULL &&
        name_after(text, HEADER) == NULL)
        return damaged(why, "is of a version that this agent does not know");
    if (!text_cut_checksum(text, length) || name_after(text, HEADER) == NULL)
        return damaged(why, "is damaged");
    text += strlen(HEADER);
    for (size_t place = 0; error == 0 && text != NULL && *text != '\0'; place++)
        error = merge_line(strsep(&text, "\n"), place, why);
    if (error < 0)
        keep_first(known);
    return error;
}

static int read_file(struct reason *why)
{
    char *text = NULL;
    size_t length = 0;
    int error = statefile_read(ids.directory, IDMAP_FILE, MAP_MAX_BYTES, &text, &length, why);

    if (error >= 0 || error == -ENOENT)
        error = error >= 0 ? merge(text, length, why) : 0;
    free(text);
    if (error == 0 && ids.trimmed > 0 &&
        (ids.entries.count < ids.trimmed || hash_of_first(ids.trimmed) != ids.trimmed_hash)) {
        keep_first(0);
        return damaged(why, "was removed, or replaced by one with other ids");
    }
    if (error == 0)
        ids.trimmed = 0;
    return error;
}

static int write_file(struct reason *why)
{
    struct buffer text = {0};

    buffer_printf(&text, HEADER);
    for (size_t i = 0; i < ids.entries.count; i++) {
        const struct mapped *entry = ids.entries.items[i];

        buffer_printf(&text, "%" PRIu32 " %s%s%s\n", entry->id, entry->name,
                      entry->definition != NULL ? " " : "",
                      entry->definition != NULL ? entry->definition : "");
    }
    buffer_add_checksum(&text);

    int error = statefile_write(ids.directory, IDMAP_FILE, text.text, text.length, why);

    free(text.text);
    return error;
}

/* Keeps the outcome of reading or writing, and logs it if it is news. */
static int conclude(int error, const struct reason *cause, struct reason *why)
{
    if (error < 0 && strcmp(cause->text, ids.trouble.text) != 0)
        log_error("%s", cause->text);
    ids.error = error;
    ids.trouble = error < 0 ? *cause : (struct reason){""};
    ids.retry = error < 0 && error != -EMFILE ? clock_now() + SECOND : 0;
    if (error < 0 && why != NULL)
        *why = *cause;
    return error;
}

static bool failed_lately(struct reason *why)
{
    if (ids.error == 0 || clock_now() >= ids.retry)
        return false;
    if (why != NULL)
        *why = ids.trouble;
    return true;
}

void idmap_start(const char *directory)
{
    ids.directory = directory != NULL ? mem_strdup(directory) : NULL;
    ids.loaded = directory == NULL;
}

void idmap_finish(void)
{
    list_free_items(&ids.entries);
    list_clear(&ids.customs);
    map_clear(&ids.by_name);
    free(ids.directory);
    memset(&ids, 0, sizeof(ids));
}

bool idmap_trim(void)
{
    if (ids.directory == NULL || ids.error < 0 || ids.entries.count < LARGE_MAP)
        return false;
    ids.trimmed = ids.entries.count;
    ids.trimmed_hash = hash_of_first(ids.trimmed);
    ids.loaded = false;
    keep_first(0);
    list_clear(&ids.entries);
    return true;
}

int idmap_load(struct reason *why)
{
    struct reason cause = {""};

    if (ids.loaded)
        return 0;
    if (failed_lately(why))
        return ids.error;

    int error = read_file(&cause);

    ids.loaded = error == 0;
    return conclude(error, &cause, why);
}

const struct mapped *idmap_by_name(const char *name)
{
    return idmap_load(NULL) == 0 ? name_index_get(&ids.by_name, name) : NULL;
}

const struct mapped *idmap_by_id(uint32_t id)
{
    if (id < FIRST_MAPPED_ID || idmap_load(NULL) < 0 || id - FIRST_MAPPED_ID >= ids.entries.count)
        return NULL;
    return ids.entries.items[id - FIRST_MAPPED_ID];
}

const struct list *idmap_customs(void)
{
    (void)idmap_load(NULL);
    return &ids.customs;
}

static int add_and_write(const struct mapped *names, size_t count, struct reason *why)
{
    size_t known = ids.entries.count;
    int error = 0;

    for (size_t i = 0; i < count; i++) {
        if (name_index_get(&ids.by_name, names[i].name) == NULL)
            append(names[i].name, names[i].definition);
    }
    if (ids.entries.count > known && FIRST_MAPPED_ID + ids.entries.count > FIRST_TWIN_ID)
        error = reason_set(why, -ENOSPC, "the id map is full, at %d names",
                           FIRST_TWIN_ID - FIRST_MAPPED_ID);
    else if (ids.directory != NULL && ids.entries.count > known)
        error = write_file(why);
    if (error < 0)
        keep_first(known);
    return error;
}

int idmap_add(const struct mapped *names, size_t count, struct reason *why)
{
    struct reason cause = {""};

    if (ids.directory == NULL)
        return add_and_write(names, count, why);
    if (failed_lately(why))
        return ids.error;

    /* Another process, the DSO under pminfo -L, may have added names since it was read. */
    int lock = statefile_lock(ids.directory, &cause);
    int error = lock < 0 ? lock : read_file(&cause);

    if (error == 0) {
        ids.loaded = true;
        error = add_and_write(names, count, &cause);
    }
    if (lock >= 0)
        (void)close(lock);
    return conclude(error, &cause, why);
}

const char *idmap_trouble(void)
{
    (void)idmap_load(NULL);
    return ids.trouble.text;
}
