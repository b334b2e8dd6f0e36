#include "pmda/pcp.h"

/* A domain's list holds the exceptions to its state. */
bool profile_has(const pmProfile *profile, pmInDom indom, int instance)
{
    if (profile == NULL)
        return true;
    for (int i = 0; i < profile->profile_len; i++) {
        const pmInDomProfile *domain = &profile->profile[i];
        bool listed = false;

        if (domain->indom != indom)
            continue;
        for (int k = 0; !listed && k < domain->instances_len; k++)
            listed = domain->instances[k] == instance;
        return listed != (domain->state == PM_PROFILE_INCLUDE);
    }
    return profile->state == PM_PROFILE_INCLUDE;
}
