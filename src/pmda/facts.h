/*
 * The values of fixed metrics that take some working out.  Text is to free(), and NULL is the
 * empty string.  None of them starts a counter.
 */
#ifndef PMDA_FACTS_H
#define PMDA_FACTS_H

#include "pmda/fixed.h"

uint64_t facts_auto_enable(void);
uint64_t facts_multiplex(void);

uint64_t facts_counters(void);
char *facts_papi_version(void);
char *facts_libraries(void);
char *facts_libpfm(void);
char *facts_events(void);
char *facts_missing(void);
char *facts_pmus(void);
char *facts_tables(void);
char *facts_preset_source(void);
char *facts_vendor_source(void);
char *facts_no_hardware(void);
char *facts_cgroups_left_out(void);

uint64_t facts_clients(void);

#endif
