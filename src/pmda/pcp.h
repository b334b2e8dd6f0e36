/* PCP's headers, with the differences between its versions evened out. */
#ifndef PMDA_PCP_H
#define PMDA_PCP_H

#include <stdbool.h>

#include <pcp/pmapi.h>

#include <pcp/pmda.h>

#include "domain.h"

#ifndef pmdaResult
#define pmdaResult pmResult
#endif

/* libpcp's own, from a header that is not installed. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __pmUnpinPDUBuf(void *within);

/* Whether a fetch wants the instance.  libpcp has this too, in a header that is not installed. */
bool profile_has(const pmProfile *profile, pmInDom indom, int instance);

#endif
