
#include "core/hold.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <pcp/pmapi.h>

#include "base/clock.h"
#include "base/memory.h"

enum {
    HOLD_LIMIT = 1024
};

static struct list holds;

uint64_t holds_expire(void)
{
    uint64_t now = clock_now();
    uint64_t next = NEVER;

    for (size_t i = holds.count; i-- > 0;) {
        struct hold *hold = holds.items[i];

        if (hold->until > now) {
            next = hold->until < next ? hold->until : next;
        } else {
            list_remove_at(&holds, i);
            free(hold);
        }
    }
    return next;
}

int hold_set(const char *name, uint64_t until, struct reason *why)
{
    struct hold *hold = NULL;

    if (strlen(name) >= sizeof(hold->name) || strchr(name, '\n') != NULL)
        return reason_set(why, PM_ERR_BADSTORE,
                          "the name of a suspension is one line of at most %zu bytes",
                          sizeof(hold->name) - 1);
    for (size_t i = 0; hold == NULL && i < holds.count; i++) {
        if (strcmp(((struct hold *)holds.items[i])->name, name) == 0)
            hold = holds.items[i];
    }
    if (hold == NULL && holds.count >= HOLD_LIMIT)
        return reason_set(why, PM_ERR_BADSTORE, "there are %d suspensions already", HOLD_LIMIT);
    if (hold == NULL && until == 0)
        return 0;
    if (hold == NULL) {
        hold = mem_alloc(1, sizeof(*hold));
        (void)snprintf(hold->name, sizeof(hold->name), "%s", name);
        list_append(&holds, hold);
    }
    hold->until = until;
    (void)holds_expire();
    return 0;
}

int hold_store(char *entry, struct reason *why)
{
    char *equals = strrchr(entry, '=');
    const char *digits = equals != NULL ? equals + 1 : entry;
    size_t length = strspn(digits, "0123456789");

    if (length == 0 || length > 9 || digits[length] != '\0')
        return reason_set(why, PM_ERR_BADSTORE,
                          "\"%s\" is not [NAME=]SECONDS, with a whole number of up to 9 digits",
                          entry);

    uint64_t seconds = strtoull(digits, NULL, 10);

    *(equals != NULL ? equals : entry) = '\0';
    return hold_set(entry, seconds ? clock_now() + seconds * SECOND : 0, why);
}

bool holds_in_force(struct reason *why)
{
    const struct hold *last = NULL;

    for (size_t i = 0; why != NULL && i < holds.count; i++) {
        const struct hold *hold = holds.items[i];

        last = last == NULL || hold->until > last->until ? hold : last;
    }
    if (last != NULL) {
        uint64_t left = last->until > clock_now() ? last->until - clock_now() : 0;

        (void)reason_set(why, 0, "suspended by papi.control.suspend (as \"%s\") for %llu s more",
                         last->name, (unsigned long long)((left + SECOND - 1) / SECOND));
    }
    return holds.count > 0;
}

const struct list *holds_all(void)
{
    return &holds;
}

void holds_finish(void)
{
    list_free_items(&holds);
}
