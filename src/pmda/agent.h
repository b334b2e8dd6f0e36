/* The agent's life, shared by the daemon and the DSO, and its callbacks for libpcp_pmda. */
#ifndef PMDA_AGENT_H
#define PMDA_AGENT_H

#include <stdbool.h>

#include "pmda/pcp.h"

struct agent_options {
    const char *config;          /* NULL: the default, which need not exist */
    const char *state_directory; /* NULL: the default */
    bool daemon;
};

/* To free(). */
char *agent_config_path(const struct agent_options *options);
char *agent_state_directory(const struct agent_options *options);

/* What needs root: the config, which may be root's alone, and PAPI. */
void agent_prepare(const struct agent_options *options);
void agent_start(pmdaInterface *dispatch);
/* Reads the config again; a bad one leaves the running one in force. */
void agent_reload(void);
void agent_finish(void);

/* The DSO's entry. */
__attribute__((visibility("default"))) void papi_init(pmdaInterface *dispatch);

#endif
