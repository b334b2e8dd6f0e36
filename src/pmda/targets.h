/* The fixed metrics that have a value for each cgroup, attached process or task. */
#ifndef PMDA_TARGETS_H
#define PMDA_TARGETS_H

#include "pmda/fixed.h"

/* Each adds the value of one instance to the set, if it has one. */
target_writer write_events, write_exited, write_container, write_job, write_step, write_uid,
    write_owner, write_start_time, write_end_time, write_complete, write_coverage;
task_writer write_task_exited, write_task_pid, write_task_cgroup, write_task_exits;

pmValueSet *targets_values(const struct fixed *metric, const struct query *query);

#endif
