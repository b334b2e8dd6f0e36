/* Who may read, start and see what.  Nothing here starts or stops anything. */
#ifndef PMDA_ACCESS_H
#define PMDA_ACCESS_H

#include "pmda/session.h"

/* Looks up PCP's own user. */
void access_start(void);
unsigned access_rights(uid_t uid);

/* 0 if the client may read the event in that scope while it is counted; else PM_ERR_PERMISSION. */
int access_check_event(const struct session *session, enum scope scope, const struct event *event,
                       struct reason *why);
bool access_is_pcp(uid_t uid);
bool access_may_read(const struct session *session, enum scope scope);
bool access_may_start(const struct session *session, enum scope scope);
/* Whether, of what it may read in a scope, that is only its user's. */
bool access_sees_only_own(const struct session *session, enum scope scope);
/* Whether the target is one of the client's instances. */
bool access_sees(const struct session *session, const struct target *target);
/* The same for a client that may read the scope. */
bool access_sees_task(const struct session *session, enum scope scope, const struct task *task);
/* The target of the client's --container, or NULL if it has none or there is none such. */
struct target *access_container(const struct session *session);
/* That, and whether it owns a cgroup, is looked up once.  So call this for each request, and when
 * the cgroups change. */
void access_forget(void);

#endif
