/* A set of CPU numbers, and the kernel's list syntax for it ("0-3,8-11"). */
#ifndef BASE_CPUSET_H
#define BASE_CPUSET_H

#include <stdbool.h>
#include <stdint.h>

enum {
    CPU_LIMIT = 8192 /* the kernel's own largest NR_CPUS */
};

struct cpuset {
    uint64_t words[CPU_LIMIT / 64];
};

/* 0, or -EINVAL and an empty set.  An empty text is the empty set. */
int cpuset_parse(struct cpuset *set, const char *text);
/* To free(). */
char *cpuset_format(const struct cpuset *set);
void cpuset_add(struct cpuset *set, int cpu);
void cpuset_remove(struct cpuset *set, int cpu);
bool cpuset_has(const struct cpuset *set, int cpu);
void cpuset_intersect(struct cpuset *set, const struct cpuset *other);
int cpuset_count(const struct cpuset *set);
/* The least member above `cpu`, or -1.  Start with -1. */
int cpuset_next(const struct cpuset *set, int cpu);

#define CPUSET_EACH(cpu, set)                                                                      \
    for (int(cpu) = cpuset_next(set, -1); (cpu) >= 0; (cpu) = cpuset_next(set, cpu))

#endif
