/* Stores to papi.control. */
#ifndef PMDA_STORE_H
#define PMDA_STORE_H

#include "pmda/pcp.h"
#include "pmda/session.h"

/* Checks the client's right to every metric of the request before it acts on any. */
int store_request(struct session *session, const pmdaResult *request);

int store_enable(struct session *session, const pmAtomValue *value);
int store_disable(struct session *session, const pmAtomValue *value);
int store_reset(struct session *session, const pmAtomValue *value);
int store_auto_enable(struct session *session, const pmAtomValue *value);
int store_multiplex(struct session *session, const pmAtomValue *value);
int store_attach(struct session *session, const pmAtomValue *value);
int store_detach(struct session *session, const pmAtomValue *value);
int store_suspend(struct session *session, const pmAtomValue *value);

#endif
