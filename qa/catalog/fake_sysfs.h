/*
 * host/sysfs.h over files held in memory.  Link it before the agent's library, and the catalog
 * sees only these.
 */
#ifndef CATALOG_FAKE_SYSFS_H
#define CATALOG_FAKE_SYSFS_H

/* Removes every file, and leaves a host with one CPU. */
void fake_sysfs_reset(void);
/* `path` is below the folder of PMUs: "cpu/format/event". */
void fake_pmu_file(const char *path, const char *text);

#endif
