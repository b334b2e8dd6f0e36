/* catalog_parse() and catalog_resolve(): from the members of an entry to their events. */
#include "base/deadline.h"
#include "event/catalog.h"

#include <stdlib.h>
#include <string.h>

#include <pcp/pmapi.h>

#include "base/memory.h"
#include "event/custom.h"
#include "event/lookup.h"
#include "event/members.h"
#include "event/provider.h"
#include "event/temporary.h"

struct member {
    char *name;
    enum mode mode;
};

/* What an entry comes to. */
struct reading {
    struct member *members;
    size_t count;
    struct list *pending; /* the custom events that it would define */
};

static int read_member(const char *text, struct member *member, struct list *pending,
                       struct reason *why)
{
    int provided = providers_spell(text, &member->name, why);

    if (provided != 0)
        return provided < 0 ? provided : 0;

    char *label = NULL;
    struct spec spec;
    int error = spec_parse(member_take_label(text, &label), &spec, why);

    if (error == 0 && spec.plain && label == NULL && spec.label == NULL)
        *member = (struct member){mem_strdup(spec.base), spec.mode};
    else if (error == 0)
        error =
            custom_propose(label != NULL ? label : spec.label, &spec, pending, &member->name, why);
    spec_free(&spec);
    free(label);
    return error;
}

static int read_entry(const char *entry, struct reading *reading, struct reason *why)
{
    struct list texts = {0};
    int error = members_of(entry, &texts, why);

    reading->members = mem_alloc(texts.count, sizeof(*reading->members));
    for (; error == 0 && reading->count < texts.count; reading->count++)
        error = read_member(texts.items[reading->count], &reading->members[reading->count],
                            reading->pending, why);
    list_free_items(&texts);
    return error;
}

static void reading_free(struct reading *reading)
{
    for (size_t i = 0; i < reading->count; i++)
        free(reading->members[i].name);
    free(reading->members);
}

static int append_events(const struct reading *reading, bool probe, struct list *events,
                         struct reason *why)
{
    uint32_t *ids = mem_alloc(reading->count, sizeof(*ids));
    int error = 0;

    for (size_t i = 0; error == 0 && i < reading->count; i++)
        error = catalog_id(reading->members[i].name, &ids[i], why);
    for (size_t i = 0; error == 0 && i < reading->count; i++)
        list_append(events, (void *)(probe ? catalog_event
                                           : catalog_describe)(ids[i], reading->members[i].mode));
    free(ids);
    return error;
}

int catalog_parse(const char *entry, unsigned use, struct list *events, struct reason *why)
{
    bool probe = !(use & CATALOG_UNPROBED);
    struct list pending = {0};
    struct reading reading = {.pending = &pending};
    int error = read_entry(entry, &reading, why);

    use &= ~(unsigned)CATALOG_UNPROBED;
    if (error == 0 && use == CATALOG_FIND && pending.count > 0)
        error = reason_set(why, PM_ERR_BADSTORE, "the event %s has not been defined",
                           ((const struct mapped *)pending.items[0])->name);
    if (error == 0 && use == CATALOG_DEFINE)
        error = custom_commit(&pending, why);
    if (error == 0 && use != CATALOG_CHECK)
        error = append_events(&reading, probe, events, why);
    reading_free(&reading);
    list_free_items(&pending);
    return error;
}

size_t catalog_prepare(const struct list *entries)
{
    struct list pending = {0};
    size_t i = 0;

    for (; i < entries->count && (i == 0 || !deadline_passed()); i++) {
        struct reading reading = {.pending = &pending};
        size_t earlier = pending.count;

        if (read_entry(entries->items[i], &reading, NULL) < 0) {
            while (pending.count > earlier) {
                free(pending.items[pending.count - 1]);
                list_remove_at(&pending, pending.count - 1);
            }
        }
        reading_free(&reading);
    }
    (void)custom_commit(&pending, NULL);
    list_free_items(&pending);
    return i;
}

static int resolve_spec(const struct spec *spec, const char *group, bool may_map, uint32_t *id,
                        struct reason *why)
{
    if (spec->plain && *group == '\0' && (may_map || lookup_has_id(spec->base)))
        return catalog_id(spec->base, id, why);
    return temporary_define(spec->plain ? spec->base : spec->definition, group, id, why);
}

int catalog_resolve(const char *member, const char *group, bool may_map, struct resolution *found,
                    struct reason *why)
{
    char *label = NULL;
    struct spec spec = {0};

    *found = (struct resolution){0};

    int error = providers_spell(member, &found->key, why);

    if (error > 0)
        error = catalog_id(found->key, &found->id, why);
    else if (error == 0)
        error = spec_parse(member_take_label(member, &label), &spec, why);
    if (error == 0 && found->key == NULL) {
        found->mode = spec.plain ? spec.mode : MODE_ALL;
        found->key = mem_strdup(spec.plain ? spec.base : spec.definition);
        error = resolve_spec(&spec, group, may_map, &found->id, why);
    }
    if (error == 0)
        found->label = mem_strdup(label != NULL ? label : spec.label != NULL ? spec.label : member);
    else
        free(found->key);
    spec_free(&spec);
    free(label);
    return error;
}
