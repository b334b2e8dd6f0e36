/*
 * The life of the PAPI and libpfm4 libraries.  Start them while still root: PAPI drops the
 * kernel domain for anybody else, whatever their capabilities.
 */
#ifndef EVENT_LIBRARY_H
#define EVENT_LIBRARY_H

#include <stdbool.h>

#include "base/log.h"

/* Never fails.  Afterwards libpfm4 is initialised, even where PAPI has switched itself off. */
void library_start(void);
void library_finish(void);
/* True if PAPI's perf_event component is on, so that PAPI's calls know this CPU's presets. */
bool library_papi_on(struct reason *why_not);
/* The running PAPI's version, such as "7.0.0.0". */
const char *library_papi_version(void);

#endif
