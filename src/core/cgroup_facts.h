/* Whose a cgroup is and when it began, which have to be found out while it lives. */
#ifndef CORE_CGROUP_FACTS_H
#define CORE_CGROUP_FACTS_H

#include "core/target.h"

/* Looks for what is not known yet, unless it has just done so. */
void cgroup_facts_learn(struct target *target);
/* The same for every cgroup, as far as time allows. */
void cgroup_facts_learn_all(bool only_containers);
/* It is new: has the background keep looking for a while, in case nobody fetches. */
void cgroup_facts_watch(struct target *target);
/* Looks up their users, so that the names of new ones come with the first fetch, as a rule. */
void cgroup_facts_name_users(bool only_jobs);
void cgroup_facts_finish(void);

#endif
