/* The config's list of events: checking it, and enabling it in as many steps as that takes. */
#ifndef CORE_CONFIGURED_H
#define CORE_CONFIGURED_H

#include "base/config.h"

/*
 * Checks what the parser could not, from the entry `*next` on.  0 if all is right, 1 if the
 * deadline came first, or the first error, with its file and line.
 */
int configured_check(const struct config *config, size_t *next, struct reason *why);

typedef void configured_visitor(const struct config_entry *entry, const char *reason);
/* Visits the events of the list that this host cannot count. */
void configured_each_uncountable(const struct config *config, configured_visitor *visit);

/* The config in force has been replaced. */
void configured_begin(void);
/*
 * Enables its events in place of those of the config before it, until the deadline.  True once
 * that is done.  Without `probe` the kernel is asked about them when they start.
 */
bool configured_continue(bool probe);
void configured_finish(void);

#endif
