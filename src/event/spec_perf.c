#include "event/spec_perf.h"

#include <ctype.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <pcp/pmapi.h>

#include "base/memory.h"
#include "event/generic.h"
#include "event/names.h"
#include "event/spec_event.h"
#include "event/spec_native.h"
#include "event/sysfs_tables.h"
#include "event/terms.h"
#include "event/vendor_events.h"

/* perf lets "uncore_" be left out. */
static bool is_called(const char *typed, const char *name)
{
    const char *shorter = name_after(name, "uncore_");

    return name_matches(typed, name) || (shorter != NULL && name_matches(typed, shorter));
}

/* Appends the PMUs that `typed` stands for, and returns its proper spelling; or NULL. */
static const char *find_devices(const char *typed, struct list *devices)
{
    for (size_t i = 0; i < devices_count(); i++) {
        struct device *device = devices_at(i);

        if (is_called(typed, device->pmu.family)) {
            devices_of_family(device->pmu.family, devices);
            return device->pmu.family;
        }
        if (is_called(typed, device->pmu.name)) {
            list_append(devices, device);
            return device->pmu.name;
        }
    }
    if (strcasecmp(typed, "cpu") != 0)
        return NULL;
    for (size_t i = 0; i < devices_cores()->count; i++)
        list_append(devices, devices_cores()->items[i]);
    return "cpu";
}

static int unknown_pmu(const char *typed, struct reason *why)
{
    struct nearest nearest = {.typed = typed};

    for (size_t i = 0; i < devices_count(); i++)
        nearest_offer(&nearest, devices_at(i)->pmu.family, devices_at(i)->pmu.family);
    return reason_set(why, PM_ERR_BADSTORE, "this host has no PMU \"%.80s\"%s", typed,
                      nearest.count > 0 ? nearest_hint(&nearest)
                                        : "; papi.available.pmus lists those it has");
}

/* They say how perf is to sample or report, which does not change a count. */
static bool is_ignored(const char *term)
{
    const char *value = name_after(term, "period=");

    if (value == NULL)
        value = name_after(term, "freq=");
    return name_after(term, "metric-id=") != NULL ||
           (value != NULL && isdigit((unsigned char)*value));
}

/* The terms in small letters, without those and name=, which becomes the label.  To free(). */
static char *tidy_terms(char *terms, struct spec *spec)
{
    struct buffer tidy = {0};

    buffer_printf(&tidy, "%s", "");
    for (char *term = strsep(&terms, ", "); term != NULL; term = strsep(&terms, ", ")) {
        const char *label = name_after(term, "name=");

        if (label != NULL && *label != '\0' && spec->label == NULL)
            spec->label = name_make_legal(label);
        else if (*term != '\0' && !is_ignored(term))
            buffer_printf(&tidy, "%s%s", tidy.length > 0 ? "," : "", term);
    }

    char *small = name_in_small_letters(tidy.text);

    free(tidy.text);
    return small;
}

/* The catalog's name for it, if it is one of the family's events and no more. */
static const char *find_listed(const struct list *devices, const char *terms)
{
    struct table *table = devices->count > 0 ? sysfs_table_of(devices->items[0]) : NULL;

    if (table == NULL || table->devices.count != devices->count || table_load(table, NULL) < 0)
        return NULL;
    for (size_t i = 0; i < table->natives.count; i++) {
        struct native *native = table->natives.items[i];

        if (name_matches(terms, native->source))
            return native->name;
    }
    return NULL;
}

static int add_terms(const struct list *devices, const char *terms, struct draft *draft,
                     struct reason *why)
{
    int error = 0;

    if (devices->count == 0 || ((struct device *)devices->items[0])->pmu.kind == PMU_CORE)
        draft_need_cores(draft);

    /* Boxes are alike; kinds of core each have their own formats and events. */
    for (size_t i = 0; error == 0 && i < devices->count && !draft->event.uncore; i++) {
        struct device *device = devices->items[i];
        struct encoding encoding;
        char *event = NULL;

        error = terms_encode(device, terms, &encoding, &event, why);
        if (error == 0 && event != NULL && i == 0)
            sysfs_read_notes(device, event, draft);
        if (error == 0 && device->pmu.kind == PMU_UNCORE)
            draft_add_each(draft, devices, &encoding, 1, NULL);
        else if (error == 0)
            draft_add(draft, device, &encoding, 1, NULL);
        free(event);
    }
    return error;
}

/* Adds a counter on a PMU, with the terms on top of it. */
static int add_amended(struct device *device, struct encoding encoding, const char *terms,
                       struct draft *draft, struct reason *why)
{
    int error = terms_amend(device, terms, &encoding, why);

    if (error == 0)
        draft_add(draft, device, &encoding, 1, NULL);
    return error;
}

/* A filter that the terms set takes the place of a default one, and is not added to it. */
static struct encoding base_for(const struct draft *from, const struct draft_term *term,
                                const char *terms)
{
    struct encoding bare = term->encoding;

    bare.config1 = 0;

    struct encoding trial = bare;

    return from->needs_filter && terms_amend(term->device, terms, &trial, NULL) == 0 &&
                   trial.config1 != 0
               ? bare
               : term->encoding;
}

/* The kernel takes no terms for a generic event, but sysfs has the PMU's own code for most. */
static int add_generic(const struct draft_term *term, const char *name, const char *terms,
                       struct draft *draft, struct reason *why)
{
    struct list events = {0};
    struct encoding encoding;
    bool found = false;

    if (*terms == '\0') {
        draft_add(draft, term->device, &term->encoding, 1, term->pfm_name);
        return 0;
    }
    (void)terms_list_events(term->device, &events);
    for (size_t i = 0; !found && i < events.count; i++) {
        const char *generic = generic_match(events.items[i]);

        found = generic != NULL && strcmp(generic, name) == 0 &&
                terms_encode_event(term->device, events.items[i], &encoding, NULL) == 0;
    }
    list_free_items(&events);
    if (!found)
        return reason_set(why, PM_ERR_BADSTORE,
                          "the kernel does not say which code %s is on %s, so it takes no terms; "
                          "use a native event",
                          name, term->device->pmu.name);
    return add_amended(term->device, encoding, terms, draft, why);
}

/* Makes `spec` the event `inner` on these of its PMUs, with more terms. */
static int build_on(const struct spec *inner, const char *pmu, const struct list *devices,
                    const char *terms, struct spec *spec, struct reason *why)
{
    const struct draft *from = &inner->draft;
    struct draft *draft = &spec->draft;
    size_t wanted = 0;
    int error = 0;

    for (size_t i = 0; i < from->terms.count; i++)
        wanted += list_contains(devices, ((struct draft_term *)from->terms.items[i])->device);
    if (inner->qualifiers.on != 0 || inner->qualifiers.off != 0 || inner->qualifiers.has_cpus)
        return reason_set(why, PM_ERR_BADSTORE, "modes and CPUs go after the closing slash");
    /* A vendor's name alone is about all cores, even where only one kind has the event. */
    bool narrows = draft->has_cpus && inner->named && name_within(inner->base, VENDOR_PREFIX);

    if (inner->named && *terms == '\0' && wanted == from->terms.count && wanted >= devices->count &&
        !narrows) {
        spec_set_name(spec, inner->base);
        return 0;
    }

    char *name = name_in_small_letters(inner->base);

    spec->base = mem_printf("%s/%s%s%s/", pmu, name, *terms != '\0' ? "," : "", terms);
    free(name);
    draft->event = from->event;
    draft->why = from->why;
    memcpy(draft->unit_name, from->unit_name, sizeof(draft->unit_name));
    for (size_t i = 0; error == 0 && i < from->terms.count; i++) {
        const struct draft_term *term = from->terms.items[i];

        if (list_contains(devices, term->device))
            error = encoding_is_generic(&term->encoding)
                        ? add_generic(term, inner->base, terms, draft, why)
                        : add_amended(term->device, base_for(from, term, terms), terms, draft, why);
    }
    if (from->needs_filter && draft->terms.count > 0 &&
        ((const struct draft_term *)draft->terms.items[0])->encoding.config1 != 0)
        draft->event.error = 0;
    return error;
}

/* 1 if the term is a generic event or one of libpfm4's for these PMUs; else 0 or an error. */
static int read_inner(const char *term, const struct list *devices, struct spec *inner,
                      struct reason *why)
{
    const char *bare = name_after(term, "perf.") != NULL ? name_after(term, "perf.") : term;
    const char *generic = generic_match(bare);
    const char *rest = "";
    int result = 0;

    for (size_t i = 0; generic == NULL && result == 0 && i < devices->count; i++)
        result = spec_read_native_of(devices->items[i], term, inner, why);
    if (result > 0 ||
        (devices->count > 0 && ((struct device *)devices->items[0])->pmu.kind != PMU_CORE))
        return result;
    if (generic == NULL)
        generic = generic_match_cache(term);
    if (generic == NULL && strchr(term, ':') == NULL)
        generic = spec_synonym(term, &rest);
    if (generic == NULL || inner->base != NULL || name_after(generic, "perf.") == NULL)
        return result;
    spec_set_name(inner, generic);
    return inner->draft.terms.count == 0 ||
           encoding_is_generic(&((const struct draft_term *)inner->draft.terms.items[0])->encoding);
}

/* 1 if the term is one of the vendor's events for these PMUs; else `otherwise`. */
static int read_vendor(const char *term, const struct list *devices, struct spec *inner,
                       int otherwise)
{
    for (size_t i = 0; i < devices->count && strchr(term, '=') == NULL; i++) {
        const char *name = vendor_events_match(term, devices->items[i]);

        if (name != NULL) {
            spec_free(inner);
            *inner = (struct spec){0};
            spec_set_name(inner, name);
            return 1;
        }
    }
    return otherwise;
}

/* "cpu/cycles/" and "cpu/L1D.REPLACEMENT,cmask=1/": 1 if a term is such an event, 0 or an error. */
static int read_named_term(const char *pmu, const struct list *devices, const char *terms,
                           struct spec *spec, struct reason *why)
{
    int result = 0;

    for (const char *start = terms; result == 0 && *start != '\0';) {
        const char *end = strchrnul(start, ',');
        const char *next = end + (*end == ',');
        const char *value =
            name_after(start, "event=") != NULL ? name_after(start, "event=") : start;
        char *term = mem_strndup(value, (size_t)(end - value));
        int before = (int)(start - terms) - (start > terms && *next == '\0');
        char *others = mem_printf("%.*s%s", before, terms, next);
        struct spec inner = {0};

        draft_start(&inner.draft, EVENT_NATIVE);
        result = read_inner(term, devices, &inner, why);
        if (result <= 0)
            result = read_vendor(term, devices, &inner, result);
        if (result > 0 && build_on(&inner, pmu, devices, others, spec, why) < 0)
            result = PM_ERR_BADSTORE;
        spec_free(&inner);
        free(others);
        free(term);
        start = next;
    }
    return result;
}

static void start_draft(const char *pmu, const struct list *devices, struct spec *spec)
{
    const struct device *first = devices->count > 0 ? devices->items[0] : NULL;

    draft_free(&spec->draft);
    if (first != NULL && first->pmu.kind == PMU_CORE)
        draft_set_kind(&spec->draft, PMU_CORE, pmu);
}

/* PMU/TERMS/.  What the PMU's own folder in sysfs has comes first. */
static int read_pmu_terms(const char *pmu, const struct list *devices, const char *terms,
                          struct spec *spec, struct reason *why)
{
    const char *listed = find_listed(devices, terms);

    if (listed != NULL) {
        spec_set_name(spec, listed);
        return 0;
    }
    if (*terms == '\0')
        return reason_set(why, PM_ERR_BADSTORE, "there are no terms between the slashes");
    start_draft(pmu, devices, spec);
    if (add_terms(devices, terms, &spec->draft, why) == 0) {
        spec->base = mem_printf("%s/%s/", pmu, terms);
        return 0;
    }
    start_draft(pmu, devices, spec);
    return read_named_term(pmu, devices, terms, spec, why) > 0 ? 0 : PM_ERR_BADSTORE;
}

/* EVENT/TERMS/, which is PMU/EVENT,TERMS/ on the event's own PMU. */
static int read_event_terms(const char *event, const char *terms, struct spec *spec,
                            struct reason *why)
{
    if (*event == '\0' || spec_read_event(event, spec, why) < 0)
        return strpbrk(event, ".:-") != NULL ? PM_ERR_BADSTORE : unknown_pmu(event, why);
    if (*terms == '\0')
        return 0;

    const struct list *found = &spec->draft.terms;
    const struct pmu *first =
        found->count > 0 ? &((struct draft_term *)found->items[0])->device->pmu : NULL;
    enum event_class class = spec->draft.event.class;

    if (first == NULL || class == EVENT_PRESET || class == EVENT_CUSTOM)
        return reason_set(why, PM_ERR_BADSTORE,
                          "%.80s is not one event of a PMU of this host, so it takes no terms",
                          event);

    bool all_cores = first->kind == PMU_CORE && found->count > 1;
    const char *table = strchr(spec->base, '.');
    /* An event of sysfs goes by its own name there. */
    const struct table *own = tables_find(spec->base);
    char *whole =
        mem_printf("%s,%s",
                   own != NULL && own->members.count == 0 && !table_is_mixed(own) && table != NULL
                       ? table + 1
                       : spec->base,
                   terms);
    char *small = name_in_small_letters(whole);
    struct list devices = {0};
    const char *pmu = find_devices(all_cores          ? "cpu"
                                   : found->count > 1 ? first->family
                                                      : first->name,
                                   &devices);

    free(spec->base);
    spec->base = NULL;
    spec->named = false;

    int error = read_pmu_terms(pmu, &devices, small, spec, why);

    list_clear(&devices);
    free(small);
    free(whole);
    return error;
}

int spec_read_terms(const char *text, struct spec *spec, struct reason *why)
{
    char *copy = mem_strdup(text);
    char *rest = copy;
    const char *typed = strsep(&rest, "/");
    char *terms = tidy_terms(strsep(&rest, "/"), spec);
    struct list devices = {0};
    const char *pmu = find_devices(typed, &devices);
    int error = 0;

    if (rest == NULL)
        error = reason_set(why, PM_ERR_BADSTORE, "its closing slash is missing");
    else if (pmu != NULL)
        error = read_pmu_terms(pmu, &devices, terms, spec, why);
    else
        error = read_event_terms(typed, terms, spec, why);
    if (error == 0)
        error = spec_take_qualifiers(spec, rest, why);
    list_clear(&devices);
    free(terms);
    free(copy);
    return error;
}
