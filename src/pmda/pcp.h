/* PCP's headers, with the differences between its versions evened out. */
#ifndef PMDA_PCP_H
#define PMDA_PCP_H

#include <pcp/pmapi.h>

#include <pcp/libpcp.h>
#include <pcp/pmda.h>

#include "domain.h"

#ifndef pmdaResult
#define pmdaResult pmResult
#endif

#endif
