#include "event/temporary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "event/ids.h"

enum {
    TEMPORARY_COUNT = FIRST_MAPPED_ID - FIRST_TEMPORARY_ID
};

static struct temporary *slots[TEMPORARY_COUNT];
/* Slots are taken in turn, so that what is still known of an id is seldom of another event. */
static uint32_t next_slot;
static uint32_t groups;

int temporary_define(const char *definition, const char *group, uint32_t *id, struct reason *why)
{
    uint32_t braces = 0;
    uint32_t vacant = TEMPORARY_COUNT;

    for (uint32_t i = 0; i < TEMPORARY_COUNT; i++) {
        uint32_t slot = (next_slot + i) % TEMPORARY_COUNT;

        if (slots[slot] == NULL && vacant == TEMPORARY_COUNT)
            vacant = slot;
        if (slots[slot] == NULL || strcmp(slots[slot]->group, group) != 0)
            continue;
        braces = slots[slot]->braces;
        *id = FIRST_TEMPORARY_ID + slot;
        if (strcmp(slots[slot]->definition, definition) == 0)
            return 0;
    }
    if (vacant == TEMPORARY_COUNT)
        return reason_set(why, -ENOSPC, "%d temporary events are in use, which is the limit",
                          TEMPORARY_COUNT);
    if (braces == 0 && *group != '\0')
        braces = ++groups | 1U << 31;
    slots[vacant] = mem_alloc(1, sizeof(struct temporary));
    *slots[vacant] = (struct temporary){mem_printf(TEMPORARY_PREFIX ".e%u", vacant),
                                        mem_strdup(definition), mem_strdup(group), braces};
    next_slot = vacant + 1;
    *id = FIRST_TEMPORARY_ID + vacant;
    return 0;
}

const struct temporary *temporary_by_id(uint32_t id)
{
    return id >= FIRST_TEMPORARY_ID && id < FIRST_MAPPED_ID ? slots[id - FIRST_TEMPORARY_ID] : NULL;
}

uint32_t temporary_by_name(const char *name)
{
    const char *number = text_after(name, TEMPORARY_PREFIX ".e");
    uint32_t id = number != NULL ? FIRST_TEMPORARY_ID + (uint32_t)strtoul(number, NULL, 10) : 0;

    return temporary_by_id(id) != NULL && strcmp(temporary_by_id(id)->name, name) == 0 ? id : 0;
}

void temporary_free(uint32_t id)
{
    struct temporary **slot = &slots[id - FIRST_TEMPORARY_ID];

    free((*slot)->name);
    free((*slot)->definition);
    free((*slot)->group);
    free(*slot);
    *slot = NULL;
}
