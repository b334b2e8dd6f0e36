/* pmdapapi --check: validates the config, and says what this host can count and what is in the way.
 */
#ifndef PMDA_CHECK_H
#define PMDA_CHECK_H

#include "pmda/agent.h"

/* The exit status: 1 if the config is wrong.  It starts no counter and writes no file. */
int check_host(const struct agent_options *options);

#endif
