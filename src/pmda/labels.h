/* Labels of metrics and instances: where a CPU or box sits, and whose a cgroup or process is. */
#ifndef PMDA_LABELS_H
#define PMDA_LABELS_H

#include "pmda/pcp.h"
#include "pmda/session.h"

/* PCP's label request: the number of sets, or an error. */
int labels_answer(const struct session *session, int ident, int type, pmLabelSet **sets,
                  pmdaExt *pmda);

#endif
