/* The ranges of ids.  Archives hold these numbers, so they must never change. */
#ifndef EVENT_IDS_H
#define EVENT_IDS_H

#include "event/catalog.h"

enum {
    FIRST_PRESET_ID = CATALOG_FIRST_ID,
    FIRST_PORTABLE_ID = 1280,
    FIRST_GENERIC_ID = 2048,
    FIRST_TEMPORARY_ID = 3072,                          /* lent for a while; no archive has them */
    FIRST_MAPPED_ID = 4096,                             /* the id map gives out these, up to */
    FIRST_TWIN_ID = CATALOG_ID_LIMIT - FIRST_MAPPED_ID, /* the twins of the ids below it */
};

/* NULL if the id is no preset's. */
const char *preset_name(uint32_t id);

#endif
