/* Giving up root, for the fewest capabilities with which this kernel lets the agent count. */
#ifndef HOST_PRIVILEGES_H
#define HOST_PRIVILEGES_H

#include "base/log.h"

/* Makes `directory` the user's, then becomes that user.  Does nothing unless the caller is root. */
int privileges_drop(const char *user, const char *directory, struct reason *why);

#endif
