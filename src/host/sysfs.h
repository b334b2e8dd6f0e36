/* Small files and folders of /sys and /proc.  Errors are negative errnos. */
#ifndef HOST_SYSFS_H
#define HOST_SYSFS_H

#include <stdbool.h>
#include <stddef.h>

#include "base/cpuset.h"
#include "base/list.h"

/* Each takes its path as a printf format.  Text comes without its trailing white space. */
#define PATH_FORMAT(index) __attribute__((format(printf, index, (index) + 1)))

/* The length, or -EOVERFLOW if the file does not fit. */
int sysfs_read(char *text, size_t size, const char *path, ...) PATH_FORMAT(3);
int sysfs_read_number(long long *number, const char *path, ...) PATH_FORMAT(2);
int sysfs_read_cpus(struct cpuset *cpus, const char *path, ...) PATH_FORMAT(2);
/* Appends a folder's entries but "." and "..", in version order, as strings to free(). */
int sysfs_list(struct list *names, const char *path, ...) PATH_FORMAT(2);
bool sysfs_exists(const char *path, ...) PATH_FORMAT(1);

#endif
