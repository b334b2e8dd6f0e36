/*
 * The syntax of one event, as people type it for PCP, PAPI, libpfm4 or perf.  Parsing defines
 * nothing and keeps no id.
 */
#ifndef EVENT_SPEC_PARSE_H
#define EVENT_SPEC_PARSE_H

#include "event/spec.h"

/* PM_ERR_BADSTORE names the wrong part.  Call spec_free() either way. */
int spec_parse(const char *text, struct spec *spec, struct reason *why);
/* As lookup_draft(), for a custom event too. */
void spec_draft(const char *name, struct draft *draft);
/* The same for the event that `definition` gives that name. */
void spec_draft_defined(const char *name, const char *definition, struct draft *draft);

#endif
