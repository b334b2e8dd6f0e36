/* From an exact name to its id and to its draft, whichever kind of event it is. */
#ifndef EVENT_LOOKUP_H
#define EVENT_LOOKUP_H

#include <stdint.h>

#include "event/draft.h"

void lookup_start(void);
void lookup_finish(void);

/* The name of a preset, a portable name or a generic event; NULL for any other id. */
const char *lookup_fixed_name(uint32_t id);
/* Whether catalog_id() would leave the id map as it is. */
bool lookup_has_id(const char *name);
/* Not of a custom event.  A name that means nothing here any more gives a draft that says so. */
void lookup_draft(const char *name, struct draft *draft);

#endif
