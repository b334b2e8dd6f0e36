/*
 * What the stores to papi.control do.  Those that take a list act on every entry that they can,
 * and return the first error, a wrong entry before any other.  Reasons go to the log and to the
 * user's refusals.
 */
#ifndef CORE_CONTROL_H
#define CORE_CONTROL_H

#include "core/session.h"

int control_enable(const struct session *session, const char *list);
int control_disable(const struct session *session, const char *list);
int control_reset(const struct session *session, const char *anything);
int control_attach(const struct session *session, const char *list);
int control_detach(const struct session *session, const char *list);
int control_suspend(const struct session *session, const char *list);
int control_reload(const struct session *session, const char *anything);
int control_auto_enable(const struct session *session, uint32_t seconds);
int control_multiplex(const struct session *session, uint32_t on);

/* Logs a store that failed, and keeps the reason for its user.  Returns `error`. */
int control_refuse(const struct session *session, const char *entry, int error, const char *reason);

#endif
