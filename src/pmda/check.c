#include "pmda/check.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "core/configured.h"
#include "event/catalog.h"
#include "event/library.h"
#include "event/tracepoints.h"
#include "host/kernel.h"
#include "metric/metrics.h"
#include "pmda/facts.h"

static void say(const char *heading, const char *text)
{
    (void)printf("%-16s %s\n", heading, text != NULL && text[0] != '\0' ? text : "none");
}

static void say_and_free(const char *heading, char *text)
{
    say(heading, text);
    free(text);
}

static char *list_entries(const struct list *entries)
{
    struct buffer out = {0};

    for (size_t i = 0; i < entries->count; i++)
        buffer_printf(&out, "%s%s", i ? " " : "",
                      ((const struct config_entry *)entries->items[i])->text);

    char *escaped = text_escaped(out.text != NULL ? out.text : "", "");

    free(out.text);
    return escaped;
}

static char *list_rights(unsigned rights)
{
    static const char *const words[] = {"read",          "start",         "read_cgroups",
                                        "start_cgroups", "own_processes", "all_processes",
                                        "control",       "components",    "start_tasks"};
    struct buffer out = {0};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (rights & 1U << i)
            buffer_printf(&out, "%s%s", out.length ? " " : "", words[i]);
    }
    return out.text;
}

static void describe_config(const struct config *config)
{
    static const char *const engines[] = {"auto", "papi", "perf"};

    say_and_free(
        "settings:",
        mem_printf("engine %s, auto_enable %u s, multiplex %s, min_coverage %g%%, cache_age %g ms",
                   engines[config->engine], config->auto_enable, config->multiplex ? "on" : "off",
                   config->min_coverage * 100, (double)config->cache_age / 1e6));
    say_and_free("cpus:", config->cpus_given ? cpuset_format(&config->cpus) : mem_strdup("all"));
    say_and_free("enabled:", list_entries(&config->enable));
    say_and_free("pcp may:", list_rights(config->pcp_rights));
    say_and_free("users may:", list_rights(config->user_rights));
    say_and_free("remote may:", list_rights(config->remote_rights));
}

static void describe_host(void)
{
    const struct catalog_summary *summary = catalog_summary();
    struct reason off;
    bool papi = library_papi_on(&off);

    say_and_free("kernel:", mem_printf("perf_event_paranoid %d, NMI watchdog %s", kernel_paranoid(),
                                       kernel_nmi_watchdog() ? "on (it holds a counter)" : "off"));
    say_and_free("PAPI:", mem_printf("%s; %s", library_papi_version(),
                                     papi ? "its perf_event component is on" : off.text));
    say_and_free("counters:", mem_printf("%u", summary->counters));
    say_and_free("PMUs:", facts_pmus());
    say("presets:", summary->preset_source);
    say_and_free("countable:", facts_events());
    say("native tables:", summary->tables);
    say("vendor tables:", catalog_vendor_source());
    if (summary->no_guests[0] != '\0')
        say_and_free("guests:", mem_printf("not counted: %s", summary->no_guests));
    if (summary->no_counting[0] != '\0')
        say("in the way:", summary->no_counting);
    else if (summary->no_hardware[0] != '\0')
        say("in the way:", summary->no_hardware);
    if (summary->no_counting[0] != '\0' && geteuid() != 0)
        say("note:", "the agent starts as root, so check as root to see what it can count");
}

static void describe_sources(void)
{
    env.background = true;
    for (size_t i = 0; sources[i] != NULL; i++) {
        const char *heading = NULL;

        if (sources[i]->describe == NULL)
            continue;
        sources[i]->init();

        char *text = sources[i]->describe(&heading);

        say_and_free(heading, text);
    }
}

/* False if one of the administrator's is wrong.  It may be meant for another CPU, though. */
static bool describe_metrics(void)
{
    const struct list *entries = &metrics_now()->all;
    size_t served = 0;
    bool right = true;

    for (size_t i = 0; i < entries->count; i++) {
        const struct metric_entry *entry = entries->items[i];

        served += entry->def->formula != NULL;
        if (entry->origin != ORIGIN_USER || entry->def->formula != NULL)
            continue;
        if (entry->choices.count > 0)
            say("cannot count:", entry->def->reason);
        else
            (void)fprintf(stderr, "pmdapapi: %s\n", entry->def->reason);
        right &= entry->choices.count > 0;
    }
    say_and_free("metrics:",
                 mem_printf("%zu of %zu have their events here", served, entries->count));
    return right;
}

static void say_uncountable(const struct config_entry *entry, const char *reason)
{
    (void)printf("%-16s %s:%d: %s\n", "cannot count:", entry->path, entry->line, reason);
}

int check_host(const struct agent_options *options)
{
    char *path = agent_config_path(options);
    struct config config;
    struct reason why;
    int loaded = config_load(&config, path, options->config != NULL, &why);

    library_start();
    (void)tracepoints_load(NULL);
    env.config = &config;
    providers_start(providers);
    catalog_start(NULL);
    catalog_set_tables(config.tables);
    metrics_start(path);

    int error = loaded < 0 ? loaded : configured_check(&config, &(size_t){0}, &why);

    if (error < 0) {
        (void)fprintf(stderr, "pmdapapi: %s\n", why.text);
    } else {
        say_and_free("config:",
                     mem_printf("%s %s", path,
                                access(path, F_OK) == 0 ? "is valid"
                                                        : "does not exist, so the defaults hold"));
        if (config.fleet_path != NULL)
            say("profile:", config.fleet_path);
        describe_config(&config);
        describe_host();
        error = describe_metrics() ? 0 : -1;
        describe_sources();
        configured_each_uncountable(&config, say_uncountable);
    }
    if (loaded == 0)
        config_free(&config);
    env.config = NULL;
    metrics_finish();
    catalog_finish();
    library_finish();
    free(path);
    return error < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
