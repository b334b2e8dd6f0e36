/* The namespace below "papi": which names resolve, and which of them a walk lists. */
#ifndef PMDA_NAMES_H
#define PMDA_NAMES_H

#include "pmda/pcp.h"

int names_pmid(const char *name, pmID *pmid);
/* To free(); NULL if the PMID has no name. */
char *names_of(pmID pmid);
/* As PCP's callback: a node's children, or with `traverse` all leaves at or below it. */
int names_children(const char *name, int traverse, char ***children, int **status);
/* The strings and their table in one block, as libpcp frees it. */
char **names_pack(char *const *names, size_t count);

#endif
