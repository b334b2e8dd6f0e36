/*
 * Where a driver would open an event and count nothing or something else, or opens it only when
 * asked in its own way.  A core PMU must have been measured.
 */
#ifndef EVENT_QUIRKS_H
#define EVENT_QUIRKS_H

#include "event/draft.h"

/* 0; or -EOPNOTSUPP and why, if its values would be wrong.  It opens nothing. */
int quirks_check(const struct device *device, const struct encoding *encoding, struct reason *why);
/* The same for a term of a draft, which it first changes to suit the driver. */
int quirks_apply(struct draft *draft, struct draft_term *term);
/* Why core events leave out virtual machines, or "". */
const char *quirks_guests(void);
/* Whether a task's count of it can tell of other tasks, or of the kernel. */
bool quirks_shows_others(const struct draft_term *term);

#endif
