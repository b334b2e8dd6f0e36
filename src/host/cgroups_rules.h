/* Which cgroups are wanted as instances: by the config's rules, and by attach and detach. */
#ifndef HOST_CGROUPS_RULES_H
#define HOST_CGROUPS_RULES_H

#include "host/cgroups_tree.h"

bool rules_want(const struct cgroup_rules *rules, const struct tree_node *node);
/* How deep a wanted cgroup can lie. */
uint32_t rules_depth(const struct cgroup_rules *rules);

/* Makes a path wanted or not, whatever the rules say. */
void rules_override(const char *path, bool attached);
void rules_forget_overrides(void);

#endif
