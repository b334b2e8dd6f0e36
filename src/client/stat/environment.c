/*
 * pcp(1) sources pcp.env and then becomes this program, so the original is gone.  This undoes what
 * pcp.env does.  Where the user may have had the same before, the parent process decides.
 */
#include "client/stat/environment.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

#define SOURCED "PCP_ENV_DONE=y"

/* Takes `path`. */
static void read_records(struct list *records, char *path, int delimiter)
{
    FILE *file = fopen(path, "re");
    char *record = NULL;
    size_t size = 0;

    while (file != NULL && getdelim(&record, &size, delimiter, file) > 0)
        list_append(records, mem_strndup(record, (size_t)(strchrnul(record, delimiter) - record)));
    if (file != NULL)
        fclose(file);
    free(record);
    free(path);
}

static bool has(const struct list *list, const char *text)
{
    return list_find_text(list, text) < list->count;
}

static const char *variable(const char *name)
{
    return getenv(name) != NULL ? getenv(name) : "";
}

static void read_settings(struct list *settings)
{
    read_records(settings,
                 *variable("PCP_CONF") != '\0' ? mem_strdup(variable("PCP_CONF"))
                                               : mem_printf("%s/etc/pcp.conf", variable("PCP_DIR")),
                 '\n');
    read_records(settings, mem_printf("%s/.pcp/pcp.conf", variable("HOME")), '\n');
    for (size_t i = 0; i < settings->count; i++) {
        char *out = settings->items[i];

        for (const char *in = out; (*out = *in) != '\0'; in++)
            out += *in != '"';
    }
    list_append(settings, mem_strdup(SOURCED));
}

/* What follows `directory` at the head of `path`, or NULL. */
static const char *after_head(const char *path, const char *directory)
{
    size_t length = strlen(directory);

    return length > 0 && strncmp(path, directory, length) == 0 && path[length] == ':'
               ? path + length + 1
               : NULL;
}

/* pcp.env puts each of these in front unless it is there already, the last one first. */
static char *original_path(const char *path, const struct list *parents)
{
    char *shared = mem_printf("%s/bin", variable("PCP_SHARE_DIR"));
    const char *bin = variable("PCP_BIN_DIR");
    const char *const added[] = {variable("PCP_PLATFORM_PATHS"), shared, variable("PCP_BINADM_DIR"),
                                 bin, "/usr/sbin"};
    const char *likeliest = path;
    char *setting = mem_printf("PATH=%s", path);

    for (size_t i = 0; i < COUNT_OF(added) && !has(parents, setting); i++) {
        const char *rest = after_head(path, added[i]);

        if (rest == NULL)
            continue;
        /* People begin their own with /usr/bin, or with /usr/sbin before it. */
        if (likeliest == path && added[i] != bin &&
            (i + 1 < COUNT_OF(added) || after_head(rest, bin) == NULL))
            likeliest = rest;
        path = rest;
        free(setting);
        setting = mem_printf("PATH=%s", path);
    }
    if (!has(parents, setting)) {
        free(setting);
        setting = mem_printf("PATH=%s", likeliest);
    }
    free(shared);
    return setting;
}

struct list environment_of_caller(void)
{
    struct list original = {0};
    struct list parents = {0};
    struct list settings = {0};
    bool through_pcp = getenv("PCP_ENV_DONE") != NULL;

    if (through_pcp) {
        read_records(&parents, mem_printf("/proc/%d/environ", (int)getppid()), '\0');
        read_settings(&settings);
    }
    for (char **each = environ; *each != NULL; each++) {
        if (through_pcp && text_after(*each, "PATH=") != NULL)
            list_append(&original, original_path(*each + strlen("PATH="), &parents));
        else if (!has(&settings, *each) || has(&parents, *each))
            list_append(&original, mem_strdup(*each));
    }
    list_append(&original, NULL);
    list_free_items(&parents);
    list_free_items(&settings);
    return original;
}
