/* The environment that the user had, before pcp(1) added PCP's variables and directories to it. */
#ifndef CLIENT_STAT_ENVIRONMENT_H
#define CLIENT_STAT_ENVIRONMENT_H

#include "base/list.h"

/* Of NAME=VALUE to free(), and a NULL.  Call it before libpcp, which adds variables too. */
struct list environment_of_caller(void);

#endif
