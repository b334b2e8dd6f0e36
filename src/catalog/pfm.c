#include "catalog/pfm.h"

#include <stdlib.h>
#include <string.h>

#include <pcp/pmapi.h>
#include <perfmon/pfmlib_perf_event.h>

#include "base/memory.h"
#include "base/text.h"
#include "catalog/devices.h"
#include "catalog/names.h"

/* With the exclusions as libpfm4 sets them.  `full` may be NULL. */
static int encode(const char *text, struct counter *counter, char **full)
{
    struct perf_event_attr attr = {.size = sizeof(attr)};
    pfm_perf_encode_arg_t arg = {.attr = &attr, .fstr = full, .size = sizeof(arg)};
    int result = pfm_get_os_event_encoding(text, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &arg);

    if (result != PFM_SUCCESS)
        return result;

    /* Where the core PMU has a type of its own, as on Arm, "raw" is another name for it. */
    const struct device *device = devices_of_type(attr.type);

    *counter = (struct counter){
        .type = device != NULL ? device->type : attr.type,
        .config = attr.config,
        .config1 = attr.config1,
        .config2 = attr.config2,
        .exclude = (attr.exclude_user ? EXCLUDE_USER : 0U) |
                   (attr.exclude_kernel ? EXCLUDE_KERNEL : 0U) |
                   (attr.exclude_hv ? EXCLUDE_HV : 0U) | (attr.exclude_host ? EXCLUDE_HOST : 0U) |
                   (attr.exclude_guest ? EXCLUDE_GUEST : 0U),
    };
    return PFM_SUCCESS;
}

static bool says_nothing(const char *word)
{
    static const char *const modes[] = {"u=", "k=", "h=", "mg=", "mh="};
    const char *value = strchr(word, '=');

    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (name_after(word, modes[i]) != NULL)
            return true;
    }
    return value != NULL && strcmp(value, "=0") == 0;
}

/* It cuts `full` up. */
static char *shorten(char *full)
{
    struct buffer name = {0};

    buffer_printf(&name, "%s", strsep(&full, ":"));
    for (const char *word = strsep(&full, ":"); word != NULL; word = strsep(&full, ":")) {
        if (!says_nothing(word))
            buffer_printf(&name, ":%s", word);
    }
    return name.text;
}

int pfm_encode(const char *text, struct counter *counter, char **name, struct reason *why)
{
    char *full = NULL;
    int result = encode(text, counter, name != NULL ? &full : NULL);

    if (result != PFM_SUCCESS) {
        free(full);
        return reason_set(why, PM_ERR_BADSTORE, "libpfm4 cannot encode %.200s: %s", text,
                          pfm_strerror(result));
    }
    counter->exclude &= EXCLUDE_USER | EXCLUDE_KERNEL;
    if (counter->exclude != 0)
        counter->exclude |= EXCLUDE_HV;
    if (name != NULL)
        *name = full != NULL ? shorten(full) : mem_strdup("");
    free(full);
    return 0;
}

/* Encodes `name` with the modes that the PAPI engine adds. */
static bool encode_as_papi(const char *name, uint32_t exclude, struct counter *counter)
{
    char *text = mem_printf("%s:u=%d:k=%d", name, (exclude & EXCLUDE_USER) == 0,
                            (exclude & EXCLUDE_KERNEL) == 0);
    int result = encode(text, counter, NULL);

    free(text);
    return result == PFM_SUCCESS;
}

char *pfm_papi_name(const char *name, const struct counter *counter)
{
    uint32_t exclude = counter->exclude;
    struct counter encoded = {0};

    if (*name == '\0' || devices_cores()->count > 1)
        return NULL;

    /* Unless told otherwise, libpfm4 leaves out guests and, where there is one, the hypervisor. */
    char *text = mem_printf("%s:mg=%d:mh=%d:h=%d", name, (exclude & EXCLUDE_GUEST) == 0,
                            (exclude & EXCLUDE_HOST) == 0, (exclude & EXCLUDE_HV) == 0);
    bool encodes = encode_as_papi(text, exclude, &encoded);

    if (!encodes) {
        /* It has no :h for a PMU on which that flag has no effect. */
        *strrchr(text, ':') = '\0';
        encodes = encode_as_papi(text, exclude, &encoded);
        encoded.exclude = (encoded.exclude & ~(uint32_t)EXCLUDE_HV) | (exclude & EXCLUDE_HV);
    }
    if (encodes && counter_equal(&encoded, counter))
        return text;
    free(text);
    return NULL;
}
