/* An entry's members: the events between its braces, or the tracepoints that its pattern fits. */
#ifndef EVENT_MEMBERS_H
#define EVENT_MEMBERS_H

#include "base/list.h"
#include "base/log.h"

/*
 * Appends each member's text, to free(), with the qualifiers that the entry has for all of them.
 * Any other entry is its own member.  PM_ERR_BADSTORE for a wrong entry.
 */
int members_of(const char *entry, struct list *members, struct reason *why);
/* The SPEC of a member NAME=SPEC, with the NAME to free() in `*label`; else all of it, and NULL. */
const char *member_take_label(const char *member, char **label);

#endif
