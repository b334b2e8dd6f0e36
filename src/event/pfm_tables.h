/* libpfm4's tables, this host's and all others, with the boxes of one kind folded into one. */
#ifndef EVENT_PFM_TABLES_H
#define EVENT_PFM_TABLES_H

#include <stdbool.h>

#include "event/names.h"
#include "event/tables.h"

/* One PMU of libpfm4's. */
struct pfm_member {
    int first_event;
    bool present;
    char name[]; /* "skx_unc_imc3" */
};

void pfm_tables_add(void);
/* libpfm4's own names for the PMUs that it finds here, between spaces.  To free(). */
char *pfm_tables_present_pmus(void);
/* After devices_rescan(). */
void pfm_tables_rescan(void);
/* The table for a kind of core, or for this CPU if `core` is NULL; or NULL. */
const char *pfm_core_table_name(const struct device *core);
/* False for a table of sysfs too. */
bool pfm_table_is_present(const struct table *table);

/*
 * Drafts `source`, "INST_RETIRED:ANY_P:c=1", which is the event of `native` with other umasks or
 * modifiers; on one box if `box` is not NULL.  PM_ERR_BADSTORE if libpfm4 rejects it.
 */
int pfm_table_qualify(struct table *table, const struct native *native, const char *source,
                      const struct pfm_member *box, struct draft *draft, struct reason *why);
/* True if the event of `native` has a umask or modifier of this name; else offers those it has. */
bool pfm_has_attribute(const struct native *native, const char *name, struct nearest *nearest);

#endif
