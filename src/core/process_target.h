/* Attached processes: who may have how many, their ends, and changes of their privileges. */
#ifndef CORE_PROCESS_TARGET_H
#define CORE_PROCESS_TARGET_H

#include "core/session.h"

/* `instance` is a pid, or a thread's id with THREAD_INSTANCE.  A limited client may only name its
 * user's own processes. */
int process_targets_attach(int instance, const struct session *session, struct reason *why);
int process_targets_detach(int instance, const struct session *session, struct reason *why);
/* Before a request about processes: notices ends, new privileges and new matches. */
void process_targets_refresh(void);
void process_targets_configure(void);
void process_targets_finish(void);

#endif
