#include "event/library.h"

#include <stdio.h>
#include <string.h>

#include <papi.h>
#include <perfmon/pfmlib.h>

static bool started;
static bool papi_on;
static struct reason papi_off;

static bool find_component(void)
{
    int index = PAPI_get_component_index("perf_event");
    const PAPI_component_info_t *info = index < 0 ? NULL : PAPI_get_component_info(index);

    if (info == NULL || info->disabled) {
        (void)reason_set(&papi_off, 0, "PAPI has switched its perf_event component off: %s",
                         info != NULL ? info->disabled_reason : "it was built without one");
        return false;
    }
    /*
     * PAPI 7.0 reads even a set that is attached to another CPU with rdpmc, and so gets the
     * calling CPU's counter.  It has no switch for that but this flag, which it tests at each use.
     */
    ((PAPI_component_info_t *)info)->fast_counter_read = 0;
    return true;
}

/*
 * PAPI_library_init() starts every component that PAPI was built with.  Some load a vendor's
 * libraries or probe devices, and "pcp" connects to the pmcd that is waiting for this agent.
 * A disabled one is left out of PAPI_shutdown() too.
 */
static void disable_other_components(void)
{
    for (int i = 0; i < PAPI_num_components(); i++) {
        if (strcmp(PAPI_get_component_info(i)->name, "perf_event") != 0)
            (void)PAPI_disable_component(i);
    }
}

void library_start(void)
{
    disable_other_components();

    int version = PAPI_library_init(PAPI_VER_CURRENT);

    started = version == PAPI_VER_CURRENT;
    if (started)
        papi_on = find_component();
    else
        (void)reason_set(&papi_off, 0, "PAPI did not start: %s",
                         version < 0 ? PAPI_strerror(version) : "its version is not the header's");

    int status = pfm_initialize();

    if (status != PFM_SUCCESS)
        log_warning("libpfm4 did not start, so its events are missing: %s", pfm_strerror(status));
}

void library_finish(void)
{
    if (started)
        PAPI_shutdown();
    pfm_terminate();
    started = papi_on = false;
}

bool library_papi_on(struct reason *why_not)
{
    if (!papi_on && why_not != NULL)
        *why_not = papi_off;
    return papi_on;
}

const char *library_papi_version(void)
{
    static char text[32];
    int running = started ? PAPI_get_opt(PAPI_LIB_VERSION, NULL) : 0;
    unsigned version = running > 0 ? (unsigned)running : (unsigned)PAPI_VERSION;

    (void)snprintf(text, sizeof(text), "%u.%u.%u.%u", PAPI_VERSION_MAJOR(version),
                   PAPI_VERSION_MINOR(version), PAPI_VERSION_REVISION(version),
                   PAPI_VERSION_INCREMENT(version));
    return text;
}
