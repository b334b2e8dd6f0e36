#include "catalog/spec_perf.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <pcp/pmapi.h>

#include "base/memory.h"
#include "catalog/names.h"
#include "catalog/sysfs_tables.h"
#include "catalog/terms.h"

enum {
    RAW_DIGITS = 16
};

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

/* The terms in small letters and without name=, which becomes the spec's label.  To free(). */
static char *tidy_terms(char *terms, struct spec *spec)
{
    struct buffer tidy = {0};

    buffer_printf(&tidy, "%s", "");
    for (char *term = strsep(&terms, ", "); term != NULL; term = strsep(&terms, ", ")) {
        if (name_after(term, "name=") != NULL && spec->label == NULL)
            spec->label = mem_strdup(name_after(term, "name="));
        else if (*term != '\0')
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
        struct counter counter;
        char *event = NULL;

        error = terms_encode(device, terms, &counter, &event, why);
        if (error == 0 && event != NULL && i == 0)
            sysfs_read_notes(device, event, draft);
        if (error == 0 && device->pmu.kind == PMU_UNCORE)
            draft_add_each(draft, devices, &counter, 1, NULL);
        else if (error == 0)
            draft_add(draft, device, &counter, 1, NULL);
        free(event);
    }
    return error;
}

static int read_terms(const char *typed, const char *terms, struct spec *spec, struct reason *why)
{
    struct list devices = {0};
    const char *pmu = find_devices(typed, &devices);
    const char *listed = find_listed(&devices, terms);
    int error = 0;

    if (pmu == NULL) {
        error = unknown_pmu(typed, why);
    } else if (listed != NULL) {
        spec_set_name(spec, listed);
    } else if (*terms == '\0') {
        error = reason_set(why, PM_ERR_BADSTORE, "there are no terms between the slashes");
    } else {
        spec->base = mem_printf("%s/%s/", pmu, terms);
        error = add_terms(&devices, terms, &spec->draft, why);
    }
    list_clear(&devices);
    return error;
}

int spec_read_terms(const char *text, struct spec *spec, struct reason *why)
{
    if (strchr(text, '/') == NULL)
        return 0;

    char *copy = mem_strdup(text);
    char *rest = copy;
    const char *pmu = strsep(&rest, "/");
    char *terms = tidy_terms(strsep(&rest, "/"), spec);
    int error = rest == NULL ? reason_set(why, PM_ERR_BADSTORE, "its closing slash is missing")
                             : read_terms(pmu, terms, spec, why);

    if (error == 0)
        error = spec_take_qualifiers(spec, rest, why);
    free(terms);
    free(copy);
    return error < 0 ? error : 1;
}

int spec_read_raw(const char *text, struct spec *spec, struct reason *why)
{
    if (name_after(text, "perf_raw::") != NULL)
        text = name_after(text, "perf_raw::");

    const char *digits = name_after(text, name_after(text, "r0x") != NULL ? "r0x" : "r");
    size_t count = digits != NULL ? strspn(digits, "0123456789abcdefABCDEF") : 0;

    if (count == 0 || (digits[count] != '\0' && digits[count] != ':'))
        return 0;
    if (count > RAW_DIGITS)
        return reason_set(why, PM_ERR_BADSTORE, "a raw event has at most %d digits", RAW_DIGITS);

    const struct counter counter = {.config = strtoull(digits, NULL, 16)};
    int error = spec_take_qualifiers(spec, digits + count, why);

    spec->base = mem_printf("r%" PRIx64, counter.config);
    draft_need_cores(&spec->draft);
    draft_add_each(&spec->draft, devices_cores(), &counter, 1, NULL);
    return error < 0 ? error : 1;
}
