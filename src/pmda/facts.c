#include "pmda/facts.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "event/catalog.h"
#include "event/ids.h"
#include "event/library.h"
#include "event/pfm_tables.h"

uint64_t facts_auto_enable(void)
{
    return core.auto_enable;
}

uint64_t facts_multiplex(void)
{
    return env.multiplex;
}

uint64_t facts_counters(void)
{
    return catalog_summary()->counters;
}

char *facts_papi_version(void)
{
    return mem_strdup(library_papi_version());
}

/* libpfm4 calls itself 4.0 in every release, so their files' names tell more than they do. */
static int add_library(struct dl_phdr_info *object, size_t size, void *out)
{
    char *path = fnmatch("*/lib@(pcp|papi|pfm|bpf).so*", object->dlpi_name, FNM_EXTMATCH) == 0
                     ? realpath(object->dlpi_name, NULL)
                     : NULL;

    (void)size;
    if (path != NULL)
        buffer_printf(out, " %s", strrchr(path, '/') + 1);
    free(path);
    return 0;
}

char *facts_libraries(void)
{
    struct buffer out = {0};

    buffer_printf(&out, "pmdapapi-%s", VERSION);
    (void)dl_iterate_phdr(add_library, &out);
    return out.text;
}

char *facts_libpfm(void)
{
    return pfm_tables_present_pmus();
}

static void add_portable_name(const struct listing *listing, void *context)
{
    struct buffer *out = context;

    if (listing->class != EVENT_CUSTOM)
        buffer_printf(out, "%s%s", out->length ? " " : "", listing->name);
}

char *facts_events(void)
{
    struct buffer out = {0};

    catalog_walk("", 0, add_portable_name, &out);
    return out.text;
}

char *facts_missing(void)
{
    struct buffer out = {0};

    for (uint32_t id = CATALOG_FIRST_ID; id < FIRST_TEMPORARY_ID; id++) {
        const struct event *event = catalog_event(id, MODE_ALL);

        if (event != NULL && event->id == id && event->error < 0)
            buffer_printf(&out, "%s\t%s\n", event->name, event->reason);
    }
    return out.text;
}

char *facts_pmus(void)
{
    struct buffer out = {0};

    for (size_t i = 0; i < catalog_pmu_count(); i++)
        buffer_printf(&out, "%s%s", i ? " " : "", catalog_pmu(i)->name);
    return out.text;
}

char *facts_tables(void)
{
    return mem_strdup(catalog_summary()->tables);
}

char *facts_preset_source(void)
{
    return mem_strdup(catalog_summary()->preset_source);
}

char *facts_vendor_source(void)
{
    return mem_strdup(catalog_vendor_source());
}

char *facts_no_hardware(void)
{
    const struct catalog_summary *summary = catalog_summary();

    return mem_strdup(summary->no_counting[0] != '\0' ? summary->no_counting
                                                      : summary->no_hardware);
}

char *facts_cgroups_left_out(void)
{
    struct reason which;

    if (cgroups_refresh(&which) == 0)
        (void)cgroups_left_out(&which);
    return mem_strdup(which.text);
}

uint64_t facts_clients(void)
{
    return sessions_count();
}
