/*
 * The file is "hwpapi-enabled 1 BOOT_ID", then lines of "hold UNTIL NAME", with UNTIL on the
 * monotonic clock, and of "SCOPE SET EVENT".
 */
#include "demand/saved.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/statefile.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "demand/control.h"
#include "demand/demand.h"
#include "demand/suspend.h"
#include "demand/topic.h"
#include "host/kernel.h"

#define FILE_NAME "enabled"
#define HEADER "hwpapi-enabled 1 %s\n"

void saved_write(void)
{
    const struct list *holds = suspend_holds();
    const struct list *topics = topics_all();
    struct buffer out = {0};
    struct reason why;

    if (demand.state_directory == NULL || !demand.background)
        return;
    buffer_printf(&out, HEADER, kernel_boot_id());
    for (size_t i = 0; i < holds->count; i++) {
        const struct hold *hold = holds->items[i];

        buffer_printf(&out, "hold %" PRIu64 " %s\n", hold->until, hold->name);
    }
    for (size_t i = 0; i < topics->count; i++) {
        const struct topic *topic = topics->items[i];

        if (topic->enabled & ENABLED_BY_STORE)
            buffer_printf(&out, "%s %" PRIu32 " %s\n", scope_name(topic->scope), topic->set,
                          topic->event->name);
    }
    if (statefile_write(demand.state_directory, FILE_NAME, out.text, out.length, &why) < 0) {
        char *path = mem_printf("%s/" FILE_NAME, demand.state_directory);

        /* The old file would bring back events that have been disabled since. */
        (void)unlink(path);
        free(path);
        log_warning("enabled events will not survive a restart: %s", why.text);
    }
    free(out.text);
}

static int restore_event(enum scope scope, uint32_t set, const char *name, struct reason *why)
{
    struct list events = {0};
    int error = catalog_parse(name, CATALOG_FIND, &events, why);

    if (error == 0) {
        struct topic *topic = topic_of(scope, events.items[0]);

        topic->set = set != 0 ? set : topic->set;
        error = control_enable_topic(topic, ENABLED_BY_STORE, why);
    }
    list_clear(&events);
    return error;
}

/* `sets` maps the file's set numbers to this run's. */
static int restore_line(char *line, struct map *sets, struct reason *why)
{
    char *rest = strchr(line, ' ');
    uint64_t number = rest != NULL ? strtoull(rest, &rest, 10) : 0;

    if (rest == NULL || *rest++ != ' ')
        return reason_set(why, -EINVAL, "the line is damaged");
    if (strncmp(line, "hold ", 5) == 0)
        return suspend_hold(rest, number, why);
    if (number != 0 && map_get(sets, number) == NULL) {
        uint32_t *set = mem_alloc(1, sizeof(*set));

        *set = control_new_set();
        map_put(sets, number, set);
    }
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
        if (strncmp(line, scope_name(scope), strlen(scope_name(scope))) == 0)
            return restore_event(scope, number ? *(uint32_t *)map_get(sets, number) : 0, rest, why);
    }
    return reason_set(why, -EINVAL, "the line is damaged");
}

void saved_restore(void)
{
    char *header = mem_printf(HEADER, kernel_boot_id());
    char *text = NULL;
    char *position = NULL;
    struct map sets = {0};
    struct reason why;
    int error = statefile_read(demand.state_directory, FILE_NAME, &text, NULL, &why);

    if (error < 0 && error != -ENOENT)
        log_warning("cannot restore the enabled events: %s", why.text);
    if (error >= 0 && kernel_boot_id()[0] != '\0' && strncmp(text, header, strlen(header)) == 0) {
        for (char *line = strtok_r(text + strlen(header), "\n", &position); line != NULL;
             line = strtok_r(NULL, "\n", &position)) {
            if (restore_line(line, &sets, &why) < 0)
                log_warning("%s/" FILE_NAME ": %s: %s", demand.state_directory, line, why.text);
        }
    }
    for (size_t i = 0; i < sets.capacity; i++)
        free(sets.slots[i].value);
    map_clear(&sets);
    free(text);
    free(header);
}
