#include "event/lookup.h"

#include <stdlib.h>
#include <string.h>

#include <pcp/pmapi.h>

#include "base/memory.h"
#include "event/generic.h"
#include "event/idmap.h"
#include "event/ids.h"
#include "event/names.h"
#include "event/portable.h"
#include "event/presets.h"
#include "event/provider.h"
#include "event/tables.h"
#include "event/temporary.h"
#include "event/tracepoints.h"

static struct list fixed; /* of struct mapped */
static struct map fixed_by_name;

const char *lookup_fixed_name(uint32_t id)
{
    if (id < FIRST_PORTABLE_ID)
        return preset_name(id);
    return id < FIRST_GENERIC_ID ? portable_name(id) : generic_name(id);
}

void lookup_start(void)
{
    for (uint32_t id = CATALOG_FIRST_ID; id < FIRST_TEMPORARY_ID; id++) {
        if (lookup_fixed_name(id) == NULL)
            continue;

        struct mapped *entry = mem_alloc(1, sizeof(*entry));

        *entry = (struct mapped){.name = lookup_fixed_name(id), .id = id};
        list_append(&fixed, entry);
        name_index_put(&fixed_by_name, entry);
    }
}

void lookup_finish(void)
{
    list_free_items(&fixed);
    map_clear(&fixed_by_name);
}

/* The items of these lists all begin with their name. */
static const char *name_at(const struct list *items, size_t index)
{
    return *(const char *const *)items->items[index];
}

/* 0 if one of them has the name; else PM_ERR_NONLEAF or PM_ERR_NAME. */
static int search(const struct list *items, const char *name)
{
    for (size_t i = 0; i < items->count; i++) {
        if (name_within(name_at(items, i), name))
            return strcmp(name_at(items, i), name) == 0 ? 0 : PM_ERR_NONLEAF;
    }
    return PM_ERR_NAME;
}

/* All its siblings get their ids in the same write, which bounds the writes by the tables. */
static int map_names(const struct list *items, const char *prefix, struct reason *why)
{
    struct mapped *names = mem_alloc(items->count + 1, sizeof(*names));
    size_t count = 0;

    for (size_t i = 0; i < items->count; i++) {
        if (name_within(name_at(items, i), prefix))
            names[count++].name = name_at(items, i);
    }

    int error = idmap_add(names, count, why);

    free(names);
    return error;
}

static int map_native(struct table *table, const char *name, struct reason *why)
{
    int error = table_load(table, why);

    if (error == 0 && name_index_get(&table->index, name) == NULL)
        error = search(&table->natives, name);
    if (error < 0 || idmap_by_name(name) != NULL)
        return error;
    return map_names(&table->natives, table->name, why);
}

static int map_tracepoint(const char *name, struct reason *why)
{
    int error = tracepoints_load(NULL) < 0 ? PM_ERR_NAME : search(tracepoints_all(), name);

    if (error < 0 || idmap_by_name(name) != NULL)
        return error;

    char *system = mem_strndup(name, (size_t)(strrchr(name, '.') - name));

    error = map_names(tracepoints_all(), system, why);
    free(system);
    return error;
}

static int map_name(const char *name, struct reason *why)
{
    struct table *table = tables_find(name);

    if (table != NULL)
        return map_native(table, name, why);
    if (name_within(name, TRACEPOINT_PREFIX))
        return map_tracepoint(name, why);
    if (*name == '\0' || strcmp(name, CUSTOM_PREFIX) == 0)
        return PM_ERR_NONLEAF;
    if (name_within(name, CUSTOM_PREFIX) && idmap_load(NULL) < 0)
        return idmap_load(why);
    return search(&fixed, name);
}

int catalog_id(const char *name, uint32_t *id, struct reason *why)
{
    if (name[0] == TWIN_MARK)
        return reason_set(why, PM_ERR_NAME, "there is no event %s", name);
    if (provider_of(name) != NULL)
        return provider_of(name)->find(name, id, why);
    if (temporary_by_name(name) != 0) {
        *id = temporary_by_name(name);
        return 0;
    }

    const struct mapped *entry = name_index_get(&fixed_by_name, name);
    int error = entry != NULL ? 0 : map_name(name, why);

    /* A name keeps its id when its event is gone, so that a logger's config still holds. */
    if (entry == NULL && (error == 0 || error == PM_ERR_NAME))
        entry = idmap_by_name(name);
    if (entry != NULL) {
        *id = entry->id;
        return 0;
    }
    if (error == PM_ERR_NONLEAF)
        return reason_set(why, error, "%s is not an event, but has events below it", name);
    if (error == 0 || error == PM_ERR_NAME)
        return reason_set(why, PM_ERR_NAME, "there is no event %s", name);
    return error;
}

bool lookup_has_id(const char *name)
{
    return name_index_get(&fixed_by_name, name) != NULL || idmap_by_name(name) != NULL;
}

static void draft_fixed(uint32_t id, struct draft *draft)
{
    if (id < FIRST_PORTABLE_ID)
        preset_draft(id, draft);
    else if (id < FIRST_GENERIC_ID)
        portable_draft(id, draft);
    else
        generic_draft(id, draft);
}

void lookup_draft(const char *name, struct draft *draft)
{
    const struct mapped *entry = name_index_get(&fixed_by_name, name);
    struct table *table = entry == NULL ? tables_find(name) : NULL;
    struct reason why;
    bool loaded = table != NULL && table_load(table, &why) == 0;
    const struct native *native = loaded ? name_index_get(&table->index, name) : NULL;

    if (entry != NULL) {
        draft_fixed(entry->id, draft);
    } else if (native != NULL) {
        table_draft(table, native, draft);
    } else if (name_within(name, TRACEPOINT_PREFIX)) {
        tracepoint_draft(name, draft);
    } else {
        draft_start(draft, EVENT_NATIVE);
        if (table != NULL && !table_is_mixed(table))
            draft_set_kind(draft, table->kind, table->name);
        else if (table != NULL)
            draft_refuse(draft, "%s", loaded ? "no table or formula has it any more" : why.text);
        draft_refuse(draft, "neither libpfm4 nor the kernel has the event %s any more", name);
    }
}
