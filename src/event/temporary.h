/*
 * Temporary events, "temporary.e12": a spec under an id that is only lent, while clients that have
 * asked for it stay connected.  Nothing of them is written down or listed.
 */
#ifndef EVENT_TEMPORARY_H
#define EVENT_TEMPORARY_H

#include <stdbool.h>
#include <stdint.h>

#include "base/log.h"

#define TEMPORARY_PREFIX "temporary"

struct temporary {
    char *name;
    char *definition;
    char *group;     /* the entry that has it between braces, or "" */
    uint32_t braces; /* the same for all events of that entry, and unlike a store's; else 0 */
};

/* The id of the event that is defined so, or else a free one.  -ENOSPC if there is none. */
int temporary_define(const char *definition, const char *group, uint32_t *id, struct reason *why);
/* NULL for any other id. */
const struct temporary *temporary_by_id(uint32_t id);
/* 0 for any other name. */
uint32_t temporary_by_name(const char *name);
/* Through catalog_forget(). */
void temporary_free(uint32_t id);

#endif
