#include "event/tables.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "event/ids.h"
#include "event/names.h"
#include "event/quirks.h"
#include "event/vendor.h"

static struct list tables;
static size_t names_since_trim;
static size_t mixed_loaded;

static bool is_taken(const char *name)
{
    static const char *const reserved[] = {"temporary", "perf",      "custom", "user",
                                           "kernel",    "memory",    "energy", "tracepoint",
                                           "pipeline",  "component", "tlb"};

    for (size_t i = 0; i < COUNT_OF(reserved); i++) {
        if (name_matches(name, reserved[i]))
            return true;
    }
    for (uint32_t id = FIRST_PRESET_ID; preset_name(id) != NULL; id++) {
        if (name_matches(name, preset_name(id)))
            return true;
    }
    return tables_find(name) != NULL;
}

struct table *tables_add(const char *name, enum pmu_kind kind, const struct table_reader *reader)
{
    struct table *table = mem_alloc(1, sizeof(*table));
    size_t place = 0;

    table->name = name_make_legal(name);
    while (is_taken(table->name)) {
        char *longer = mem_printf("%s_ALT", table->name);

        free(table->name);
        table->name = longer;
    }
    table->reader = reader;
    table->kind = kind;
    while (place < tables.count && ((struct table *)tables.items[place])->kind <= kind)
        place++;
    list_insert(&tables, place, table);
    return table;
}

void table_unload(struct table *table)
{
    for (size_t i = 0; i < table->natives.count; i++) {
        struct native *native = table->natives.items[i];

        free(native->name);
        free(native->source);
    }
    list_free_items(&table->natives);
    map_clear(&table->index);
    mixed_loaded -= table->loaded && table_is_mixed(table);
    table->loaded = false;
}

bool table_is_mixed(const struct table *table)
{
    return table->reader->describe != NULL;
}

static bool is_spare(struct table *table, size_t spare)
{
    if (table_is_mixed(table))
        return spare == 0 || clock_now() > table->used_at + KEEP_UNUSED;
    return names_since_trim > spare && table_devices(table)->count == 0;
}

bool tables_trim(size_t spare)
{
    bool freed = false;

    if (names_since_trim <= spare && mixed_loaded == 0)
        return false;
    for (size_t i = 0; i < tables.count; i++) {
        struct table *table = tables.items[i];

        if (table->loaded && is_spare(table, spare)) {
            table_unload(table);
            freed = true;
        }
    }
    if (names_since_trim > spare)
        names_since_trim = 0;
    return freed;
}

void tables_finish(void)
{
    for (size_t i = 0; i < tables.count; i++) {
        struct table *table = tables.items[i];

        table_unload(table);
        list_free_items(&table->members);
        list_clear(&table->devices);
        free(table->name);
    }
    list_free_items(&tables);
}

const struct list *tables_all(void)
{
    return &tables;
}

struct table *tables_find(const char *name)
{
    for (size_t i = 0; i < tables.count; i++) {
        struct table *table = tables.items[i];

        if (name_within(name, table->name))
            return table;
    }
    return NULL;
}

struct native *table_add(struct table *table, const char *event, const char *leaf,
                         const char *source)
{
    struct native *native = mem_alloc(1, sizeof(*native));

    native->name = leaf != NULL ? mem_printf("%s.%s.%s", table->name, event, leaf)
                                : mem_printf("%s.%s", table->name, event);
    native->source = mem_strdup(source);
    names_since_trim += !table_is_mixed(table);
    list_append(&table->natives, native);
    name_index_put(&table->index, native);
    return native;
}

int table_load(struct table *table, struct reason *why)
{
    int error = table->loaded ? 0 : table->reader->load(table, why);

    if (error < 0)
        table_unload(table);
    if (table_is_mixed(table)) {
        table->used_at = clock_now();
        mixed_loaded += error == 0 && !table->loaded;
    }
    table->loaded = error == 0;
    return error;
}

const struct list *table_devices(struct table *table)
{
    if (!table->placed)
        table->reader->place(table);
    table->placed = true;
    return &table->devices;
}

void table_start_draft(const struct table *table, struct draft *draft)
{
    draft_start(draft, EVENT_NATIVE);
    if (!table_is_mixed(table))
        draft_set_kind(draft, table->kind, table->name);
    if (table->kind == PMU_CORE)
        draft_need_cores(draft);
}

void table_draft(struct table *table, const struct native *native, struct draft *draft)
{
    table_start_draft(table, draft);
    table->reader->draft(table, native, draft);
}

bool table_lists(struct table *table, struct native *native)
{
    /* A refusal is not kept: it is rare, and may have been for want of a descriptor. */
    if (!native->listed) {
        struct draft draft;

        table_draft(table, native, &draft);
        native->listed = draft.event.error == 0 && draft.terms.count > 0;
        if (native->listed) {
            const struct draft_term *term = draft.terms.items[0];

            native->listed = quirks_check(term->device, &term->encoding, NULL) == 0;
        }
        draft_free(&draft);
    }
    return native->listed;
}
